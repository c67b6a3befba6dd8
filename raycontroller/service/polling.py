"""How often a cluster's Serve is asked: quickly while somebody is waiting, slowly at rest."""

from datetime import datetime

from raycontroller.api.conditions import find
from raycontroller.api.service import RayService
from raycontroller.runtime.plan import Poll
from raycontroller.service.observed import Cluster
from raycontroller.service.verdict import UP_TO_DATE

EAGER_SECONDS = 0.25
"""While an answer may be the end of somebody's wait."""
PATIENT_SECONDS = 2.0
"""While something is wrong or slow, and may mend."""
RESTING_SECONDS = 10.0
"""200 services then cost 40 small requests a second. A head's restart is seen in its Pod."""
EAGER_FOR_SECONDS = 120.0
"""After this long, two seconds more are under 2% of the wait."""


def pace(
    service: RayService, cluster: Cluster, now: datetime, *, awaited: bool
) -> tuple[float, float | None]:
    """Seconds between two questions, and seconds until that changes by itself."""
    if cluster.sending:  # It is asked afresh as soon as that ends, and has enough to do.
        return PATIENT_SECONDS, None
    if _awaits_witness(cluster):
        # The dashboard's next answer settles it, and wakes nobody if it is the same.
        return EAGER_SECONDS, EAGER_SECONDS
    if not awaited:
        well = cluster.report is not None and cluster.report.running
        return RESTING_SECONDS if well else PATIENT_SECONDS, None
    verdict = find(service.status.conditions, UP_TO_DATE)
    ray = cluster.head.ray_container if cluster.head else None
    beginnings = (
        verdict.last_transition_time if verdict else now,
        ray.state.running.started_at if ray and ray.state.running else None,
        cluster.errand.ended_at if cluster.errand else None,
    )
    left = EAGER_FOR_SECONDS - (now - max(filter(None, beginnings))).total_seconds()
    return (PATIENT_SECONDS, None) if left <= 0 else (EAGER_SECONDS, left)


def polls(service: RayService, cluster: Cluster, every_seconds: float) -> list[Poll]:
    found = [Poll(cluster.serve_query, every_seconds)] if cluster.serve_query else []
    if cluster.proxy_query and not service.spec.exclude_head_pod_from_serve_svc:
        healthy = cluster.proxy is not None and cluster.proxy.value
        seconds = every_seconds if healthy else min(every_seconds, PATIENT_SECONDS)
        if _awaits_witness(cluster):
            seconds = PATIENT_SECONDS  # Or the dashboard's answer might never be the newer.
        found.append(Poll(cluster.proxy_query, seconds))
    return found


def _awaits_witness(cluster: Cluster) -> bool:
    """Whether a head gets requests only until its dashboard shows that it is within reach."""
    return cluster.proxy_in_doubt and bool(cluster.report) and cluster.head in cluster.serving_pods
