"""Says why Pods are not ready, in plain words, with their group and their number.

The words must not change while the cause does not: they name no worker and no back-off, and a
container that crashes in a loop reads the same whether it is up or down at the moment.
"""

import re
from collections import Counter
from datetime import datetime
from typing import NamedTuple

from raycontroller.api.views import ContainerStatus, Pod, Terminated
from raycontroller.cluster import marks
from raycontroller.cluster.census import Members
from raycontroller.cluster.concern import Blocker, Weight

HEAD = "Head Pod"
STARTING = "Starting"
POD_FAILED = "PodFailed"

RECOVERED_SECONDS = 600.0
"""A container that ran this long is in no crash loop: the kubelet forgets its back-off too."""
RECOVERY_RECHECK_SECONDS = 60.0
"""No watch tells us that this time has passed."""

_RESTARTING = ("CrashLoopBackOff", "OutOfMemory")
_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_NO_FAULT = ("", "ContainerCreating", "PodInitializing", "CrashLoopBackOff")
_QUOTED = re.compile(r'"[^"]+"')
_FIGURES_OF_EVICTION = re.compile(r" (Threshold quantity|Container \S+ was using).*")


class Cause(NamedTuple):
    reason: str
    message: str


_JUST_STARTING = Cause(STARTING, "not ready yet")
_NODE_LOST = Cause("NodeLost", "its node does not report")


def group_title(name: str) -> str:
    return f"Group {name}"


def counted(title: str, pods: int) -> str:
    return title if title == HEAD else f"{title}, {pods} Pod{'' if pods == 1 else 's'}"


def of_pods(title: str, members: Members, wanted: int = 0, *, now: datetime) -> list[Blocker]:
    """One blocker for each cause. Pods that do not exist yet count as starting."""
    missing = wanted - len(members.alive) - len(members.dead)
    if not (members.unready or members.dead or missing > 0):
        return []
    causes = Counter(cause_of_wait(pod, now) for pod in members.unready)
    causes.update(map(cause_of_end, members.dead))
    causes[_JUST_STARTING] += max(missing, 0)
    return [
        Blocker(
            cause.reason,
            f"{counted(title, pods)}: {cause.message}",
            Weight.PROGRESS if cause.reason == STARTING else Weight.FAULT,
            recheck_seconds=RECOVERY_RECHECK_SECONDS if cause.reason in _RESTARTING else None,
        )
        for cause, pods in sorted(causes.items(), key=lambda item: (-item[1], item[0]))
        if pods
    ]


def cause_of_end(pod: Pod) -> Cause:
    status, ray = pod.status, pod.ray_container
    if status.reason:
        detail = _FIGURES_OF_EVICTION.sub("", status.message).strip()
        return Cause(POD_FAILED, f"{status.reason}: {detail}" if detail else status.reason)
    for container in (*status.init_container_statuses, *filter(None, [ray])):
        end = container.state.terminated
        if end and (end.exit_code or container is ray):
            return Cause(POD_FAILED, f"container {container.name} {_how_it_ended(end)}")
    return Cause(POD_FAILED, f"its phase is {status.phase}")


def cause_of_wait(pod: Pod, now: datetime) -> Cause:
    if marks.DRAIN in pod.metadata.annotations:
        return _JUST_STARTING  # Ray's exit is no crash, and a successor is on its way.
    if gates := pod.spec.scheduling_gates:
        names = ", ".join(gate.name for gate in gates)
        return Cause("SchedulingGated", f"held by scheduling gate {names}")
    scheduled = pod.condition("PodScheduled")
    if scheduled and scheduled.status == "False" and scheduled.reason != "SchedulingGated":
        # What follows is about evicting others, and doubles the length.
        detail = scheduled.message.partition(" preemption: ")[0]
        return Cause("Unschedulable", f"cannot be scheduled: {detail}")
    policy = pod.spec.restart_policy
    for container in pod.status.container_statuses:
        end = container.state.terminated
        if end and (policy == "Never" or (policy == "OnFailure" and not end.exit_code)):
            message = f"container {container.name} {_how_it_ended(end)} and is not restarted"
            return Cause("ContainerEnded", f"{message} under restartPolicy {policy}")
    for container in (*pod.status.init_container_statuses, *pod.status.container_statuses):
        if not container.ready and (cause := _cause_in(container, now)):
            return cause
    return _cause_outside_containers(pod)


def _cause_outside_containers(pod: Pod) -> Cause:
    status, ready = pod.status, pod.condition("Ready")
    if status.phase == "Unknown":
        return _NODE_LOST
    if not ready or ready.status == "True" or ready.reason == "ContainersNotReady":
        return _JUST_STARTING
    if ready.reason == "ReadinessGatesNotReady":
        gate = _QUOTED.search(ready.message)
        return Cause(STARTING, f"waiting for readiness gate {gate[0]}") if gate else _JUST_STARTING
    # Kubernetes takes back the readiness of a silent node's Pods, and leaves the rest as it was.
    containers = status.container_statuses
    was_ready = status.phase == "Running" and containers and all(c.ready for c in containers)
    return _NODE_LOST if was_ready else _JUST_STARTING


def _cause_in(container: ContainerStatus, now: datetime) -> Cause | None:
    name, waiting = container.name, container.state.waiting
    if waiting and waiting.reason in _PULL_FAILURES:
        # The kubelet alternates between two reasons and two texts. Both quote the image.
        image = _QUOTED.search(waiting.message)
        what = f"cannot pull image {image[0]}" if image else f"cannot pull: {waiting.message}"
        return Cause("ImagePullBackOff", f"container {name} {what}")
    if waiting and waiting.reason not in _NO_FAULT:
        reason = waiting.reason if waiting.reason.isalnum() else "ContainerError"
        return Cause(reason, f"container {name} cannot start: {waiting.message or waiting.reason}")
    started = container.state.running.started_at if container.state.running else None
    if started and (now - started).total_seconds() >= RECOVERED_SECONDS:
        return None
    end = container.state.terminated or container.last_state.terminated
    looping = bool(waiting and waiting.reason == "CrashLoopBackOff")
    if end and (end.exit_code or container.restart_count or looping):
        reason = "OutOfMemory" if end.reason == "OOMKilled" else "CrashLoopBackOff"
        return Cause(reason, f"container {name} {_how_it_ended(end)} and is being restarted")
    return Cause("CrashLoopBackOff", f"container {name} keeps crashing") if looping else None


def _how_it_ended(end: Terminated) -> str:
    if end.reason == "OOMKilled":
        return f"ran out of memory (OOMKilled, exit code {end.exit_code})"
    return f"ended with exit code {end.exit_code}"
