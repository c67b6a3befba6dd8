"""What a finished job's spec asks to have deleted, and when. Callers wait for the log first."""

from datetime import datetime, timedelta

from raycontroller.api.cluster import RayCluster
from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.job import JobStatus, RayJob
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.job.observed import Seen
from raycontroller.job.status import Move
from raycontroller.runtime.plan import Delete, Patch, Step, Target

_DELETION_FIELDS = ("deletionStrategy", "shutdownAfterJobFinishes", "ttlSecondsAfterFinished")


def apply(job: RayJob, seen: Seen, ended: datetime, now: datetime, settings: Settings) -> Move:
    if seen.spoils(*_DELETION_FIELDS):
        return Move()
    due = {
        (policy, ended + timedelta(seconds=seconds))
        for policy, seconds in _policies(job, seen, settings)
    }
    now_due = {policy for policy, time in due if time <= now}
    cluster = None if seen.selected else seen.cluster
    steps: list[Step] = []
    if "DeleteSelf" in now_due:
        return Move(stages=[[Delete(RAY_JOB, job.metadata, why="Deleted the finished RayJob")]])
    if cluster and not cluster.metadata.deletion_timestamp:
        if "DeleteCluster" in now_due:
            steps = [delete_cluster(cluster.metadata)]
        elif "DeleteWorkers" in now_due:
            steps = _suspend_workers(cluster)
    return Move(stages=[steps], wake_at=[time for _, time in due])


def delete_cluster(cluster: Target) -> Step:
    why = f"Deleted RayCluster {cluster.name}"
    return Delete(RAY_CLUSTER, cluster, why=why, event="DeletedRayCluster")


def _policies(job: RayJob, seen: Seen, settings: Settings) -> list[tuple[str | None, int]]:
    """Each policy that this ending calls for, with its delay in seconds."""
    spec, strategy = job.spec, job.spec.deletion_strategy
    completed = job.status.job_deployment_status == State.COMPLETE
    if strategy and strategy.deletion_rules:
        return [
            (rule.policy, rule.condition.ttl_seconds)
            for rule in strategy.deletion_rules
            if (rule.condition.job_status == JobStatus.SUCCEEDED) == completed
        ]
    if strategy:
        chosen = strategy.on_success if completed else strategy.on_failure
        return [(chosen.policy if chosen else None, spec.ttl_seconds_after_finished)]
    if spec.shutdown_after_job_finishes and not seen.selected:
        policy = "DeleteSelf" if settings.delete_job_after_finish else "DeleteCluster"
        return [(policy, spec.ttl_seconds_after_finished)]
    return []


def _suspend_workers(cluster: RayCluster) -> list[Step]:
    groups = cluster.spec.worker_group_specs
    if all(group.suspend for group in groups):
        return []
    patch = {"spec": {"workerGroupSpecs": [group.dump() | {"suspend": True} for group in groups]}}
    why = f"Suspended the workers of RayCluster {cluster.metadata.name}"
    return [Patch(RAY_CLUSTER, cluster.metadata, patch, why=why, event="UpdatedRayCluster")]
