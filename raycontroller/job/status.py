"""Turns a state's decision into a plan, and works out the parts of the status that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from raycontroller.api import conditions
from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.job import JobStatus, RayJob, RayJobStatus
from raycontroller.api.meta import Condition
from raycontroller.api.validation import Problem, summary
from raycontroller.runtime.plan import Event, Plan, Poll, Status, Step

FINISHED = (State.COMPLETE, State.FAILED)
ENDINGS = (JobStatus.SUCCEEDED, JobStatus.FAILED, JobStatus.STOPPED)

PROGRESS_SECONDS = 1.0
"""How long news that changes no state may wait, to share a write with what follows."""
MESSAGE_CHARS = 21_000
"""Ray's own message holds up to 20,000 characters of the log."""
SILENT_SINCE = "job_status_check_failure_start_time"
"""The field that times Ray's silence."""

_PROMPT = ("jobDeploymentStatus", "jobStatus", "jobId", "observedGeneration")


class Reason(StrEnum):
    APP_FAILED = "AppFailed"
    SUBMISSION_FAILED = "SubmissionFailed"
    DEADLINE = "DeadlineExceeded"
    PRE_RUNNING_DEADLINE = "PreRunningDeadlineExceeded"
    NO_ANSWER = "JobStatusCheckTimeoutExceeded"
    INVALID = "ValidationFailed"


@dataclass(frozen=True, kw_only=True)
class Move:
    """What one state decided. `status` holds only the fields that change."""

    status: dict[str, Any] = field(default_factory=dict)
    stages: Sequence[Sequence[Step]] = ()
    polls: Sequence[Poll] = ()
    wake_at: Sequence[datetime | None] = ()
    events: Sequence[Event] = ()

    def __add__(self, other: Move) -> Move:
        return Move(
            status=self.status | other.status,
            stages=[*self.stages, *other.stages],
            polls=[*self.polls, *other.polls],
            wake_at=[*self.wake_at, *other.wake_at],
            events=[*self.events, *other.events],
        )


def tell(message: str | None) -> Move:
    return Move(status={"message": message or None})


def enter(state: State, **changes: Any) -> Move:
    return Move(status={"job_deployment_status": state, **changes})


def has_verdict(status: RayJobStatus) -> bool:
    """Whether Ray itself said that the job ended. A lost job is FAILED without an end time."""
    lost = status.job_status == JobStatus.FAILED and status.ray_job_info.end_time is None
    return status.job_status in ENDINGS and not lost


def to_plan(job: RayJob, move: Move, problems: Sequence[Problem], now: datetime) -> Plan:
    waits = [(time - now).total_seconds() for time in move.wake_at if time and time > now]
    status = _status(job, move, problems, now)
    return Plan(
        stages=move.stages,
        status=status,
        events=_events(job, move, problems) if status else (),
        polls=move.polls,
        wake_after_seconds=min(waits, default=None),
    )


def _status(job: RayJob, move: Move, problems: Sequence[Problem], now: datetime) -> Status | None:
    old, generation = job.status, job.metadata.generation
    frozen = old.job_deployment_status in FINISHED and old.observed_generation in (None, generation)
    if frozen or job.metadata.deletion_timestamp:
        return None
    new = old.model_copy(update=move.status | {"observed_generation": generation})
    derived = {
        "conditions": _conditions(new, problems, now),
        "message": new.message and conditions.clip(new.message, MESSAGE_CHARS),
    }
    before, after = old.dump(), new.model_copy(update=derived).dump()
    prompt = any(before.get(name) != after.get(name) for name in _PROMPT)
    return Status(after, patience_seconds=0.0 if prompt else PROGRESS_SECONDS)


def _conditions(
    status: RayJobStatus, problems: Sequence[Problem], now: datetime
) -> list[Condition]:
    state = status.job_deployment_status or State.INITIALIZING
    reason = status.reason or ("Stopped" if status.job_status == JobStatus.STOPPED else state)
    found = status.conditions
    for kind in (State.COMPLETE, State.FAILED, State.SUSPENDED):
        holds = state == kind
        why, message = (reason, status.message or "") if holds else (state, "")
        found = conditions.set_condition(found, kind.value, holds, str(why), message, now=now)
    why = Reason.INVALID if problems else "Valid"
    return conditions.set_condition(
        found, "SpecValid", not problems, str(why), summary(problems), now=now
    )


def _events(job: RayJob, move: Move, problems: Sequence[Problem]) -> list[Event]:
    events = list(move.events)
    if problems and job.status.observed_generation != job.metadata.generation:
        part = "Metadata" if problems[0].path[0] == "metadata" else "Spec"
        events.append(Event(f"InvalidRayJob{part}", summary(problems), True, "Validate"))
    if move.status.get("failed", job.status.failed) > job.status.failed:
        # A retry clears the status, so this is what keeps the cause.
        message = f"Attempt {move.status['failed']} failed: {move.status['message']}"
        events.append(Event(move.status["reason"], message, warning=True))
    return events
