"""Slim views of the built-in objects that reconcilers watch: only what decisions need.

Every field here is held for every Pod, so each must earn its place.
"""

from collections.abc import Hashable
from datetime import datetime
from functools import lru_cache
from typing import cast

import msgspec
from msgspec.structs import replace

from raycontroller.kube.decoding import Bytes, decoder
from raycontroller.kube.objects import Object, View


class Condition(View, frozen=True):
    type: str
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: datetime | None = None


class Waiting(View, frozen=True):
    reason: str = ""
    message: str = ""


class Running(View, frozen=True):
    started_at: datetime | None = None


class Terminated(View, frozen=True):
    exit_code: int = 0
    reason: str = ""
    message: str = ""


class ContainerState(View, frozen=True):
    waiting: Waiting | None = None
    running: Running | None = None
    terminated: Terminated | None = None


class ContainerStatus(View, frozen=True):
    name: str
    ready: bool = False
    restart_count: int = 0
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()


class PodStatus(View, frozen=True):
    phase: str = ""
    reason: str = ""
    message: str = ""
    pod_ip: str = msgspec.field(default="", name="podIP")
    conditions: tuple[Condition, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()


class Named(View, frozen=True):
    name: str = ""


class PodSpec(View, frozen=True):
    restart_policy: str = ""
    containers: tuple[Named, ...] = ()
    init_containers: tuple[Named, ...] = ()
    scheduling_gates: tuple[Named, ...] = ()


class Pod(Object, frozen=True):
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    def condition(self, type: str) -> Condition | None:
        return _find(self.status.conditions, type)

    def container(self, name: str) -> ContainerStatus | None:
        return next((c for c in self.status.container_statuses if c.name == name), None)

    @property
    def ray_container(self) -> ContainerStatus | None:
        """Ray runs in the first container of the spec; statuses are sorted by name instead."""
        return self.container(self.spec.containers[0].name) if self.spec.containers else None

    @property
    def ready(self) -> bool:
        ready = self.condition("Ready")
        return self.status.phase == "Running" and ready is not None and ready.status == "True"


_OUR_ANNOTATIONS = ("ray.io/", "raycontroller/")
_decode_pod = decoder(Pod)


@lru_cache(maxsize=4096, typed=True)
def _first_copy(value: Hashable) -> Hashable:
    return value


def _shared[T: Hashable](value: T) -> T:
    """One copy of each recent value. Unlike `sys.intern`, it takes tuples and structs too."""
    return cast(T, _first_copy(value))


def decode_pod(raw: Bytes) -> Pod:
    """Drops other people's annotations, which can be of any size, and shares what Pods repeat."""
    pod = _decode_pod(raw)
    meta, status = pod.metadata, pod.status
    ours = (each for each in meta.annotations.items() if each[0].startswith(_OUR_ANNOTATIONS))
    slim = replace(
        meta,
        namespace=_shared(meta.namespace),
        labels={_shared(key): _shared(value) for key, value in meta.labels.items()},
        annotations={_shared(key): _shared(value) for key, value in ours},
        owner_references=_shared(meta.owner_references),
    )
    conditions = tuple(map(_shared, status.conditions))
    status = replace(status, phase=_shared(status.phase), conditions=conditions)
    return Pod(slim, _shared(pod.spec), status)


class Secret(Object, frozen=True):
    data: dict[str, bytes] = {}  # noqa: RUF012 (msgspec copies it)

    def __repr__(self) -> str:
        return f"Secret({self.metadata.key})"


class JobStatus(View, frozen=True):
    active: int = 0
    succeeded: int = 0
    failed: int = 0
    conditions: tuple[Condition, ...] = ()


class Job(Object, frozen=True):
    status: JobStatus = JobStatus()

    def true_condition(self, type: str) -> Condition | None:
        condition = _find(self.status.conditions, type)
        return condition if condition and condition.status == "True" else None


def _find(conditions: tuple[Condition, ...], type: str) -> Condition | None:
    for condition in conditions:
        if condition.type == type:
            return condition
    return None
