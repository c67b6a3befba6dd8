"""Starts an attempt at most once: binds it to one life of one head, and calls only that life."""

from datetime import datetime

from msgspec.structs import replace

from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.api.settings import Settings
from raycontroller.api.validation import summary
from raycontroller.dashboard.jobs import (
    GetSession,
    GrantPermit,
    HasPermit,
    SubmitJob,
)
from raycontroller.job import attempt, request, startup, submitter
from raycontroller.job.attempt import Binding
from raycontroller.job.cleanup import CALL_PAUSE
from raycontroller.job.observed import SLOW_SUBMITTER, Seen
from raycontroller.job.status import SILENT_SINCE, Move, tell
from raycontroller.runtime.plan import Poll, Step

UNHURRIED_POLL_SECONDS = 30.0
"""For answers that only a call of ours or a new head changes, both of which ask afresh."""

_REQUEST_FIELDS = ("submissionMode", "runtimeEnvYAML", "entrypointResources")


def bind(job: RayJob, seen: Seen, now: datetime, job_id: str | None = None) -> Move:
    if seen.binding and job_id is None:
        return Move()
    step = attempt.record(
        job, _new_binding(job, seen, now, job_id), "Bound the attempt to its head"
    )
    return Move(stages=[[step]])


def ask_first(job: RayJob, seen: Seen, pace: float) -> Move:
    assert seen.endpoint
    failing = any(answer and answer.error for answer in (seen.session, seen.permit))
    seconds = pace if failing else UNHURRIED_POLL_SECONDS
    polls = [Poll(GetSession(seen.endpoint), seconds)]
    if seen.mode != SubmissionMode.HTTP:
        polls.append(Poll(HasPermit(seen.endpoint, attempt.key(job)), seconds))
    return Move(polls=polls)


def start(job: RayJob, seen: Seen, binding: Binding, now: datetime) -> Move:
    """Ray has no such job, and `run.loss` finds no fault with that."""
    endpoint, session = seen.endpoint, seen.session.value if seen.session else None
    assert endpoint
    if session is None or (seen.mode != SubmissionMode.HTTP and seen.permit is None):
        return Move()
    if seen.permit and seen.permit.value:
        trouble = seen.submitter_trouble
        waiting = tell(trouble and f"Waiting for the submitter: {trouble}")
        return waiting + Move(status={SILENT_SINCE: None}, wake_at=[now + SLOW_SUBMITTER])
    if binding.called_at and now < binding.called_at + CALL_PAUSE:
        return Move(wake_at=[binding.called_at + CALL_PAUSE])
    call: Step
    if seen.mode != SubmissionMode.HTTP:
        call = GrantPermit(endpoint, session, binding.attempt, why="Let the submitter submit")
    elif seen.spoils(*_REQUEST_FIELDS):
        return tell(summary(seen.problems))
    else:
        call = SubmitJob(endpoint, session, request.build(job), why="Submitted the job to Ray")
    bound = replace(binding, session=session, called_at=now)
    step = attempt.record(job, bound, "Bound the attempt to Ray's session")
    # The call drops our answers, so these polls ask afresh and bring the next pass.
    return Move(stages=[[step], [call]])


def replaceable(job: RayJob, seen: Seen) -> bool:
    """Ours only reattaches. Nobody knows what a second run of the user's command would do."""
    return bool(seen.problems) or not submitter.has_own_command(job)


def replace_submitter(job: RayJob, seen: Seen, settings: Settings) -> Move:
    missing = seen.mode == SubmissionMode.K8S_JOB and seen.submitter is None
    if missing and seen.cluster and not seen.problems and replaceable(job, seen):
        return Move(stages=[[startup.create_submitter(job, seen.cluster, settings)]])
    return Move()


def _new_binding(job: RayJob, seen: Seen, now: datetime, job_id: str | None) -> Binding:
    binding = Binding(
        attempt.key(job, job_id),
        now.replace(microsecond=0),
        cluster=job.status.ray_cluster_name,
        job_id=job_id or job.status.job_id,
    )
    if endpoint := seen.endpoint:
        binding = replace(binding, pod_uid=endpoint.pod_uid, restarts=endpoint.restarts)
    inherited = job.status.job_deployment_status == State.RUNNING and job_id is None
    return replace(binding, spent=inherited and not _is_first_head(job, seen))


def _is_first_head(job: RayJob, seen: Seen) -> bool:
    """Whether this head was already running when the attempt could first have been submitted."""
    ray = seen.head and seen.head.ray_container
    started = ray and ray.state.running and ray.state.running.started_at
    ready = job.status.ray_cluster_status.state_transition_times.get("ready")
    times = [time for time in (ready, job.status.start_time) if time]
    return bool(started and times and started <= max(times))
