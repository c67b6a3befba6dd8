"""RayCronJob: RayJobs on a schedule. The schedule's syntax is in `api.schedule`."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from raycontroller.api.job import RayJobSpec
from raycontroller.api.meta import OMIT_EMPTY, Conditions, Model, Resource, Schema, Time


class RayCronJobSpec(Model):
    schedule: str
    """When to run: five cron fields, a macro such as `@daily`, or `@every` and a duration."""
    job_template: RayJobSpec
    """The spec of each RayJob."""
    time_zone: Annotated[str, Schema(minLength=1)] | None = None
    """The schedule's time zone, such as `Europe/Paris`. Unset means the operator's."""
    suspend: bool | None = None
    """Start no more jobs until it is unset. Those already started carry on."""
    concurrency_policy: Literal["Allow", "Forbid", "Replace"] | None = None
    """If the last job is still going: start beside it (`Allow`, the default), wait for it
    (`Forbid`), or delete it (`Replace`)."""
    starting_deadline_seconds: Annotated[int, Schema(minimum=0)] | None = None
    """Skip a run that could not start within this long of its time."""
    successful_jobs_history_limit: Annotated[int, Schema(minimum=0)] | None = None
    """How many completed RayJobs to keep. Unset keeps them all."""
    failed_jobs_history_limit: Annotated[int, Schema(minimum=0)] | None = None
    """How many failed RayJobs to keep. Unset keeps them all."""


class JobReference(Model):
    api_version: str | None = None
    """The job's API version."""
    kind: str | None = None
    """The job's kind."""
    name: str | None = None
    """The job's name."""
    namespace: str | None = None
    """The job's namespace."""
    uid: str | None = None
    """The job's UID."""


class RayCronJobStatus(Model):
    last_schedule_time: Time | None = None
    """The scheduled time of the latest run."""
    active: Annotated[list[JobReference], OMIT_EMPTY] = Field(default_factory=list)
    """The RayJobs that have not ended."""
    conditions: Conditions = Field(default_factory=list)
    """Whether jobs are being started, and if not, why."""


class RayCronJob(Resource):
    """Creates a RayJob at each time of a schedule."""

    plural: ClassVar[str] = "raycronjobs"

    kind: str = "RayCronJob"
    spec: RayCronJobSpec = Field(
        default_factory=lambda: RayCronJobSpec(schedule="", job_template=RayJobSpec())
    )
    """What to run, and when."""
    status: RayCronJobStatus = Field(default_factory=RayCronJobStatus)
    """What has been started."""
