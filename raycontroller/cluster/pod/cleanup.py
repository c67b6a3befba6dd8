"""The Job that removes a deleted cluster's keys from Redis.

Its Pod is the head's, since that has Ray's client, the credentials and a way to Redis. It refers
to nothing that the cluster owns, because a foreground deletion has already taken those.
"""

import shlex

from raycontroller.api import labels, names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.meta import Json
from raycontroller.api.settings import Settings
from raycontroller.cluster.pod import environment, fault_tolerance, flags, metadata
from raycontroller.cluster.pod.draft import PROBES, Draft, default_env, fixed_resources, variable

_DEADLINE_SECONDS = 300  # As long as a deletion waits by default.
# A minute in all, for a Redis that is restarting.
_PATIENCE = (
    variable("RAY_redis_db_connect_retries", "120"),
    variable("RAY_redis_db_connect_wait_milliseconds", "500"),
)
_FOR_RAY_ALONE = (*PROBES, "lifecycle", "ports")

# `username` is passed only when there is one, as Ray before 2.41 has no such parameter.
_PROGRAM = """\
from os import environ as env
from urllib.parse import urlparse
from ray._private.gcs_utils import cleanup_redis_storage

address = env.get("RAY_REDIS_ADDRESS", "").split(",")[0]
url = urlparse(address if "://" in address else "redis://" + address)
username = env.get("REDIS_USERNAME", url.username)
emptied = cleanup_redis_storage(
    host=url.hostname,
    port=url.port or 6379,
    password=env.get("REDIS_PASSWORD", url.password or ""),
    use_ssl=url.scheme == "rediss",
    storage_namespace=env["RAY_external_storage_namespace"],
    **({"username": username} if username else {}),
)
raise SystemExit(0 if emptied else 1)
"""


def redis_cleanup_job(cluster: RayCluster, settings: Settings) -> Json:
    draft = Draft.of(cluster, cluster.spec.head_group_spec, settings)
    metadata.add(draft)
    fault_tolerance.add(draft)
    environment.add(draft, flags.ray_start(draft))
    default_env(draft.ray, *_PATIENCE)
    container = {key: value for key, value in draft.ray.items() if key not in _FOR_RAY_ALONE} | {
        "command": draft.shell,
        "args": [f"python -c {shlex.quote(_PROGRAM)}"],
        "resources": fixed_resources("200m", "256Mi"),
    }
    of_head = draft.pod["metadata"]
    shared = {
        "labels": of_head["labels"] | {labels.NODE_TYPE: labels.REDIS_CLEANUP},
        "annotations": of_head["annotations"],
    }
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": names.redis_cleanup_job(cluster.metadata.name),
            "namespace": cluster.metadata.namespace,
            "ownerReferences": of_head["ownerReferences"],
            **shared,
            # Jobs are watched by this label, whatever the template has made of it.
            "labels": shared["labels"] | {labels.CREATED_BY: labels.STANDARD[labels.CREATED_BY]},
        },
        "spec": {
            "backoffLimit": 0,
            "activeDeadlineSeconds": _DEADLINE_SECONDS,
            "template": {
                "metadata": shared,
                "spec": draft.spec | {"containers": [container], "restartPolicy": "Never"},
            },
        },
    }
