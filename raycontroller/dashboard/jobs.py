"""Ray's Jobs API, and the permit that lets a submitter use it.

A permit is a tiny package in Ray's control store. It is therefore forgotten together with the jobs
themselves, and kept when they are. Ray drops it ten minutes after the last look at it.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import quote

import msgspec

from raycontroller.api.job import JobStatus
from raycontroller.dashboard.exchange import Ask, RayCall, RayQuery, Reply
from raycontroller.kube.objects import Json

SUBMIT_SECONDS = 20.0
"""Ray itself spends up to 10 s looking for the head's agent."""

type _Milliseconds = Annotated[int, msgspec.Meta(ge=0, le=2**45)]


class JobInfo(msgspec.Struct, frozen=True):
    status: JobStatus
    message: str | None = None
    start_time: _Milliseconds | None = None
    end_time: _Milliseconds | None = None

    @property
    def started(self) -> datetime | None:
        return _time(self.start_time)

    @property
    def ended(self) -> datetime | None:
        return _time(self.end_time)


class _Version(msgspec.Struct):
    session_name: Annotated[str, msgspec.Meta(max_length=200)] | None = None


@dataclass(frozen=True, slots=True)
class GetJob(RayQuery[JobInfo | None]):
    """None if Ray does not know the job."""

    job_id: str
    submitter_ended: bool = False
    """Not sent. It makes this a new question, whose answer cannot be older than that ending."""

    def ask(self) -> Ask:
        return Ask("GET", _job_path(self.job_id))

    def read(self, reply: Reply) -> JobInfo | None:
        return None if reply.status == 404 else reply.decode(JobInfo)


@dataclass(frozen=True, slots=True)
class GetSession(RayQuery[str]):
    """The name of the control store's contents. Empty if this Ray is too old to say."""

    def ask(self) -> Ask:
        return Ask("GET", "/api/version")

    def read(self, reply: Reply) -> str:
        return "" if reply.status == 404 else reply.decode(_Version).session_name or ""


@dataclass(frozen=True, slots=True)
class HasPermit(RayQuery[bool]):
    attempt: str

    def ask(self) -> Ask:
        return Ask("GET", permit_path(self.attempt))

    def read(self, reply: Reply) -> bool:
        if reply.status != 404:
            reply.require_success()
        return reply.status == 200


@dataclass(frozen=True, slots=True)
class Start(RayCall):
    """Leads to a run, so it goes only to the session that the attempt is bound to."""

    session: str

    def requires(self) -> tuple[RayQuery[Any], object] | None:
        return GetSession(self.endpoint), self.session


@dataclass(frozen=True, slots=True)
class GrantPermit(Start):
    attempt: str

    def ask(self) -> Ask:
        return Ask("PUT", permit_path(self.attempt), json={"attempt": self.attempt})


@dataclass(frozen=True, slots=True)
class SubmitJob(Start):
    """Safe to repeat: Ray refuses an id that it knows."""

    request: Json = field(repr=False)

    def ask(self) -> Ask:
        return Ask("POST", "/api/jobs/", json=self.request, seconds=SUBMIT_SECONDS)

    def read(self, reply: Reply) -> None:
        if b"Please use a different submission_id" not in reply.body:
            reply.require_success()


@dataclass(frozen=True, slots=True)
class StopJob(RayCall):
    """Ray stops the job some time after it answers, and not at all if it has yet to start."""

    job_id: str

    def ask(self) -> Ask:
        return Ask("POST", f"{_job_path(self.job_id)}/stop")

    def read(self, reply: Reply) -> None:
        if reply.status != 404:
            reply.require_success()


def permit_path(attempt: str) -> str:
    return f"/api/packages/gcs/raycontroller-permit-{attempt}.zip"


def _job_path(job_id: str) -> str:
    return f"/api/jobs/{quote(job_id, safe='')}"


def _time(milliseconds: int | None) -> datetime | None:
    return datetime.fromtimestamp(milliseconds // 1000, UTC) if milliseconds else None
