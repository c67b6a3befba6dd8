"""The RayJob state machine. Every transition is in this file; in each state, the first rule wins.

    (new) ─> Initializing ─> [Waiting] ─> Running ─> Complete | Failed
                 ^  ^                        │
                 │  └─────── Retrying <──────┤  a failure, within `backoffLimit`
                 └─ Suspended <─ Suspending <┘  `suspend`, from any unfinished state

An attempt begins only where none is left, so `ValidationFailed` never holds a cluster. What is done
within a state is in `startup`, `launch`, `run` and `cleanup`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from raycontroller.api import annotations, conditions
from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.job import JobStatus, RayJob, RayJobInfo, SubmissionMode
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_JOB
from raycontroller.api.validation import summary
from raycontroller.job import attempt, cleanup, gang, launch, run, startup
from raycontroller.job.observed import Seen
from raycontroller.job.status import ENDINGS, SILENT_SINCE, Move, Reason, enter, tell, to_plan
from raycontroller.runtime.children import finalizer
from raycontroller.runtime.plan import Plan, Status

# Another attempt would only run into the same limit, or beside a job that may still be running.
_NEVER_RETRIED = (Reason.DEADLINE, Reason.NO_ANSWER)
_CLEARED: dict[str, object] = {"ray_job_info": RayJobInfo()} | dict.fromkeys(
    (
        *("ray_cluster_name", "ray_cluster_status", "dashboard_url", "job_id", "job_status"),
        *("message", "reason", SILENT_SINCE),
    )
)


def plan(job: RayJob, seen: Seen, now: datetime, settings: Settings) -> Plan:
    if seen.erased:
        return Plan(status=Status(job.status.model_copy(update=seen.erased).dump()))
    machine = _Machine(job, seen, now, settings)
    states: dict[str | None, Callable[[], Move]] = {
        State.INITIALIZING: machine.initializing,
        State.WAITING: machine.waiting,
        State.RUNNING: machine.running,
        State.SUSPENDING: machine.suspending,
        State.RETRYING: machine.retrying,
        State.COMPLETE: machine.finished,
        State.FAILED: machine.finished,
        State.VALIDATION_FAILED: machine.validation_failed,
    }
    if job.metadata.deletion_timestamp:
        move = cleanup.finalize(job, seen, now)
    else:
        move = states.get(job.status.job_deployment_status, machine.between_attempts)()
        move = gang.keep(job, seen, now) + move
    return to_plan(job, move, seen.problems, now)


@dataclass(frozen=True, slots=True)
class _Machine:
    job: RayJob
    seen: Seen
    now: datetime
    settings: Settings

    def between_attempts(self) -> Move:
        """New, `Suspended`, or just rid of the last attempt."""
        job, seen = self.job, self.seen
        cleared = Move(status=_CLEARED)
        if leftovers := cleanup.leftovers(seen):  # Of a creation that landed late.
            cleared += Move(stages=[leftovers])
        if seen.problems:
            why = {"reason": Reason.INVALID, "message": summary(seen.problems)}
            return cleared + enter(State.VALIDATION_FAILED, **why)
        if job.spec.suspend:
            return cleared + enter(State.SUSPENDED)
        return cleared + self._begin(*attempt.names(job))

    def initializing(self) -> Move:
        job, seen, settings = self.job, self.seen, self.settings
        if interruption := self._suspension() or self._deadline() or self._pre_running_deadline():
            return interruption
        if why := startup.dead_end(seen):
            return self._fail(*why)
        move = self._carry_on(startup.prepare(job, seen, self.now, settings))
        if blocker := startup.blocker(job, seen) or move.status.get("message"):
            return move + tell(blocker)
        if seen.mode == SubmissionMode.INTERACTIVE:
            return move + enter(State.WAITING, message=None)
        return launch.bind(job, seen, self.now) + move + enter(State.RUNNING, message=None)

    def waiting(self) -> Move:
        job, seen = self.job, self.seen
        if interruption := self._suspension() or self._deadline() or self._pre_running_deadline():
            return interruption
        if job.spec.job_id:
            return self._follow(job.spec.job_id)
        return self._carry_on(startup.prepare(job, seen, self.now, self.settings))

    def running(self) -> Move:
        job, seen, now = self.job, self.seen, self.now
        if report := run.verdict(job, seen):
            return report + self._finish(report.status["job_status"], report.status["message"])
        following = run.follow(job, seen, now, self.settings)
        if seen.endpoint and seen.job is None:
            # Ray is heard before anything else is judged: the job may have ended meanwhile.
            return self._carry_on(following)
        if cause := run.loss(job, seen):
            lost = Move(status={"job_status": JobStatus.FAILED})
            return self._suspension() or lost + self._fail(Reason.APP_FAILED, cause)
        if interruption := self._suspension() or self._deadline():
            return interruption
        if why := run.failed_submission(job, seen):
            return self._fail(*why)
        if cause := run.silence(job, following, now, self.settings):
            return self._fail(Reason.NO_ANSWER, cause)
        interactive = seen.mode == SubmissionMode.INTERACTIVE and not job.status.job_status
        if interactive and job.spec.job_id and job.spec.job_id != job.status.job_id:
            return self._follow(job.spec.job_id)  # A wrong id has been mended.
        strays = Move(stages=[cleanup.strays(job, seen)])
        return self._carry_on(following + startup.service(job, seen) + strays)

    def suspending(self) -> Move:
        """Once begun it always ends in `Suspended`, which Kueue takes to mean that all is freed."""
        if busy := cleanup.tear_down(self.seen, self.now):
            return busy
        return Move(status=_CLEARED) + enter(State.SUSPENDED)

    def retrying(self) -> Move:
        job, seen = self.job, self.seen
        if waiting := self._suspension() or cleanup.wait_for_last_words(job, seen, self.now):
            return waiting
        keep_cluster = self._may_reuse_cluster()
        if busy := cleanup.tear_down(seen, self.now, keep_cluster=keep_cluster):
            return busy
        if not keep_cluster:
            return self.between_attempts()
        # That cluster's Ray would refuse the last id.
        job_id = f"{job.spec.job_id or job.status.ray_cluster_name}-{job.status.failed + 1}"
        cleared = Move(status=_CLEARED)
        return cleared + self._begin(job.status.ray_cluster_name, job_id)

    def finished(self) -> Move:
        return cleanup.after_the_end(self.job, self.seen, self.now, self.settings)

    def validation_failed(self) -> Move:
        """KubeRay also sends running and finished jobs here. They go back to where they were."""
        status = self.job.status
        if status.end_time:
            completed = status.job_status in (JobStatus.SUCCEEDED, JobStatus.STOPPED)
            state = State.COMPLETE if completed else State.FAILED
        elif status.dashboard_url:
            state = State.RUNNING if status.job_id else State.WAITING
        elif status.ray_cluster_name:
            state = State.INITIALIZING
        else:
            return self.between_attempts()
        return enter(state, reason=None, message=None)

    def _begin(self, cluster_name: str | None, job_id: str | None) -> Move:
        names = {"ray_cluster_name": cluster_name, "job_id": job_id, "start_time": self.now}
        return self._protect() + enter(State.INITIALIZING, **names)

    def _follow(self, job_id: str) -> Move:
        fresh = {"job_id": job_id, "message": None, SILENT_SINCE: None}
        return launch.bind(self.job, self.seen, self.now, job_id) + enter(State.RUNNING, **fresh)

    def _finish(self, ending: str, message: str | None) -> Move:
        assert ending in ENDINGS
        if ending == JobStatus.FAILED:
            return self._fail(Reason.APP_FAILED, message or "The Ray job failed")
        succeeded = int(ending == JobStatus.SUCCEEDED)
        done = enter(State.COMPLETE, reason=None, succeeded=succeeded, end_time=self.now)
        return self._cluster_status() + done

    def _fail(self, reason: Reason, message: str) -> Move:
        job, seen = self.job, self.seen
        failed = job.status.failed + 1
        why = {"reason": reason, "message": message, "failed": failed}
        retriable = not (seen.selected or seen.mode == SubmissionMode.INTERACTIVE)
        if retriable and failed <= job.spec.backoff_limit and reason not in _NEVER_RETRIED:
            return enter(State.RETRYING, **why)
        # The binding is what says that Ray may still have a job to stop.
        started = job.status.job_deployment_status == State.RUNNING
        bound = launch.bind(job, seen, self.now) if started else Move()
        return bound + self._cluster_status() + enter(State.FAILED, end_time=self.now, **why)

    def _suspension(self) -> Move | None:
        if self.job.spec.suspend and not self.seen.spoils("suspend") and not self.seen.selected:
            return enter(State.SUSPENDING)
        return None

    def _deadline(self) -> Move | None:
        seconds = self.job.spec.active_deadline_seconds
        message = f"The RayJob has passed the activeDeadlineSeconds of {seconds}"
        return self._fail_when_due(seconds, Reason.DEADLINE, message)

    def _pre_running_deadline(self) -> Move | None:
        seconds = self.job.spec.pre_running_deadline_seconds
        message = f"The RayJob was not Running within the preRunningDeadlineSeconds of {seconds}"
        return self._fail_when_due(seconds, Reason.PRE_RUNNING_DEADLINE, message)

    def _fail_when_due(self, seconds: int | None, reason: Reason, message: str) -> Move | None:
        due = self._due(seconds)
        if due is None or due > self.now:
            return None
        status = self.job.status
        blocker = None if status.job_status else status.message
        return self._fail(reason, f"{message}. {blocker}" if blocker else message)

    def _due(self, seconds: int | None) -> datetime | None:
        start = self.job.status.start_time
        return start + timedelta(seconds=seconds) if start and seconds and seconds > 0 else None

    def _carry_on(self, move: Move) -> Move:
        spec = self.job.spec
        deadlines = (spec.active_deadline_seconds, spec.pre_running_deadline_seconds)
        timers = Move(wake_at=[self._due(seconds) for seconds in deadlines])
        return self._protect() + self._cluster_status() + timers + move

    def _protect(self) -> Move:
        return Move(stages=[finalizer(RAY_JOB, self.job.metadata, cleanup.FINALIZER, wanted=True)])

    def _cluster_status(self) -> Move:
        cluster = self.seen.cluster
        return Move(status={"ray_cluster_status": cluster.status} if cluster else {})

    def _may_reuse_cluster(self) -> bool:
        """Only after Ray's own verdict, which alone proves that the last driver has exited."""
        job, seen = self.job, self.seen
        return (
            annotations.RETRY_ON.read(job.metadata.annotations) == "same-cluster"
            and job.status.ray_job_info.end_time is not None
            and seen.mode != SubmissionMode.SIDECAR
            and not seen.problems
            and seen.cluster is not None
            and seen.cluster.metadata.deletion_timestamp is None
            and conditions.is_true(seen.cluster.status.conditions, "Ready")
        )
