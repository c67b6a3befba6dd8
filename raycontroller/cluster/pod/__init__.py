"""The manifests of a cluster's Pods. Pure: the same spec gives the same Pod, and is not changed.

The cluster must have passed validation. A result may share parts with it, so callers add to a
copy of the part that they change. Names, index labels and hashes are the caller's to add.
"""

from raycontroller.cluster.pod.autoscaler import service_account_name, users_service_account
from raycontroller.cluster.pod.build import head, worker
from raycontroller.cluster.pod.cleanup import redis_cleanup_job
from raycontroller.cluster.pod.metadata import usual_labels

__all__ = [
    "head",
    "redis_cleanup_job",
    "service_account_name",
    "users_service_account",
    "usual_labels",
    "worker",
]
