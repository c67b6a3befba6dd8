"""A RayJob under a gang scheduler: whether it can run there, and the objects that it owns for that.

They exist before its cluster does, and ask for no more than what is left of the job.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from raycontroller import scheduling
from raycontroller.api.cluster import RayCluster
from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.job import RayJob
from raycontroller.api.settings import Settings
from raycontroller.api.validation import validate_cluster
from raycontroller.job import build, cleanup, submitter
from raycontroller.job.observed import Seen
from raycontroller.job.status import Move
from raycontroller.runtime.reconciler import Reader
from raycontroller.scheduling import groups
from raycontroller.scheduling.gang import Gang


async def observe(job: RayJob, seen: Seen, settings: Settings, read: Reader) -> Seen:
    scheduler = scheduling.chosen(settings)
    has_begun = job.status.dashboard_url or job.status.end_time
    if not has_begun and (refusals := scheduler.refusals(job)):
        return replace(seen, problems=(*seen.problems, *refusals))
    if not scheduler.sources or not (gang := _gang(job, seen, settings)):
        return seen
    return replace(seen, gang=groups.plan(gang, await groups.observe(scheduler, gang, read)))


def keep(job: RayJob, seen: Seen, now: datetime) -> Move:
    """Only the cluster's creation waits for these steps."""
    steps = seen.gang.steps
    if seen.cluster or job.status.job_deployment_status != State.INITIALIZING:
        steps = [cleanup.independent(step) for step in steps]
    recheck = now + timedelta(seconds=groups.RECHECK_SECONDS) if seen.gang.hold else None
    return Move(stages=[steps] if steps else (), wake_at=[recheck])


def _gang(job: RayJob, seen: Seen, settings: Settings) -> Gang | None:
    spec, state, cluster = job.spec.ray_cluster_spec, job.status.job_deployment_status, seen.cluster
    if seen.selected or spec is None:
        return None
    if cluster is None and state == State.INITIALIZING and not seen.problems:
        cluster = RayCluster.model_validate(build.cluster(job, settings))
    if cluster is None or cluster.metadata.deletion_timestamp:
        return Gang(job, spec, idle=True)
    if seen.problems or validate_cluster(cluster):
        return None
    gang = submitter.gang(job, cluster)
    return gang if state in (State.INITIALIZING, State.RUNNING) else replace(gang, submitter=None)
