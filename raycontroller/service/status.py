"""A RayService's status, from what a pass observed."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from raycontroller.api.conditions import find, is_true, remove_condition, set_condition
from raycontroller.api.meta import Condition, Json
from raycontroller.api.service import (
    ApplicationStatus,
    RayService,
    RayServiceStatus,
    ServeClusterStatus,
    ServeDeploymentStatus,
)
from raycontroller.runtime.plan import Status
from raycontroller.service.gateway import ALL_TRAFFIC
from raycontroller.service.observed import Cluster
from raycontroller.service.roles import Roles
from raycontroller.service.shift import Position
from raycontroller.service.verdict import UP_TO_DATE, VALIDATION_FAILED, Verdict

READY = "Ready"
UPGRADING = "UpgradeInProgress"
ROLLING_BACK = "RollbackInProgress"
SUSPENDING = "Suspending"
SUSPENDED = "Suspended"
INITIALIZING = "Initializing"

PROGRESS_PATIENCE_SECONDS = 1.0
"""New wording alone waits this long, as it often changes again or is overtaken."""

_BLOCKS = ("activeServiceStatus", "pendingServiceStatus")


class Conditions:
    """The service's conditions, as one pass changes them."""

    def __init__(self, service: RayService, now: datetime) -> None:
        self.items: Iterable[Condition] = service.status.conditions
        self._generation = service.metadata.generation
        self._now = now

    def set(self, type: str, status: bool | Literal["Unknown"], reason: str, message: str) -> None:
        self.items = set_condition(
            self.items, type, status, reason, message, now=self._now, generation=self._generation
        )

    def remove(self, type: str) -> None:
        self.items = remove_condition(self.items, type)

    def reason(self, type: str) -> str | None:
        condition = find(self.items, type)
        return condition.reason if condition else None


def describe(
    service: RayService,
    roles: Roles,
    verdict: Verdict,
    position: Position | None,
    endpoints: int,
    now: datetime,
) -> Status:
    """`position` is None unless the strategy is incremental."""
    conditions = Conditions(service, now)
    if is_true(conditions.items, SUSPENDED):
        conditions.set(SUSPENDED, False, "RayServiceResumed", "The service has been resumed")
    initializing = _ready(conditions, roles, verdict, endpoints)
    if roles.active and roles.pending_name:
        message = "Both active and pending Ray clusters exist"
        conditions.set(UPGRADING, True, "BothActivePendingClustersExist", message)
    elif roles.active:
        conditions.set(UPGRADING, False, "NoPendingCluster", "There is no pending Ray cluster")
    elif initializing:
        conditions.set(UPGRADING, False, INITIALIZING, "The first Ray cluster is starting")
    else:
        conditions.set(UPGRADING, "Unknown", "NoActiveCluster", "The active Ray cluster has gone")
    if roles.rolling_back:
        message = "The spec changed during the upgrade, so traffic returns to the active cluster"
        conditions.set(ROLLING_BACK, True, "DesiredClusterSpecChanged", message)
    elif verdict.reason != VALIDATION_FAILED:
        conditions.remove(ROLLING_BACK)
    conditions.set(UP_TO_DATE, verdict.reason == UP_TO_DATE, verdict.reason, verdict.message)

    old = service.status
    active_share, pending_share = _shares(roles, position)
    return written(
        service,
        conditions,
        num_serve_endpoints=endpoints or None,
        active_service_status=_block(old, roles.active, active_share),
        pending_service_status=_block(old, roles.pending or roles.pending_name, pending_share),
    )


def written(service: RayService, conditions: Conditions, **fields: Any) -> Status:
    """The status that has these conditions and fields, and no others."""
    value = RayServiceStatus(
        conditions=list(conditions.items),
        service_status="Running" if is_true(conditions.items, READY) else None,
        observed_generation=service.metadata.generation,
        **fields,
    ).dump()
    stored = service.status.dump()
    stored.pop("lastUpdateTime", None)
    if _without(value, "rayClusterStatus") == _without(stored, "rayClusterStatus"):
        value = stored  # The copies are a convenience, and not worth a write of their own.
    patience = PROGRESS_PATIENCE_SECONDS if _gist(value) == _gist(stored) else 0
    return Status(value, patience, stamp="lastUpdateTime")


def _gist(status: Json) -> object:
    """All but wording and detail."""
    verdicts = [(c["type"], c["status"], c["reason"]) for c in status.get("conditions", ())]
    return _without(status, "rayClusterStatus", "applicationStatuses") | {"conditions": verdicts}


def _without(status: Json, *fields: str) -> Json:
    return status | {
        name: {key: value for key, value in status.get(name, {}).items() if key not in fields}
        for name in _BLOCKS
    }


def _ready(conditions: Conditions, roles: Roles, verdict: Verdict, endpoints: int) -> bool:
    """Sets `Ready`, and tells whether the service has yet to be ready for the first time."""
    before = conditions.reason(READY)
    served = before in ("NonZeroServeEndpoints", "ZeroServeEndpoints")
    initializing = not served and not (before == VALIDATION_FAILED and roles.active)
    if verdict.reason == VALIDATION_FAILED:
        conditions.set(READY, False, verdict.reason, verdict.message)
    elif endpoints:
        conditions.set(READY, True, "NonZeroServeEndpoints", "The service has ready endpoints")
    elif initializing:
        if before != INITIALIZING:
            conditions.remove(READY)  # Its transition time is the start of the timeout.
        conditions.set(READY, False, INITIALIZING, verdict.message)
    else:
        conditions.set(READY, False, "ZeroServeEndpoints", verdict.message)
    return initializing


def _shares(roles: Roles, position: Position | None) -> tuple[Json, Json]:
    if position is None:
        return {}, {}
    split = position.split
    active = {
        "target_capacity": position.active_capacity,
        "traffic_routed_percent": ALL_TRAFFIC - split.percent,
        "last_traffic_migrated_time": split.moved_at,
    }
    pending = {
        "target_capacity": position.pending_capacity,
        "traffic_routed_percent": split.percent if roles.active else None,
        "last_traffic_migrated_time": split.moved_at,
    }
    return active, pending


def _block(old: RayServiceStatus, cluster: Cluster | str | None, share: Json) -> ServeClusterStatus:
    if cluster is None:
        return ServeClusterStatus()
    if isinstance(cluster, str):
        return ServeClusterStatus(ray_cluster_name=cluster, **share)
    blocks = (old.active_service_status, old.pending_service_status)
    before = next((b for b in blocks if b.ray_cluster_name == cluster.name), ServeClusterStatus())
    if share and not share["last_traffic_migrated_time"]:
        share = share | {"last_traffic_migrated_time": before.last_traffic_migrated_time}
    return ServeClusterStatus(
        ray_cluster_name=cluster.name,
        ray_cluster_status=cluster.resource.status,
        application_statuses=before.application_statuses
        if cluster.unheard
        else _applications(cluster),
        **share,
    )


def _applications(cluster: Cluster) -> dict[str, ApplicationStatus]:
    return {
        application.name: ApplicationStatus(
            status=application.status,
            message=application.message or None,
            serve_deployment_statuses={
                each.name: ServeDeploymentStatus(status=each.status, message=each.message or None)
                for each in application.deployments
            },
        )
        for application in (cluster.report.applications if cluster.report else ())
    }


def is_rolling_back(service: RayService) -> bool:
    return is_true(service.status.conditions, ROLLING_BACK)
