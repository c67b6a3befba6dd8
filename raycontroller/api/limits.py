"""Limits on specs, well above real use. A spec beyond one is invalid, and costs nothing more.

The limits on text are with its parsers: `yaml`, `quantity`, `duration` and `schedule`.
"""

# Characters in a name, so that what is derived from it fits the 63 of a Service or a label.
MAX_CLUSTER_NAME = 53  # Leaves room for `-serve-svc`.
MAX_JOB_NAME = 47  # Its cluster is `<name>-xxxxx`.
MAX_SERVICE_NAME = 47  # Likewise.
MAX_CRONJOB_NAME = 36  # Its jobs are `<name>-<minutes since 1970>`.

# Worker Pods that one cluster may ask for at once: twice the largest Ray clusters reported, and
# few enough that a slip such as `replicas: 2147483647` cannot fill etcd.
MAX_PODS_PER_CLUSTER = 20_000
# Every pass looks at each group. Real clusters have a few; generated ones, some dozens.
MAX_WORKER_GROUPS = 1_000
# Characters in one of `rayStartParams`. Linux starts no command with a longer argument, and
# splitting a much longer one into words would hold up every other object.
MAX_START_PARAM = 128 * 1024
# Levels kept of embedded Kubernetes JSON, so that no copy of it overflows the stack. No real field
# is a quarter as deep: what is cut lies in a field for which Kubernetes refuses the object anyway.
MAX_JSON_DEPTH = 64
