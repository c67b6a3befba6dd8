"""Decides one pass over a RayService. Pure.

In order: who has which role, what each cluster's Serve should run, where traffic goes, and what
keeps the spec from being served. An invalid spec takes the same path with nothing asked for, so
that what is serving is still looked after.
"""

from dataclasses import replace
from datetime import datetime

from raycontroller.api.annotations import RESTORE_LAST_GOOD_CONFIG
from raycontroller.api.memo import per_model
from raycontroller.api.meta import MANAGED_BY_OPERATOR
from raycontroller.api.service import RayService, UpgradeType
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_SERVICE
from raycontroller.api.validation import summary, validate_service
from raycontroller.runtime.children import finalizer
from raycontroller.runtime.plan import Event, Failure, Plan, Poll, Step
from raycontroller.service import (
    clusters,
    config,
    gateway,
    polling,
    retirement,
    roles,
    services,
    shift,
    status,
    stopping,
    verdict,
)
from raycontroller.service.config import InvalidConfig, ServeConfig
from raycontroller.service.delivery import FULL_CAPACITY, Delivery, deliver
from raycontroller.service.observed import Cluster, Seen
from raycontroller.service.roles import Roles
from raycontroller.service.shift import Position
from raycontroller.service.verdict import Verdict

# Most passes are for a Pod or for Serve, and find the service itself as it was.
_problems_of = per_model(validate_service)


def plan(service: RayService, seen: Seen, settings: Settings, now: datetime) -> Plan:
    if service.spec.managed_by not in (None, MANAGED_BY_OPERATOR):
        return Plan()
    if service.metadata.deletion_timestamp:
        return stopping.delete(service, seen)
    if stopping.is_suspending(service):
        return stopping.suspend(service, seen, now)
    time_left = stopping.seconds_to_start(service, seen, now)
    if time_left == 0:
        return stopping.time_out(service, seen, now)
    return _Pass(service, seen, settings, now).plan(time_left)


def strategy_of(service: RayService, settings: Settings) -> UpgradeType:
    given = service.spec.upgrade_strategy
    if given and given.type in tuple(UpgradeType):
        return UpgradeType(given.type)
    return UpgradeType.NEW_CLUSTER if settings.zero_downtime else UpgradeType.NONE


class _Pass:
    """The working of one plan. Each method adds its steps, and may move the roles on."""

    def __init__(self, service: RayService, seen: Seen, settings: Settings, now: datetime) -> None:
        self.service, self.seen, self.now = service, seen, now
        self.problems = _problems_of(service)
        self.config = config.parse(service.spec.serve_config_v2 or "")
        self.roles = roles.as_recorded(service, seen)
        self.strategy = strategy_of(service, settings)
        given = service.spec.upgrade_strategy
        self.options = given.cluster_upgrade_options if given else None
        if self.strategy != UpgradeType.INCREMENTAL and shift.has_begun(service, seen, self.roles):
            self.strategy, self.options = UpgradeType.INCREMENTAL, shift.IN_ONE_STEP
        self.incremental = self.strategy == UpgradeType.INCREMENTAL
        if self.problems:  # The strategy may be what is wrong, so go on as before.
            self.incremental = service.status.active_service_status.target_capacity is not None
        self.steps: list[Step] = []
        self.waits: list[float | None] = []
        self.position = self.goal = Position()
        self.refusal: Verdict | None = None
        self.unrecorded = False

    def plan(self, time_left: float | None) -> Plan:
        service, seen = self.service, self.seen
        self.waits.append(time_left)
        if not self.problems:
            self.steps += finalizer(RAY_SERVICE, service.metadata, stopping.FINALIZER, wanted=True)
            self.roles = roles.assign(service, self.roles, self.strategy)
            self._keep_clusters()
        if self.incremental:
            self._shift()
        deliveries = {cluster.name: self._deliver(cluster) for cluster in self.roles.clusters}
        obstacle = self._obstacle(deliveries)
        if not self.problems:
            self._direct_traffic(ready=obstacle is None)
        if obstacle and obstacle.reason == verdict.NO_ROOM and not self.incremental:
            stopping_old, due_in = retirement.make_room(service, seen, self.roles, self.now)
            self.steps += stopping_old
            self.waits.append(due_in)
        for cluster in self.roles.clusters:
            self.steps += services.label_head(service, cluster)
        retiring, deadlines = retirement.retire(service, seen, self.roles, self.now)
        self.waits += [*deadlines, *(each.wait_seconds for each in deliveries.values())]

        failures = [*seen.failures, *(each.failure for each in deliveries.values() if each.failure)]
        judged = self._verdict(obstacle, failures)
        position = self.position if self.incremental else None
        described = status.describe(
            service, self.roles, judged, position, self._endpoints(), self.now
        )
        polls = self._polls(judged)
        stages: list[list[Step]] = [
            [replace(step, independent=True) for step in retiring],
            [replace(step, independent=True) for step in self.steps],
            [step for each in deliveries.values() for step in each.record],
            [each.call for each in deliveries.values() if each.call],
        ]
        return Plan(
            stages=[] if self.unrecorded else stages,
            status=described,
            events=self._events(judged),
            polls=polls,
            wake_after_seconds=min((w for w in self.waits if w is not None), default=None),
        )

    def _keep_clusters(self) -> None:
        service, assigned = self.service, self.roles
        for cluster in assigned.clusters:
            if adoption := clusters.adopt(service, cluster, self.strategy):
                self.steps += adoption
            elif cluster is assigned.target and not assigned.outdated:
                self.steps += clusters.update(service, cluster)
        name = assigned.pending_name
        on_record = name == service.status.pending_service_status.ray_cluster_name
        if name and on_record and not assigned.pending:
            from_zero = self.incremental and assigned.active is not None
            self.steps.append(clusters.create(service, name, from_zero=from_zero))

    def _shift(self) -> None:
        """Finds where an incremental upgrade stands and goes next, or ends it."""
        active, pending = self.roles.active, self.roles.pending
        if not (active and pending):
            self.position = self.goal = Position(FULL_CAPACITY, 0 if active else FULL_CAPACITY)
            return
        self.position = self.goal = shift.position_of(self.service, self.seen, active, pending)
        if self.problems or not self.options:
            return
        back = self.roles.rolling_back
        running = pending.report is not None and pending.report.running
        step = shift.shift(
            *(self.service, self.seen, active, pending, self.options),
            back=back,
            pending_runs=running and self._deliver(pending).current,
            now=self.now,
        )
        self.position, self.goal = step.position, step.goal
        self.waits.append(step.wait_seconds)
        if step.finished and status.is_rolling_back(self.service) == back:
            self._end_shift(
                Roles(active, target=self.roles.target) if back else self.roles.promoted()
            )

    def _end_shift(self, ending: Roles) -> None:
        """Only the status records this, so nothing may act on it until the next pass."""
        self.roles, self.unrecorded = ending, True
        self.position = self.goal = Position()

    def _deliver(self, cluster: Cluster) -> Delivery:
        is_active = cluster is self.roles.active
        capacity = self.goal.active_capacity if is_active else self.goal.pending_capacity
        wanted = None
        if cluster is self.roles.target and isinstance(self.config, ServeConfig):
            self.refusal = verdict.refused(self.service, cluster, self.config)
            wanted = None if self.refusal else self.config
        restore = is_active and RESTORE_LAST_GOOD_CONFIG.read(self.service.metadata.annotations)
        override = capacity if self.incremental else None
        return deliver(cluster, wanted, override, self.now, restore=restore)

    def _obstacle(self, deliveries: dict[str, Delivery]) -> Verdict | None:
        """What keeps the target cluster from serving the spec."""
        target = self.roles.target
        if self.problems:
            return Verdict(verdict.VALIDATION_FAILED, summary(self.problems))
        if isinstance(self.config, InvalidConfig):
            return Verdict(verdict.INVALID_CONFIG, self.config.message)
        if self.refusal:
            return self.refusal
        if target is None:
            return Verdict("ClusterNotReady", "A new RayCluster is being created")
        delivery = deliveries[target.name]
        return verdict.of_cluster(self.service, target, delivery, incremental=self.incremental)

    def _direct_traffic(self, *, ready: bool) -> None:
        """A Service or a route that an earlier strategy made keeps following the active cluster."""
        service, seen = self.service, self.seen
        pending = self.roles.pending
        ready = ready and pending is not None and pending is self.roles.target
        if ready and self.incremental and not self.roles.active and pending and pending.endpoints:
            self._end_shift(self.roles.promoted())
        active, pending = self.roles.active, self.roles.pending
        # A serve Service cannot split, and must leave the old cluster before its last replica does.
        all_moved = seen.serve_services and self.position.split.percent == gateway.ALL_TRAFFIC
        front = pending if ready and (all_moved or not self.incremental) else active
        if front:
            self.steps += services.head(service, seen, front)
            if not self.incremental or seen.serve_services:
                self.steps += services.serve(service, seen, front)
        if not (self.incremental or seen.route):
            return
        for cluster in self.roles.clusters:
            self.steps += services.backend(service, cluster)
        if seen.no_gateway_api:
            return
        if self.incremental and self.options and self.options.gateway_class_name:
            self.steps += gateway.gateway(service, seen, self.options.gateway_class_name)
        if active:
            self.steps += gateway.route(service, seen, active, pending, self.goal.split)
        elif pending and gateway.weight_of(seen, pending):  # The active one has gone midway.
            self.steps += gateway.route(
                service, seen, None, pending, gateway.Split(gateway.ALL_TRAFFIC)
            )

    def _verdict(self, obstacle: Verdict | None, failures: list[Failure]) -> Verdict:
        seen, assigned = self.seen, self.roles
        if obstacle and (self.problems or self.refusal or isinstance(self.config, InvalidConfig)):
            return obstacle
        if failures:
            return Verdict(failures[0].reason, failures[0].message)
        if self.incremental and seen.no_gateway_api:
            message = f"An incremental upgrade needs the Gateway API, but {seen.no_gateway_api}"
            return Verdict(verdict.NO_GATEWAY_API, message)
        if assigned.rolling_back:
            return Verdict("RollingBack", "Traffic is returning to the active cluster")
        target = assigned.target
        standing = verdict.standing(self.service)
        if target and target.unheard and standing:
            return standing
        if obstacle:
            return obstacle
        assert target is not None
        if self.incremental and (unready := gateway.why_not_ready(self.service, seen)):
            return Verdict("GatewayNotReady", unready)
        reached = target.endpoints if self.incremental else seen.endpoints
        if self.unrecorded or target is assigned.pending or not target.is_among(reached):
            return Verdict("MovingTraffic", f"Traffic is moving to RayCluster {target.name}")
        if assigned.outdated:
            message = "spec.rayClusterConfig needs a new cluster, but the upgrade strategy is None"
            return Verdict(verdict.UPGRADE_DISABLED, message)
        return Verdict(verdict.UP_TO_DATE, f"RayCluster {target.name} serves the spec")

    def _endpoints(self) -> int:
        seen = self.seen
        routed = [
            each for each in seen.clusters.values() if gateway.weight_of(seen, each) is not None
        ]
        return len(seen.endpoints.union(*(each.endpoints for each in routed if self.incremental)))

    def _polls(self, judged: Verdict) -> list[Poll]:
        shifting = self.incremental and self.roles.pending is not None
        unsettled = judged.reason not in (verdict.UP_TO_DATE, *verdict.NEED_A_PERSON)
        found = []
        for cluster in self.roles.clusters:
            awaited = unsettled and (shifting or cluster is self.roles.target)
            seconds, until = polling.pace(self.service, cluster, self.now, awaited=awaited)
            self.waits.append(until)
            found += polling.polls(self.service, cluster, seconds)
        return found

    def _events(self, judged: Verdict) -> list[Event]:
        events = []
        standing = verdict.standing(self.service)
        if standing is None or standing.reason != judged.reason:
            if self.problems:
                part = "Metadata" if self.problems[0].path[0] == "metadata" else "Spec"
                events.append(Event(f"InvalidRayService{part}", judged.message, True, "Validate"))
            elif judged.reason in (*verdict.NEED_A_PERSON, verdict.NO_ROOM):
                events.append(Event(judged.reason, judged.message, warning=True))
        recorded = self.service.status
        lost = recorded.active_service_status.ray_cluster_name
        upgrading = self.incremental and lost and recorded.pending_service_status.ray_cluster_name
        if upgrading and not self.seen.living(lost):
            message = f"RayCluster {lost} has gone, so there is nothing to roll back to"
            events.append(Event("RollbackImpossible", message, warning=True))
        return events
