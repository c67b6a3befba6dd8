"""Deletes the clusters that have no role, once their requests have had time to end.

Only on the user's word is an active cluster deleted, to make room for its successor.
"""

from datetime import datetime, timedelta

from raycontroller.api.annotations import STOP_OLD_CLUSTER_AFTER
from raycontroller.api.service import RayService
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.runtime.plan import Delete, Patch, Step
from raycontroller.service import gateway
from raycontroller.service.observed import Cluster, Seen
from raycontroller.service.roles import Roles

DELETE_AFTER = "raycontroller/delete-after"
DEFAULT_DELAY_SECONDS = 60
MIN_DELAY_SECONDS = 2
"""kube-proxy, by default, takes up to a second to follow an EndpointSlice."""


def retire(
    service: RayService, seen: Seen, roles: Roles, now: datetime
) -> tuple[list[Step], list[float]]:
    """Steps, and the seconds until each deadline that is still ahead."""
    steps: list[Step] = []
    waits: list[float] = []
    delay = service.spec.ray_cluster_deletion_delay_seconds
    delay = max(DEFAULT_DELAY_SECONDS if delay is None else delay, MIN_DELAY_SECONDS)
    in_use = {cluster.name for cluster in roles.clusters} | {roles.pending_name}
    replaced = bool(roles.active or roles.pending_name)
    for cluster in seen.clusters.values():
        if cluster.terminating:
            continue
        deadline = _deadline(cluster)
        if cluster.name in in_use or (replaced and _has_traffic(seen, cluster)):
            steps += [_set_deadline(cluster, None)] if deadline else []
        elif cluster is roles.abandoned:
            steps += delete(cluster, "the spec no longer asks for it")
        elif deadline is None:
            steps.append(_set_deadline(cluster, now + timedelta(seconds=delay)))
        elif deadline <= now:
            steps += delete(cluster, "it is no longer in use")
        else:
            waits.append((deadline - now).total_seconds())
    return steps, waits


def make_room(
    service: RayService, seen: Seen, roles: Roles, now: datetime
) -> tuple[list[Step], float | None]:
    """For a pending cluster that has none. Steps, or the seconds until there may be some."""
    active, pending = roles.active, roles.pending
    patience = STOP_OLD_CLUSTER_AFTER.read(service.metadata.annotations)
    about_to_go = len(seen.clusters) > len(roles.clusters)
    if patience is None or not (active and pending) or pending.unheard or about_to_go:
        return [], None
    since = pending.shortage.since if pending.shortage else None
    left = (since or pending.metadata.creation_timestamp or now) + patience - now
    if left > timedelta():
        return [], left.total_seconds()
    return delete(active, f"RayCluster {pending.name} needs its room"), None


def delete(cluster: Cluster, cause: str) -> list[Step]:
    if cluster.terminating:
        return []
    why = f"Deleted RayCluster {cluster.name}: {cause}"
    # Guarded, since its owner or its deadline may have changed since the cache saw it.
    return [Delete(RAY_CLUSTER, cluster.metadata, guarded=True, why=why, event="DeletedRayCluster")]


def _has_traffic(seen: Seen, cluster: Cluster) -> bool:
    return (
        cluster.name in seen.selected
        or cluster.is_among(seen.endpoints)
        or bool(gateway.weight_of(seen, cluster))
    )


def _deadline(cluster: Cluster) -> datetime | None:
    try:
        deadline = datetime.fromisoformat(cluster.metadata.annotations.get(DELETE_AFTER, ""))
    except ValueError:
        return None
    return deadline if deadline.tzinfo else None


def _set_deadline(cluster: Cluster, deadline: datetime | None) -> Step:
    text = deadline.isoformat(timespec="milliseconds") if deadline else None
    patch = {"metadata": {"annotations": {DELETE_AFTER: text}}}
    why = f"Set RayCluster {cluster.name} to be deleted {f'at {text}' if text else 'no more'}"
    return Patch(RAY_CLUSTER, cluster.metadata, patch, guarded=False, why=why)
