"""Reads each kind's status as one word and one blocker. It also reads what KubeRay wrote."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from raycontroller.api.meta import MANAGED_BY_OPERATOR
from raycontroller.cluster.marks import ALL_READY
from raycontroller.kube.objects import Document, Json

type Health = Literal["good", "waiting", "bad", "idle"]

_PASSING = frozenset(
    {
        *("Starting", "Scaling", "Resuming", "WaitingForDeletion", "Suspending"),
        *("Recreating", "ReplicaTerminating", "WaitingForCertificate", "WaitingForGang"),
        *("ClusterNotReady", "AskingServe", "SendingServeConfig", "Deploying"),
        *("NoReadyEndpoints", "MovingTraffic", "RollingBack"),
    }
)
"""Reasons that pass by themselves."""


class Standing(NamedTuple):
    state: str
    health: Health
    reason: str = ""
    message: str = ""


def of(kind: str, document: Document) -> Standing:
    status = document.part("status") or {}
    if document.metadata.terminating:
        waits_for = ", ".join(document.metadata.finalizers)
        return Standing("Deleting", "waiting", "Deleting", f"Waiting for finalizer {waits_for}")
    if status or kind == "RayCronJob":
        return _READERS[kind](status, document)
    manager = (document.part("spec") or {}).get("managedBy", MANAGED_BY_OPERATOR)
    if manager != MANAGED_BY_OPERATOR:
        return Standing("Unmanaged", "idle", "Unmanaged", f"Managed by {manager}")
    return Standing("New", "waiting", "NotReconciled", "No operator has reported on it yet")


def _cluster(status: Json, _: Document) -> Standing:
    if _holds(status, "RayClusterSuspended"):
        return Standing("Suspended", "idle")
    if ready := _condition(status, "Ready"):
        if ready["status"] != "True":
            return _blocked("NotReady", ready)
        notices = ready.get("message", "").partition(f"{ALL_READY}. ")[2]
        return Standing("Ready", "good", "Notice" if notices else "", notices)
    is_ready = status.get("state") == "ready"
    return Standing("Ready", "good") if is_ready else Standing("NotReady", "waiting")


def _job(status: Json, _: Document) -> Standing:
    state, verdict = status.get("jobDeploymentStatus") or "New", status.get("jobStatus")
    reason, message = status.get("reason", ""), status.get("message", "")
    if state in ("Failed", "ValidationFailed"):
        return Standing(state, "bad", reason, message)
    if state == "Complete":
        return Standing("Stopped" if verdict == "STOPPED" else state, "idle")
    if state == "Suspended":
        return Standing(state, "idle")
    if state == "Running" and verdict == "RUNNING" and not reason:
        return Standing(state, "good")
    return Standing(state, "waiting", reason, message)


def _service(status: Json, _: Document) -> Standing:
    if _holds(status, "Suspended"):
        return Standing("Suspended", "idle")
    ready = _holds(status, "Ready")
    upgrading = _holds(status, "UpgradeInProgress")
    state = "NotReady" if not ready else "Upgrading" if upgrading else "Serving"
    for cause in (_condition(status, "UpToDate"), _condition(status, "Ready")):
        if cause.get("status") == "False":
            return _blocked(state, cause)
    return Standing(state, "good" if ready else "waiting")


def _cron_job(status: Json, document: Document) -> Standing:
    if (document.part("spec") or {}).get("suspend"):
        return Standing("Suspended", "idle")
    for condition in status.get("conditions") or ():
        if condition["status"] == "False":
            return _blocked("NotScheduled", condition)
    return Standing("Scheduled", "good")


_READERS: dict[str, Callable[[Json, Document], Standing]] = {
    "RayCluster": _cluster,
    "RayJob": _job,
    "RayService": _service,
    "RayCronJob": _cron_job,
}


def _blocked(state: str, condition: Json) -> Standing:
    reason = condition.get("reason", "")
    health: Health = "waiting" if reason in _PASSING else "bad"
    return Standing(state, health, reason, condition.get("message", ""))


def _condition(status: Json, type: str) -> Json:
    return next((each for each in status.get("conditions") or () if each["type"] == type), {})


def _holds(status: Json, type: str) -> bool:
    return _condition(status, type).get("status") == "True"
