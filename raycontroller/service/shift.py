"""An incremental upgrade, or its rollback: capacity and traffic move in turn to one cluster.

Neither cluster is ever given more of the traffic than it has of the capacity. Where things stand
is read from Serve and from the route, so a step that was made but not yet reported is not repeated.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from raycontroller.api.service import ClusterUpgradeOptions, RayService, ServeClusterStatus
from raycontroller.service import gateway
from raycontroller.service.delivery import FULL_CAPACITY
from raycontroller.service.gateway import ALL_TRAFFIC, Split
from raycontroller.service.observed import Cluster, Seen
from raycontroller.service.roles import Roles

IN_ONE_STEP = ClusterUpgradeOptions(
    max_surge_percent=100, step_size_percent=100, interval_seconds=5, gateway_class_name=""
)
"""Ends a shift whose strategy has been taken away. The interval lets the gateway follow."""


@dataclass(frozen=True, slots=True)
class Balance:
    """In percent, as seen from the cluster that is gaining."""

    capacity: int
    traffic: int
    other_capacity: int

    def step(self, options: ClusterUpgradeOptions) -> Balance:
        """Changes one of the three, or none at the end."""
        if self.traffic < self.capacity:
            traffic = min(self.traffic + options.step_size_percent, self.capacity)
            return replace(self, traffic=traffic)
        surge = options.max_surge_percent
        if self.capacity + self.other_capacity <= FULL_CAPACITY:
            return replace(self, capacity=min(self.capacity + surge, FULL_CAPACITY))
        other = max(self.other_capacity - surge, ALL_TRAFFIC - self.traffic)
        return replace(self, other_capacity=other)


@dataclass(frozen=True, slots=True)
class Position:
    active_capacity: int = FULL_CAPACITY
    pending_capacity: int = 0
    split: Split = Split()  # noqa: RUF009 (frozen)


@dataclass(frozen=True, slots=True)
class Shift:
    position: Position
    goal: Position
    """One step on, or the same while there is something to wait for."""
    finished: bool = False
    wait_seconds: float | None = None


def has_begun(service: RayService, seen: Seen, roles: Roles) -> bool:
    """Whether the route has moved traffic, so that the active cluster may be short of capacity."""
    if not (seen.route and roles.active and roles.pending):
        return False
    return gateway.split_of(service, seen, roles.pending).moved_at is not None


def position_of(service: RayService, seen: Seen, active: Cluster, pending: Cluster) -> Position:
    status = service.status
    return Position(
        _capacity(active, status.active_service_status, FULL_CAPACITY),
        _capacity(pending, status.pending_service_status, 0),
        gateway.split_of(service, seen, pending),
    )


def shift(
    service: RayService,
    seen: Seen,
    active: Cluster,
    pending: Cluster,
    options: ClusterUpgradeOptions,
    *,
    back: bool,
    pending_runs: bool,
    now: datetime,
) -> Shift:
    """`pending_runs` says that the pending cluster runs the spec's config at its capacity."""
    here = position_of(service, seen, active, pending)
    stay = Shift(here, here)
    if active.unheard or pending.unheard or active.sending or (pending.sending and not back):
        return stay
    gaining, losing = (active, pending) if back else (pending, active)
    old = _balance(here, back)
    new = old.step(options)
    split = here.split
    since = now - split.moved_at if split.moved_at else timedelta.max
    due_in = options.interval_seconds - since.total_seconds()
    gateway_ready = gateway.why_not_ready(service, seen) is None
    # An old cluster that is being rolled back to may be less than well: that is why it was left.
    fit = _settled(active) if back else pending_runs
    fit = fit and bool(gaining.serving_pods and gaining.endpoints)
    shedding = losing.report is not None and losing.report.shedding

    if new == old:
        reported = here == _reported(service, split)
        return replace(stay, finished=reported and not shedding and (back or fit))
    if new.capacity != old.capacity:
        go = not shedding and (back or gateway_ready)
    elif due_in > 0:  # Before a shrink too: the gateway must first stop sending that traffic.
        return replace(stay, wait_seconds=due_in)
    elif new.traffic != old.traffic:
        go = (fit or not losing.serving_pods) if back else (fit and gateway_ready)
        split = Split(ALL_TRAFFIC - new.traffic if back else new.traffic, now)
    else:
        go = (gateway_ready or split.moved_at is None) if back else (fit and gateway_ready)
    if not go:
        return stay
    capacities = (new.capacity, new.other_capacity)
    goal = Position(*(capacities if back else capacities[::-1]), split)
    # A cluster whose Serve runs nothing is given its new capacity with its config, and is not
    # waited for. But an upgrade's surge counts only once Serve has it.
    moved = gaining if new.capacity != old.capacity else losing
    empty = new.traffic == old.traffic and not (moved.report and moved.report.applications)
    surging = moved is gaining and not back
    return Shift(goal if empty and not surging else here, goal)


def _balance(position: Position, back: bool) -> Balance:
    active, pending = position.active_capacity, position.pending_capacity
    if back:
        return Balance(active, ALL_TRAFFIC - position.split.percent, pending)
    return Balance(pending, position.split.percent, active)


def _capacity(cluster: Cluster, status: ServeClusterStatus, default: int) -> int:
    report = cluster.report
    if report and report.applications:
        return FULL_CAPACITY if report.target_capacity is None else int(report.target_capacity)
    return default if status.target_capacity is None else status.target_capacity


def _settled(cluster: Cluster) -> bool:
    report = cluster.report
    return report is not None and bool(report.applications) and not report.having("DEPLOYING")


def _reported(service: RayService, split: Split) -> Position:
    """Where the status says that things stand. The end must be there before its record goes."""
    active, pending = service.status.active_service_status, service.status.pending_service_status
    reported = replace(split, percent=pending.traffic_routed_percent or 0)
    return Position(active.target_capacity or 0, pending.target_capacity or 0, reported)
