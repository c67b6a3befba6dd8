"""What a valid spec asks for in all, as the status reports it."""

from collections.abc import Iterator
from decimal import Decimal

from raycontroller.api import quantity
from raycontroller.api.cluster import INT32_MAX, GroupSpec, RayClusterSpec
from raycontroller.api.memo import per_model
from raycontroller.api.meta import Json
from raycontroller.api.pods import is_gpu

_FIELDS = {"cpu": "desiredCPU", "memory": "desiredMemory", "google.com/tpu": "desiredTPU"}
_GPU_FIELD = "desiredGPU"
FIELDS = (
    *("desiredWorkerReplicas", "minWorkerReplicas", "maxWorkerReplicas"),
    *(*_FIELDS.values(), _GPU_FIELD),
)


@per_model
def of(spec: RayClusterSpec) -> Json:
    """Counts are of Pods, and a count of zero is left out. The result is shared."""
    groups = [group for group in spec.worker_group_specs if not group.suspend]
    counts = {
        "desiredWorkerReplicas": sum(group.desired_pods for group in groups),
        "minWorkerReplicas": sum(group.min_replicas * group.num_of_hosts for group in groups),
        "maxWorkerReplicas": sum(group.max_replicas * group.num_of_hosts for group in groups),
    }
    sums = dict.fromkeys([*_FIELDS.values(), _GPU_FIELD], Decimal())
    binary: dict[str, bool] = {}
    for group, pods in [(spec.head_group_spec, 1), *((g, g.desired_pods) for g in groups)]:
        for field, amount in _amounts(group):
            sums[field] += quantity.parse(amount) * pods
            binary.setdefault(field, quantity.is_binary(amount))
    return {field: min(count, INT32_MAX) for field, count in counts.items() if count} | {
        field: quantity.format(total, binary=binary.get(field, False))
        for field, total in sums.items()
    }


def _amounts(group: GroupSpec) -> Iterator[tuple[str, str]]:
    for container in group.template["spec"]["containers"]:
        resources = container.get("resources", {})
        for name, amount in (resources.get("limits", {}) | resources.get("requests", {})).items():
            if name in _FIELDS:
                yield _FIELDS[name], amount
            elif is_gpu(name):
                yield _GPU_FIELD, amount
