"""The GPUs and other accelerators that a cluster keeps from everybody else.

Caches hold no Pod's resources, so each Pod counts as what its group's template now asks for.
"""

from collections import Counter
from collections.abc import Iterable

from raycontroller.api import labels, quantity
from raycontroller.api.views import Pod
from raycontroller.cluster.census import is_scheduled
from raycontroller.cluster.pod.resources import is_accelerator
from raycontroller.kube.objects import Json


def held(spec: Json, pods: Iterable[Pod]) -> Counter[str]:
    """By resource name. `spec` is a RayCluster's, valid or not; nothing is read from a bad one."""
    placed = Counter(pod.metadata.labels.get(labels.GROUP) for pod in pods if _holds_a_place(pod))
    total: Counter[str] = Counter()
    try:
        groups = {group["groupName"]: group for group in spec.get("workerGroupSpecs") or ()}
        groups[labels.HEAD_GROUP] = spec["headGroupSpec"]
        for name in placed.keys() & groups.keys():
            for container in groups[name]["template"]["spec"]["containers"]:
                # Kubernetes requires a limit for these, and a request to equal it.
                for resource, amount in container.get("resources", {}).get("limits", {}).items():
                    if is_accelerator(resource):
                        total[resource] += placed[name] * int(quantity.parse(amount))
    except AttributeError, LookupError, TypeError, ValueError:
        return Counter()
    return +total


def _holds_a_place(pod: Pod) -> bool:
    return pod.status.phase == "Running" or (pod.status.phase == "Pending" and is_scheduled(pod))
