"""A running attempt: hearing Ray, and telling how the attempt ended or was lost."""

from datetime import datetime, timedelta

from raycontroller.api.job import JobStatus, RayJob, RayJobInfo, SubmissionMode
from raycontroller.api.settings import Settings
from raycontroller.dashboard.exchange import Rejected
from raycontroller.dashboard.jobs import (
    JobInfo,
    Start,
    SubmitJob,
)
from raycontroller.job import launch
from raycontroller.job.observed import Seen
from raycontroller.job.status import ENDINGS, SILENT_SINCE, Move, Reason, tell
from raycontroller.job.submitter import ENDED
from raycontroller.runtime.plan import Poll

POLL_SECONDS = 1.0
"""Bounds how late a verdict is. Five hundred jobs then cost a fraction of one core."""
EAGER_POLL_SECONDS = 0.2
EAGER_FOR = timedelta(seconds=15)
"""Short jobs end, and most mistakes show, this soon after the start."""


def verdict(job: RayJob, seen: Seen) -> Move | None:
    """Ray's last word on the job, by whichever way it has come."""
    status = job.status
    if seen.job and seen.job.value and seen.job.value.status in ENDINGS:
        return _report(seen.job.value)
    if status.job_status in ENDINGS:  # KubeRay had it, and was waiting for the submitter.
        return Move(status={"job_status": status.job_status, "message": status.message})
    if loss(job, seen):
        for state in seen.submitter_states:
            words = state.terminated.message if state.terminated else ""
            if words.startswith(ENDED) and (ending := words.removeprefix(ENDED)) in ENDINGS:
                return Move(status={"job_status": ending, "message": words})
    return None


def follow(job: RayJob, seen: Seen, now: datetime, settings: Settings) -> Move:
    """Keeps asking Ray, copies what it says, and starts the job if Ray is still waiting for it."""
    since = job.status.job_status_check_failure_start_time or now
    timeout = timedelta(seconds=settings.job_status_check_timeout_seconds)
    silent = Move(status={SILENT_SINCE: since}, wake_at=[since + timeout])
    if seen.endpoint is None:
        return silent + tell("Waiting for the head Pod")
    binding, answer = seen.binding, seen.job
    if binding is None:
        return launch.bind(job, seen, now) + Move(polls=[Poll(seen.job_query(job), POLL_SECONDS)])

    # A job that was taken over has been bound just now, but did not start just now.
    calm_at = min(binding.since, job.status.ray_job_info.start_time or now) + EAGER_FOR
    pace = EAGER_POLL_SECONDS if now < calm_at else POLL_SECONDS
    move = Move(polls=[Poll(seen.job_query(job), pace)], wake_at=[calm_at])
    move += launch.replace_submitter(job, seen, settings)
    if answer and answer.value:
        return move + _report(answer.value)
    if not job.status.job_status and seen.mode != SubmissionMode.INTERACTIVE:
        move += launch.ask_first(job, seen, pace)
    if answer is None:
        return move
    if answer.error:
        return move + silent + tell(f"Ray does not answer about the job: {answer.error}")
    if seen.mode == SubmissionMode.INTERACTIVE:
        return move + silent + tell(f"Ray has no job {job.status.job_id}; submit it, or mend jobId")
    errors = [failure.error for failure in seen.failures if isinstance(failure.step, Start)]
    errors += [each.error for each in (seen.session, seen.permit) if each and each.error]
    if errors:
        return move + silent + tell(f"Cannot submit the job: {errors[0]}")
    return move + launch.start(job, seen, binding, now)


def loss(job: RayJob, seen: Seen) -> str | None:
    """How the attempt was lost, if it has been."""
    cluster, binding = seen.cluster, seen.binding
    if cluster is None or (cluster.metadata.deletion_timestamp and seen.endpoint is None):
        return f"RayCluster {job.status.ray_cluster_name} was deleted while the job ran"
    change = _head_change(seen)
    if change and (seen.mode == SubmissionMode.SIDECAR or not cluster.fault_tolerant):
        return f"The head was lost while the job ran: {change}"
    if not _unknown_to_ray(seen) or binding is None:
        return None
    session = seen.session.value if seen.session else None
    same_memory = session in (None, binding.session) if binding.session else change is None
    if job.status.job_status or binding.spent or not same_memory:
        return f"Ray no longer knows the job: {change or 'its head was restarted'}"
    return None


def failed_submission(job: RayJob, seen: Seen) -> tuple[Reason, str] | None:
    for failure in seen.failures:
        error = failure.error
        if (
            isinstance(failure.step, SubmitJob)
            and isinstance(error, Rejected)
            and error.status == 400
        ):
            return Reason.SUBMISSION_FAILED, str(error)
    if not (_unknown_to_ray(seen) and seen.submitter_ended):
        return None
    deleted = seen.submitter is None or seen.submitter.metadata.terminating
    if seen.mode == SubmissionMode.K8S_JOB and deleted:
        why = Reason.SUBMISSION_FAILED, "The submitter was deleted before it submitted"
        return None if launch.replaceable(job, seen) else why
    if seen.mode not in (SubmissionMode.K8S_JOB, SubmissionMode.SIDECAR):
        return None
    if seen.submitter and seen.submitter.true_condition("Complete"):
        mend = "submit under $RAY_JOB_SUBMISSION_ID"
        message = f"The submitter completed, but Ray has no job {job.status.job_id}; {mend}"
        return Reason.APP_FAILED, message
    failed = seen.submitter and seen.submitter.true_condition("Failed")
    causes = [f"{failed.reason}: {failed.message}" if failed else None, seen.submitter_trouble]
    lead = f"Job submission has failed: the submitter ended, and Ray has no job {job.status.job_id}"
    return Reason.SUBMISSION_FAILED, ". ".join(filter(None, [lead, *causes]))


def silence(job: RayJob, following: Move, now: datetime, settings: Settings) -> str | None:
    """Only if Ray is still silent now, however long the operator itself was away."""
    since, seconds = following.status.get(SILENT_SINCE), settings.job_status_check_timeout_seconds
    if since is None or now < since + timedelta(seconds=seconds):
        return None
    return f"No status of job {job.status.job_id} for {seconds} s. {following.status['message']}"


def _head_change(seen: Seen) -> str | None:
    head, binding = seen.head, seen.binding
    if head is None or (binding and binding.pod_uid != head.metadata.uid):
        return "its Pod was deleted or replaced"
    ray, name = head.ray_container, head.metadata.name
    if head.status.phase in ("Failed", "Succeeded") and head.status.reason:
        return f"Pod {name}: {head.status.reason}: {head.status.message}"
    if seen.endpoint is None or (binding and binding.restarts != seen.endpoint.restarts):
        ended = ray and (ray.state.terminated or ray.last_state.terminated)
        how = f" with code {ended.exit_code} ({ended.reason})" if ended else ""
        return f"Ray exited in Pod {name}{how}"
    if head.metadata.terminating and seen.job and seen.job.error:
        return f"Pod {name} is being deleted"
    return None


def _unknown_to_ray(seen: Seen) -> bool:
    return seen.job is not None and seen.job.error is None and seen.job.value is None


def _report(info: JobInfo) -> Move:
    return Move(
        status={
            "job_status": JobStatus(info.status),
            "message": info.message or None,
            "ray_job_info": RayJobInfo(start_time=info.started, end_time=info.ended),
            SILENT_SINCE: None,
        }
    )
