"""The three ways in which a service stops: deletion, suspension, and a start that timed out."""

from contextlib import suppress
from datetime import datetime

from raycontroller.api import duration
from raycontroller.api.conditions import find, is_true
from raycontroller.api.known import INITIALIZING_TIMEOUT
from raycontroller.api.service import RayService
from raycontroller.api.sources import RAY_SERVICE
from raycontroller.kube.resources import SERVICE
from raycontroller.runtime.children import converge, finalizer
from raycontroller.runtime.plan import Event, Plan, Step
from raycontroller.service import retirement
from raycontroller.service.observed import GATEWAY, HTTP_ROUTE, Seen
from raycontroller.service.roles import Roles
from raycontroller.service.status import (
    INITIALIZING,
    READY,
    ROLLING_BACK,
    SUSPENDED,
    SUSPENDING,
    UPGRADING,
    Conditions,
    written,
)
from raycontroller.service.verdict import UP_TO_DATE

FINALIZER = "ray.io/rayservice-finalizer"
TIMED_OUT = "InitializingTimeout"


def delete(service: RayService, seen: Seen) -> Plan:
    """Garbage collection takes all but the clusters."""
    meta = service.metadata
    if seen.clusters and "orphan" not in meta.finalizers:
        return Plan([_delete_clusters(seen, "its service is being deleted")])
    return Plan([finalizer(RAY_SERVICE, meta, FINALIZER, wanted=False)])


def is_suspending(service: RayService) -> bool:
    """Once begun, a suspension is completed even if the spec has changed its mind."""
    return bool(service.spec.suspend) or is_true(service.status.conditions, SUSPENDING)


def suspend(service: RayService, seen: Seen, now: datetime) -> Plan:
    conditions = Conditions(service, now)
    begun = is_true(conditions.items, SUSPENDING) or is_true(conditions.items, SUSPENDED)
    others = [(SERVICE, each) for each in (seen.head_service, *seen.serve_services)]
    others += [(HTTP_ROUTE, seen.route), (GATEWAY, seen.gateway)]
    steps = _delete_clusters(seen, "its service is suspended")
    for resource, existing in others:
        steps += converge(resource, None, existing, service.metadata.uid)

    if begun and not seen.clusters and not any(existing for _, existing in others):
        reason, message = "SuspendComplete", "The service is suspended"
        conditions.set(SUSPENDING, False, reason, message)
        conditions.set(SUSPENDED, True, reason, message)
    else:
        reason, message = "SuspendInProgress", "The service's clusters are being deleted"
        message += "".join(f". {failure.message}" for failure in seen.failures[:1])
        conditions.set(SUSPENDING, True, reason if begun else "SuspendRequested", message)
    for type in (READY, UPGRADING, ROLLING_BACK, UP_TO_DATE):
        conditions.set(type, False, reason, message)
    return Plan([steps] if begun else [], written(service, conditions))


def seconds_to_start(service: RayService, seen: Seen, now: datetime) -> float | None:
    """What is left of the time that the service has to get its first endpoint, if it has any."""
    ready = find(service.status.conditions, READY)
    if ready and ready.reason == TIMED_OUT:
        return 0
    serves = seen.endpoints or any(cluster.endpoints for cluster in seen.clusters.values())
    if ready and ready.reason == INITIALIZING and not serves:
        with suppress(KeyError, duration.DurationError):
            allowed = duration.parse_or_seconds(service.metadata.annotations[INITIALIZING_TIMEOUT])
            if allowed.total_seconds() > 0:
                return max((ready.last_transition_time + allowed - now).total_seconds(), 0)
    return None


def time_out(service: RayService, seen: Seen, now: datetime) -> Plan:
    """Final: only a suspension or a new object starts the service again."""
    conditions = Conditions(service, now)
    ready = find(conditions.items, READY)
    assert ready is not None
    message, events = ready.message, []
    if ready.reason != TIMED_OUT:
        message = (
            f"The service was not ready within its {INITIALIZING_TIMEOUT} of "
            f"{service.metadata.annotations[INITIALIZING_TIMEOUT]}; "
            "suspend and resume it, or create it anew. "
            f"When time ran out: {ready.message}"
        )
        events.append(Event("RayServiceInitializingTimeout", message, warning=True))
    for type in (READY, UP_TO_DATE):
        conditions.set(type, False, TIMED_OUT, message)
    steps, waits = retirement.retire(service, seen, Roles(), now)
    return Plan(
        [steps], written(service, conditions), events, wake_after_seconds=min(waits, default=None)
    )


def _delete_clusters(seen: Seen, cause: str) -> list[Step]:
    return [step for each in seen.clusters.values() for step in retirement.delete(each, cause)]
