"""Pod hooks: a platform team's own functions, which adjust every head and worker Pod.

A hook runs inside the operator's event loop whenever Pods are about to be created, perhaps more
than once for one Pod and once for many. So it must be quick, and do no I/O.
"""

from collections.abc import Callable, Mapping
from importlib.metadata import entry_points
from typing import Any

import msgspec

from raycontroller.api import labels
from raycontroller.api.cluster import RayCluster
from raycontroller.api.meta import Json

ENTRY_POINTS = "raycontroller.pod_hooks"

type PodHook = Callable[[Json, RayCluster], None]
"""Changes the Pod's manifest in place. To refuse the Pod, it raises."""

_MEMBERSHIP = (labels.CLUSTER, labels.CLUSTER_UID, labels.NODE_TYPE, labels.GROUP)


class HookError(Exception):
    """A hook could not be loaded, or failed. The message names it."""

    def __init__(self, name: str, cause: BaseException) -> None:
        super().__init__(f"Pod hook {name} failed: {type(cause).__name__}: {cause}")


def installed() -> dict[str, PodHook]:
    """In the order of their names, which is the order that they run in."""
    hooks = {}
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        try:
            hooks[point.name] = point.load()
        except Exception as error:
            raise HookError(point.name, error) from error
    return hooks


def apply(hooks: Mapping[str, PodHook], pod: Json, cluster: RayCluster) -> Json:
    """Each hook works on copies, so none can spoil what the caches hold."""
    if not hooks:
        return pod
    identity, pod = _identity(pod), _copy(pod)
    for name, hook in hooks.items():
        try:
            _check(hook(pod, cluster.model_copy(deep=True)), pod, identity)
            pod = _copy(pod)  # Fails, while the culprit is known, on anything that is not JSON.
        except (Exception, SystemExit) as error:
            raise HookError(name, error) from error
    return pod


def _check(returned: object, pod: Json, identity: list[Any]) -> None:
    if returned is not None and returned is not pod:
        raise TypeError("it must change the Pod in place, and return nothing")
    # A Pod that its cluster cannot find would be created again without end.
    if _identity(pod) != identity:
        raise ValueError(f"it changed the Pod's name, owner or one of {', '.join(_MEMBERSHIP)}")
    for key in ("labels", "annotations"):
        msgspec.convert(pod["metadata"][key], dict[str, str])


def _identity(pod: Json) -> list[Any]:
    metadata = pod["metadata"]
    fixed = (metadata.get(key) for key in ("name", "generateName", "namespace", "ownerReferences"))
    return [*fixed, *(metadata["labels"].get(key) for key in _MEMBERSHIP)]


def _copy(pod: Json) -> Json:
    return msgspec.json.decode(msgspec.json.encode(pod), type=dict)
