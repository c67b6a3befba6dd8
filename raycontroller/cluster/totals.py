"""What a valid spec asks for in all, as the status reports it."""

from raycontroller.api.cluster import INT32_MAX, RayClusterSpec
from raycontroller.api.memo import per_model
from raycontroller.api.meta import Json
from raycontroller.api.pods import is_gpu
from raycontroller.scheduling.shares import resources, shares_of

_AMOUNTS = {
    "cpu": "desiredCPU",
    "memory": "desiredMemory",
    "google.com/tpu": "desiredTPU",
    "gpu": "desiredGPU",
}
FIELDS = ("desiredWorkerReplicas", "minWorkerReplicas", "maxWorkerReplicas", *_AMOUNTS.values())


@per_model
def of(spec: RayClusterSpec) -> Json:
    """Counts are of Pods, and a count of zero is left out. The result is shared."""
    groups = [group for group in spec.worker_group_specs if not group.suspend]
    counts = {
        "desiredWorkerReplicas": sum(group.desired_pods for group in groups),
        "minWorkerReplicas": sum(group.min_replicas * group.num_of_hosts for group in groups),
        "maxWorkerReplicas": sum(group.max_replicas * group.num_of_hosts for group in groups),
    }
    asked = resources(shares_of(spec, least=False), _heading)
    return {field: min(count, INT32_MAX) for field, count in counts.items() if count} | {
        field: asked.get(heading, "0") for heading, field in _AMOUNTS.items()
    }


def _heading(resource: str) -> str:
    return "gpu" if is_gpu(resource) else resource
