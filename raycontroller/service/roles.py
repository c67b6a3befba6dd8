"""Which cluster is active, which is pending, and which of the two the spec is meant for."""

from dataclasses import dataclass, replace

from raycontroller.api.service import RayService, UpgradeType
from raycontroller.service import clusters
from raycontroller.service.clusters import Fit
from raycontroller.service.observed import Cluster, Seen


@dataclass(frozen=True, slots=True)
class Roles:
    active: Cluster | None = None
    pending: Cluster | None = None
    pending_name: str | None = None
    """Is in the status before the cluster exists, so that no crash can leave a second one."""
    target: Cluster | None = None
    """Gets the spec's Serve config. The other cluster keeps the one that it has."""
    abandoned: Cluster | None = None
    """Was pending until now, and never had a request."""
    rolling_back: bool = False
    outdated: bool = False
    """The active cluster does not fit the spec, and the strategy forbids another."""

    @property
    def clusters(self) -> list[Cluster]:
        return [cluster for cluster in (self.active, self.pending) if cluster]

    def promoted(self) -> Roles:
        return Roles(active=self.pending, target=self.target)


def as_recorded(service: RayService, seen: Seen) -> Roles:
    """The roles in the status, brought up to date with what has happened since."""
    recorded = service.status.pending_service_status
    name = recorded.ray_cluster_name
    pending = seen.living(name)
    if pending is None and (name in seen.clusters or recorded.traffic_routed_percent):
        name = None  # A new cluster must not inherit that one's share of the traffic.
    active = seen.living(service.status.active_service_status.ray_cluster_name)
    roles = Roles(active, pending, name)
    # Turning the serve Service is the promotion. The status only follows.
    return roles.promoted() if pending and pending.name in seen.selected else roles


def assign(service: RayService, roles: Roles, strategy: UpgradeType) -> Roles:
    """The roles that the spec calls for."""
    active, pending = roles.active, roles.pending
    active_fit = clusters.fit(service, active, strategy) if active else Fit.NONE
    pending_fit = clusters.fit(service, pending, strategy) if pending else Fit.NONE
    if pending_fit and pending_fit >= active_fit:
        return replace(roles, target=pending)
    if active and pending and strategy == UpgradeType.INCREMENTAL:
        return replace(roles, target=active if active_fit else None, rolling_back=True)
    if active and (active_fit or strategy == UpgradeType.NONE):
        return Roles(active, target=active, abandoned=pending, outdated=not active_fit)
    if roles.pending_name and not pending:
        return roles
    return Roles(active, pending_name=clusters.fresh_name(service), abandoned=pending)
