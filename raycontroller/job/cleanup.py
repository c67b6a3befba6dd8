"""Frees what an attempt holds: between attempts, after the last one, and on deletion."""

import dataclasses
from datetime import datetime, timedelta

from msgspec.structs import replace

from raycontroller.api.job import JobStatus, RayJob
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_JOB
from raycontroller.dashboard.jobs import StopJob
from raycontroller.job import attempt, policy, submitter
from raycontroller.job.observed import Seen
from raycontroller.job.status import ENDINGS, FINISHED, Move, has_verdict, tell
from raycontroller.kube.resources import JOB
from raycontroller.runtime.children import finalizer
from raycontroller.runtime.plan import Delete, Patch, Poll, Step

FINALIZER = "ray.io/rayjob-finalizer"

CALL_PAUSE = timedelta(seconds=3)
"""Between calls to Ray for one attempt. It is as long as Ray gives a driver to exit."""
LAST_WORDS = timedelta(seconds=15)
"""What a submitter gets to print the end of a failed attempt's log. It needs under a second."""
LOG_RESCUE = timedelta(seconds=30)
"""What a submitter gets to notice that Ray has gone, which takes it 10 s. A Pod that exits by
itself keeps its log, the only copy left; one that a deadline ends is deleted."""
OVERDUE = timedelta(seconds=30)
"""What is still there this long after it should have gone is stuck, and is named."""
DELETION_PATIENCE = timedelta(seconds=30)
"""How long a deletion waits to see its job stopped on a cluster that will stay."""
STOP_POLL_SECONDS = 0.5
LEAST_STOPS = 3
"""Requests that a running job gets however late it is, as the operator may have been away for all
of its patience. More than one, since any may fail."""

_ENDED = "raycontroller/ended"
_RECHECK = timedelta(seconds=2)  # For what only the API server showed, which no watch will report.


def independent(step: Step) -> Step:
    return dataclasses.replace(step, independent=True)


def delete_submitter(seen: Seen) -> list[Step]:
    """In the foreground, so that once the Job has gone, so have its Pods."""
    if seen.submitter is None or seen.submitter.metadata.terminating:
        return []
    meta = seen.submitter.metadata
    why, noun = f"Deleted submitter Job {meta.name}", "RayJobSubmitter"
    return [
        Delete(JOB, meta, True, why=why, event=f"Deleted{noun}", failure=f"FailedToDelete{noun}")
    ]


def strays(job: RayJob, seen: Seen) -> list[Step]:
    """Deletes clusters of earlier attempts, whose creation landed after those were over."""
    return _delete_clusters(seen, sparing=job.status.ray_cluster_name)


def leftovers(seen: Seen) -> list[Step]:
    return [*_delete_clusters(seen), *delete_submitter(seen)]


def _delete_clusters(seen: Seen, sparing: str | None = None) -> list[Step]:
    living = (cluster for cluster in seen.owned_clusters if not cluster.terminating)
    return [policy.delete_cluster(cluster) for cluster in living if cluster.name != sparing]


def tear_down(seen: Seen, now: datetime, *, keep_cluster: bool = False) -> Move | None:
    """None once no Pod of the attempt is left."""
    steps = delete_submitter(seen) if keep_cluster else leftovers(seen)
    if seen.submitter or (not keep_cluster and (seen.owned_clusters or seen.pods)):
        return Move(stages=[steps], wake_at=[now + _RECHECK]) + _name_the_stuck(seen, now)
    return None


def _name_the_stuck(seen: Seen, now: datetime) -> Move:
    left = [("Pod", pod.metadata) for pod in sorted(seen.pods, key=lambda pod: pod.metadata.name)]
    left += [("RayCluster", meta) for meta in seen.owned_clusters]
    left += [("Job", seen.submitter.metadata)] if seen.submitter else []
    for kind, meta in left:
        if meta.deletion_timestamp and meta.deletion_timestamp + OVERDUE <= now:
            held = f"; its finalizers are {', '.join(meta.finalizers)}" if meta.finalizers else ""
            return tell(f"Waiting for {kind} {meta.name}, which is stuck terminating{held}")
    return Move()


def wait_for_last_words(job: RayJob, seen: Seen, now: datetime) -> Move | None:
    """Before a retry: the end of the log is what says why the attempt failed."""
    ended = job.status.ray_job_info.end_time
    if ended and seen.endpoint and not seen.submitter_ended and abs(now - ended) < LAST_WORDS:
        return Move(wake_at=[ended + LAST_WORDS])
    return None


def after_the_end(job: RayJob, seen: Seen, now: datetime, settings: Settings) -> Move:
    status = job.status
    ended = status.end_time or status.start_time or now
    move = Move(stages=[strays(job, seen)])
    if seen.binding and not has_verdict(status):
        give_up = ended + timedelta(seconds=settings.job_status_check_timeout_seconds)
        stopping = _stop(job, seen, seen.binding, now, late=now >= give_up)
        closed = Move(stages=[[attempt.record(job, None, "Ray has nothing left to stop")]])
        move += stopping + Move(wake_at=[give_up]) if stopping else closed
    if not seen.submitter_ended:
        if (until := ended + _log_patience(job, seen, settings)) > now:
            return move + Move(wake_at=[until])
        move += _end_submitter(job, seen, ended, now)
    # First, as it must not wait for a dashboard that hangs.
    return policy.apply(job, seen, ended, now, settings) + move


def finalize(job: RayJob, seen: Seen, now: datetime) -> Move:
    meta, status = job.metadata, job.status
    assert meta.deletion_timestamp
    release = finalizer(RAY_JOB, meta, FINALIZER, wanted=False)
    over = has_verdict(status) or (status.job_deployment_status in FINISHED and not seen.binding)
    if not release or over or not status.job_id or seen.endpoint is None:
        return Move(stages=[release])
    if not seen.selected:  # The cluster goes with the job, so the answer does not matter.
        return Move(stages=[[_stop_call(job, seen), *release]])
    give_up = meta.deletion_timestamp + DELETION_PATIENCE
    binding = seen.binding or attempt.Binding(attempt.key(job), now, spent=True)
    stopping = _stop(job, seen, binding, now, late=now >= give_up)
    if stopping is None:
        return Move(stages=[release])
    return Move(stages=[delete_submitter(seen)], wake_at=[give_up]) + stopping


def _stop(
    job: RayJob, seen: Seen, binding: attempt.Binding, now: datetime, *, late: bool
) -> Move | None:
    """None once Ray is not running the job, and nobody is left who could submit it.

    If it is `late`, also once Ray has been asked in vain.
    """
    if seen.endpoint is None:
        return Move() if seen.cluster and seen.cluster.fault_tolerant and not late else None
    if late and binding.stops >= LEAST_STOPS:
        return None
    answer = seen.job
    asking = Move(polls=[Poll(seen.job_query(job), STOP_POLL_SECONDS)])
    if answer is None:
        return asking
    if answer.value is None:
        return None if late or (seen.submitter_ended and not answer.error) else asking
    if answer.value.status in ENDINGS:
        return None
    if binding.called_at and now < binding.called_at + CALL_PAUSE:
        return asking + Move(wake_at=[binding.called_at + CALL_PAUSE])
    called = replace(binding, called_at=now, stops=binding.stops + 1)
    noted = attempt.record(job, called, "Noted the request to stop")
    return asking + Move(stages=[[noted], [_stop_call(job, seen)]])


def _stop_call(job: RayJob, seen: Seen) -> Step:
    job_id = job.status.job_id
    assert seen.endpoint
    assert job_id
    why = f"Asked Ray to stop job {job_id}"
    return StopJob(seen.endpoint, job_id, why=why, failure="FailedToStopRayJob", independent=True)


def _log_patience(job: RayJob, seen: Seen, settings: Settings) -> timedelta:
    """How long after the end a submitter may still be printing the log."""
    if seen.endpoint is None:
        return timedelta()
    if has_verdict(job.status):
        return timedelta(seconds=settings.job_transition_grace_seconds)
    being_stopped = job.status.job_status in (JobStatus.PENDING, JobStatus.RUNNING)
    return LAST_WORDS if being_stopped else timedelta()


def _end_submitter(job: RayJob, seen: Seen, ended: datetime, now: datetime) -> Move:
    """It would wait for ever. A deadline ends it, and keeps the Job and its finished Pods."""
    if seen.submitter is None:
        return Move()
    meta = seen.submitter.metadata
    if meta.terminating or _ENDED in meta.annotations:
        return Move()
    harmless = submitter.obeys_permit(job, seen.submitter)
    if not harmless and has_verdict(job.status) and seen.cluster:
        return Move()  # The user's command may have work of its own to do after the job.
    if harmless and job.status.job_status and now < ended + LOG_RESCUE:
        return Move(wake_at=[ended + LOG_RESCUE])
    patch = {"metadata": {"annotations": {_ENDED: "true"}}, "spec": {"activeDeadlineSeconds": 1}}
    why = f"Ended submitter Job {meta.name}"
    return Move(stages=[[Patch(JOB, meta, patch, guarded=False, why=why, independent=True)]])
