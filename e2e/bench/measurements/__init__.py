"""One module for each measurement. Its docstring is the method."""

from e2e.bench.measurements import (
    bystanders,
    cluster_ready,
    failover,
    fairness,
    fleet,
    gcs_exit,
    gcs_recovery,
    job_complete,
    large_cluster,
    memory,
    pod_creation,
    service_rollout,
    shapes,
    verdicts,
)

_IN_ORDER = (
    *(cluster_ready, job_complete, service_rollout, gcs_recovery, gcs_exit),
    *(pod_creation, fleet, fairness, verdicts, memory, failover),
    *(large_cluster, shapes, bystanders),
)
MEASUREMENTS = {module.MEASUREMENT.name: module.MEASUREMENT for module in _IN_ORDER}
