"""The next status, from what was observed, and how soon it must be written.

`state` and KubeRay's conditions keep KubeRay's meaning, since Kueue and people's scripts read
them. `Ready` is ours, and tells of the present.
"""

from collections.abc import Sequence
from datetime import datetime

from raycontroller.api import conditions, fingerprint
from raycontroller.api.cluster import RayCluster
from raycontroller.api.meta import Condition, Json, format_time
from raycontroller.api.views import Pod
from raycontroller.cluster import blockers, refusals, suspension, totals
from raycontroller.cluster.blockers import Cause
from raycontroller.cluster.concern import Blocker, Weight
from raycontroller.cluster.concerns import services
from raycontroller.cluster.marks import (
    ALL_READY,
    HEAD_POD_READY,
    PROVISIONED,
    READY,
    REPLICA_FAILURE,
    SUSPENDED,
    SUSPENDING,
)
from raycontroller.cluster.observed import Seen
from raycontroller.cluster.suspension import Phase
from raycontroller.runtime.plan import Event, Status

PATIENCE_SECONDS = 2.0
"""How long mere progress waits for more of it. Nobody acts on a count."""
BOOT_PATIENCE_SECONDS = 15.0
"""Likewise while the first head boots, which takes less than this and ends in a write anyway."""
HEAD_PATIENCE_SECONDS = 0.1
"""A head's readiness is waited on, but its workers' is often in the very next watch event."""
BLOCKERS_TOLD = 8
"""In one message. Fifty groups that share a fate need not all be named."""


def report(
    cluster: RayCluster, seen: Seen, told: Sequence[Blocker], now: datetime
) -> tuple[Status, list[Event]]:
    old = cluster.status
    told = sorted(told, key=lambda blocker: blocker.weight)
    if told and told[0].weight is Weight.FAULT:
        # What merely waits mostly waits for that, and would only make the message change.
        told = [blocker for blocker in told if blocker.weight is not Weight.PROGRESS]
    ready = all(blocker.weight is Weight.NOTICE for blocker in told)
    phase = suspension.phase(cluster, seen.pods)
    new_conditions = _conditions(cluster, seen, told, ready, phase, now)

    state = old.state
    if ready:
        state = "ready"
    elif phase is Phase.SUSPENDED and suspension.is_wanted(cluster):
        state = "suspended"
    times = old.state_transition_times | ({state: now} if state and state != old.state else {})
    groups = seen.pods.groups.values()
    value = {
        "state": state,
        "stateTransitionTimes": {name: format_time(time) for name, time in times.items()},
        "conditions": [condition.dump() for condition in new_conditions],
        "availableWorkerReplicas": sum(members.running for members in groups),
        "readyWorkerReplicas": sum(members.ready for members in groups),
        "observedGeneration": cluster.metadata.generation,
        **(_from_spec(cluster, seen) if seen.found else _as_stored(cluster)),
    }
    value = _present(value) | {"head": _head(cluster, seen)}

    before = conditions.find(old.conditions, READY)
    events = [
        Event(blocker.event, blocker.message, warning=True)
        for blocker in told
        if blocker.event and not (before and _is_told(blocker, before))
    ]
    urgent = bool(events) or _is_news(cluster, value, told)
    patience = 0 if urgent else _patience(old.conditions, new_conditions)
    return Status(value, patience, stamp="lastUpdateTime"), events


def _is_told(blocker: Blocker, ready: Condition) -> bool:
    """Only its start is compared, since a long message loses its middle."""
    return blocker.message[: conditions.MAX_MESSAGE_LENGTH // 4].rstrip(".") in ready.message


def _present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def _from_spec(cluster: RayCluster, seen: Seen) -> Json:
    spec, pods = cluster.spec, seen.pods
    groups = [
        (spec.head_group_spec, pods.head),
        *((group, pods.group(group.group_name)) for group in spec.worker_group_specs),
    ]
    service = seen.of(services.CONCERN).head
    return totals.of(spec) | {
        "outdatedPods": sum(len(some.outdated(fingerprint.of_group(g))) for g, some in groups),
        "endpoints": services.address_of(service).endpoints if service else {},
    }


def _as_stored(cluster: RayCluster) -> Json:
    """Nothing can be worked out from an invalid spec, so what was last known stands."""
    stored = cluster.status.dump()
    return {name: stored.get(name) for name in (*totals.FIELDS, "outdatedPods", "endpoints")}


def _head(cluster: RayCluster, seen: Seen) -> Json:
    old, pod = cluster.status.head, seen.pods.the_head
    pod_ip = pod.status.pod_ip if pod else ""
    name, address = old.service_name, old.service_ip
    if seen.found:
        service = seen.of(services.CONCERN).head
        name = service.metadata.name if service else None
        address = (services.address_of(service).ip or pod_ip) if service else None
    # The last head's name stays until the next is seen, whose name follows from it.
    pod_name = pod.metadata.name if pod else old.pod_name
    return _present(
        {"podName": pod_name, "podIP": pod_ip, "serviceName": name, "serviceIP": address}
    )


def _conditions(
    cluster: RayCluster,
    seen: Seen,
    told: Sequence[Blocker],
    ready: bool,
    phase: Phase,
    now: datetime,
) -> list[Condition]:
    found = cluster.status.conditions

    def put(type: str, holds: bool, cause: Cause, generation: int | None = None) -> None:
        nonlocal found
        old = conditions.find(found, type)
        wanted = (str(holds), *cause, generation)
        if not old or (old.status, old.reason, old.message, old.observed_generation) != wanted:
            found = conditions.set_condition(
                found, type, holds, *cause, now=now, generation=generation
            )

    put(HEAD_POD_READY, *_head_readiness(seen.pods.the_head))
    if phase is Phase.SUSPENDED:
        put(PROVISIONED, False, Cause("RayClusterPodsProvisioning", "The cluster is suspended"))
    elif ready:
        put(PROVISIONED, True, Cause("AllPodRunningAndReadyFirstTime", "Every Pod has been ready"))
    elif not conditions.is_true(found, PROVISIONED):
        put(
            PROVISIONED, False, Cause("RayClusterPodsProvisioning", "Some Pods are yet to be ready")
        )
    put(SUSPENDING, phase is Phase.SUSPENDING, Cause(SUSPENDING, ""))
    put(SUSPENDED, phase is Phase.SUSPENDED, Cause(SUSPENDED, ""))
    if failure := refusals.replica_failure(seen.failures):
        put(REPLICA_FAILURE, True, failure)
    else:
        found = conditions.remove_condition(found, REPLICA_FAILURE)
    put(READY, ready, _verdict(cluster, told, ready), cluster.metadata.generation)
    return found


def _verdict(cluster: RayCluster, told: Sequence[Blocker], ready: bool) -> Cause:
    messages = [blocker.message.rstrip(".") for blocker in told[:BLOCKERS_TOLD]]
    if len(told) > BLOCKERS_TOLD:
        messages.append(f"And {len(told) - BLOCKERS_TOLD} more")
    if ready:
        return Cause("AllPodsReady", ". ".join([ALL_READY, *messages]))
    # A failed Pod is deleted, and the evidence with it. Tell of it until a successor is ready.
    old = conditions.find(cluster.status.conditions, READY)
    failed = (blockers.POD_FAILED, cluster.metadata.generation)
    if (
        old
        and (old.reason, old.observed_generation) == failed
        and told[0].weight is Weight.PROGRESS
    ):
        return Cause(old.reason, old.message)
    return Cause(told[0].reason, ". ".join(messages))


def _head_readiness(head: Pod | None) -> tuple[bool, Cause]:
    if head is None:
        return False, Cause("HeadPodNotFound", "Head Pod not found")
    if head.metadata.terminating:
        return False, Cause("HeadPodTerminating", "Head Pod is terminating")
    if head.ready:
        return True, Cause("HeadPodRunningAndReady", "")
    condition = head.condition("Ready")
    reason, message = (condition.reason, condition.message) if condition else ("", "")
    for container in head.status.container_statuses if reason == "ContainersNotReady" else ():
        if (state := container.state.waiting or container.state.terminated) and state.reason:
            detail = f"; {container.name}: {state.message}" if state.message else ""
            return False, Cause(state.reason, message + detail)
    return False, Cause(reason or "Unknown", message)


def _is_news(cluster: RayCluster, value: Json, told: Sequence[Blocker]) -> bool:
    """Whether the state, the spec, the head or the chief fault is another than the stored one."""
    old = cluster.status
    if old.state != value.get("state"):
        return True
    if old.observed_generation not in (None, cluster.metadata.generation):
        return True
    for stored, field in ((old.head.pod_name, "podName"), (old.head.pod_ip, "podIP")):
        if stored and stored != value["head"].get(field):
            return True
    before = conditions.find(old.conditions, READY)
    is_fault = bool(told) and told[0].weight is Weight.FAULT
    return is_fault and (before is None or before.reason != told[0].reason)


def _patience(old: Sequence[Condition], new: Sequence[Condition]) -> float:
    before, after = _holding(old), _holding(new)
    if after - before == {HEAD_POD_READY}:
        return HEAD_PATIENCE_SECONDS
    if before != after:
        return 0
    return BOOT_PATIENCE_SECONDS if old and not after else PATIENCE_SECONDS


def _holding(found: Sequence[Condition]) -> set[str]:
    return {condition.type for condition in found if condition.status == "True"}
