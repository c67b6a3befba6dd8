"""Decides which tick of a schedule gets a RayJob, and which old RayJobs go.

A job's name follows from its tick, so a repeated creation makes nothing new. A tick is recorded
before history can remove its job, and no job is deleted while an earlier try at creating it could
still land, so that job is never made again.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from raycontroller.api import conditions, schedule
from raycontroller.api.cronjob import JobReference, RayCronJob
from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.meta import format_time
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_CRON_JOB, RAY_JOB
from raycontroller.api.validation import summary, validate_cronjob
from raycontroller.kube.objects import Json, Meta
from raycontroller.runtime.children import owner_reference
from raycontroller.runtime.plan import Create, Delete, Event, Plan, Status, Step
from raycontroller.runtime.reconciler import Observed

NAME_LABEL = "ray.io/cronjob-name"
TICK_ANNOTATION = "ray.io/cronjob-scheduled-timestamp"

LONGEST_SLEEP_SECONDS = 600.0
"""Timers do not follow the wall clock when it is set, or when the machine sleeps."""
KEPT_SECONDS = 60
"""History removes no job younger. After this long the API server has given up on any request."""
UNREPLACED_SECONDS = 30
"""Likewise for `Replace`. With a whole minute, a schedule of every minute would fall behind."""

# Tools take these to mean "I applied this object", and would prune a job that bore them.
_NOT_INHERITED = (
    *("kubectl.kubernetes.io/", "applyset.kubernetes.io/", "argocd.argoproj.io/"),
    "meta.helm.sh/",
)


@dataclass(frozen=True, slots=True)
class Run:
    metadata: Meta
    state: str | None

    @property
    def active(self) -> bool:
        return self.state not in (State.COMPLETE, State.FAILED, State.VALIDATION_FAILED)


@dataclass(frozen=True, kw_only=True)
class Seen(Observed):
    runs: tuple[Run, ...] = ()
    """Oldest first."""


@dataclass(frozen=True, slots=True)
class _Decision:
    reason: str = "Scheduled"
    message: str = ""
    steps: tuple[Step, ...] = ()
    tick: datetime | None = None
    """The tick that is seen to have its job."""
    wake_at: datetime | None = None


def plan(cron: RayCronJob, seen: Seen, now: datetime, settings: Settings) -> Plan:
    if cron.metadata.deletion_timestamp:
        return Plan()
    history: list[Step] = []
    if problems := validate_cronjob(cron):
        decision = _Decision("InvalidRayCronJobSpec", summary(problems))
    else:
        history = _trim_history(cron, seen)
        decision = _decide(cron, seen, now, settings)
    reason, message = decision.reason, decision.message
    if seen.failures:
        reason, message = seen.failures[0].reason, seen.failures[0].message

    generation = cron.metadata.generation
    old = conditions.find(cron.status.conditions, "Ready")
    changes = {
        "last_schedule_time": decision.tick or _last_tick(cron, seen, now),
        "active": [_reference(run.metadata) for run in seen.runs if run.active],
        "conditions": conditions.set_condition(
            *(cron.status.conditions, "Ready", reason == "Scheduled", reason, message),
            now=now,
            generation=generation,
        ),
    }
    news = old is None or (old.reason, old.message) != (reason, message)
    births = {run.metadata.name: run.metadata.creation_timestamp for run in seen.runs}
    waits = [(step, _wait_seconds(step, births, now)) for step in (*decision.steps, *history)]
    wakes = [seconds for _, seconds in waits if seconds > 0]
    if decision.wake_at:
        wakes.append(min((decision.wake_at - now).total_seconds(), LONGEST_SLEEP_SECONDS))
    return Plan(
        stages=[[step for step, seconds in waits if seconds <= 0]],
        status=Status(cron.status.model_copy(update=changes).dump()),
        notices=_events(decision) if news else (),
        wake_after_seconds=min(wakes, default=None),
    )


def job(cron: RayCronJob, tick: datetime) -> Json:
    meta = cron.metadata

    def inherited(entries: dict[str, str]) -> dict[str, str]:
        return {k: v for k, v in entries.items() if not k.startswith(_NOT_INHERITED)}

    return {
        "apiVersion": RAY_JOB.api_version,
        "kind": RAY_JOB.kind,
        "metadata": {
            "name": _job_name(cron, tick),
            "namespace": meta.namespace,
            "labels": inherited(meta.labels) | {NAME_LABEL: meta.name},
            "annotations": inherited(meta.annotations) | {TICK_ANNOTATION: format_time(tick)},
            "ownerReferences": [owner_reference(RAY_CRON_JOB, meta)],
        },
        "spec": cron.spec.job_template.dump(),
    }


def _decide(cron: RayCronJob, seen: Seen, now: datetime, settings: Settings) -> _Decision:
    spec = cron.spec
    if spec.suspend:
        return _Decision("SuspendedRayCronJob", "No jobs are started while suspend is set")
    ticks = schedule.parse(spec.schedule, spec.time_zone, settings.time_zone)
    last = cron.status.last_schedule_time or cron.metadata.creation_timestamp or now
    tick = ticks.latest(after=last, until=now)
    following = ticks.next_after(tick or last)
    if tick is None:
        return _Decision(wake_at=following)
    name = _job_name(cron, tick)
    if any(run.metadata.name == name for run in seen.runs) or _recorded(cron, name):
        return _Decision(tick=tick, wake_at=following)

    late = spec.starting_deadline_seconds
    # Ticks have whole seconds, and so has their lateness.
    if late is not None and (now - tick) // timedelta(seconds=1) > late:
        message = f"The run of {format_time(tick)} could not start within {late} s"
        return _Decision("MissedSchedule", message, wake_at=following)
    active = [run.metadata for run in seen.runs if run.active]
    if active and spec.concurrency_policy in ("Forbid", "Replace"):
        # In the foreground, so that the old job's Pods go before the new one's come.
        deletions = tuple(
            Delete(RAY_JOB, meta, True, why=f"Replaced RayJob {meta.name}", event="DeletedRayJob")
            for meta in active
            if spec.concurrency_policy == "Replace" and not meta.terminating
        )
        message = f"The run of {format_time(tick)} waits for RayJob {active[0].name}"
        return _Decision("JobAlreadyActive", message, deletions, wake_at=following)
    step = Create(
        RAY_JOB, job(cron, tick), True, why=f"Created RayJob {name}", event="CreatedRayJob"
    )
    # Recorded at once: a job that deletes itself might never be seen.
    return _Decision(steps=(step,), tick=None if seen.failures else tick, wake_at=following)


def _last_tick(cron: RayCronJob, seen: Seen, now: datetime) -> datetime | None:
    """The recorded one; or the newest job's, if a crash came between that and its record."""
    last = cron.status.last_schedule_time
    if seen.runs:
        with suppress(ValueError, TypeError):  # Anyone can edit the annotation.
            tick = datetime.fromisoformat(
                seen.runs[-1].metadata.annotations.get(TICK_ANNOTATION, "")
            )
            if (last or cron.metadata.creation_timestamp or now) < tick <= now:
                return tick
    return last


def _job_name(cron: RayCronJob, tick: datetime) -> str:
    return f"{cron.metadata.name}-{int(tick.timestamp()) // 60}"


def _recorded(cron: RayCronJob, name: str) -> bool:
    """Ticks within one minute share a name, and so a job."""
    last = cron.status.last_schedule_time
    return last is not None and _job_name(cron, last) == name


def _trim_history(cron: RayCronJob, seen: Seen) -> list[Step]:
    last = cron.status.last_schedule_time
    recorded = format_time(last) if last else ""
    ended = [run for run in seen.runs if not run.active and not run.metadata.terminating]
    steps: list[Step] = []
    for completed, limit in (
        (True, cron.spec.successful_jobs_history_limit),
        (False, cron.spec.failed_jobs_history_limit),
    ):
        alike = [run.metadata for run in ended if (run.state == State.COMPLETE) == completed]
        surplus = [] if limit is None else alike[: max(len(alike) - limit, 0)]
        steps += [
            Delete(RAY_JOB, meta, why=f"Deleted old RayJob {meta.name}", event="DeletedRayJob")
            for meta in surplus
            if meta.annotations.get(TICK_ANNOTATION, "") <= recorded
        ]
    return steps


def _wait_seconds(step: Step, births: dict[str, datetime | None], now: datetime) -> float:
    if not isinstance(step, Delete) or not (born := births[step.target.name]):
        return 0
    return (UNREPLACED_SECONDS if step.foreground else KEPT_SECONDS) - (now - born).total_seconds()


def _events(decision: _Decision) -> list[Event]:
    reason, message = decision.reason, decision.message
    return {
        "InvalidRayCronJobSpec": [Event(reason, message, warning=True, action="Validate")],
        "SuspendedRayCronJob": [Event(reason, message, action="Suspend")],
        "MissedSchedule": [Event(reason, message, warning=True)],
    }.get(reason, [])


def _reference(meta: Meta) -> JobReference:
    return JobReference(
        api_version=RAY_JOB.api_version,
        kind=RAY_JOB.kind,
        name=meta.name,
        namespace=meta.namespace,
        uid=meta.uid,
    )
