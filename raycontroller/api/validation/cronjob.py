"""Rules for a RayCronJob."""

from raycontroller.api import limits, schedule
from raycontroller.api.cronjob import RayCronJob, RayCronJobSpec
from raycontroller.api.validation import names, shapes
from raycontroller.api.validation.job import job_spec
from raycontroller.api.validation.problem import Problem, Problems, at_least


def validate_cronjob(cronjob: RayCronJob) -> list[Problem]:
    spec = cronjob.spec
    return [
        *names.metadata(cronjob.metadata, limits.MAX_CRONJOB_NAME),
        *shapes.embedded(spec, ("spec",)),
        *_timing(spec),
        *at_least(("spec", "startingDeadlineSeconds"), spec.starting_deadline_seconds, 0),
        *at_least(("spec", "successfulJobsHistoryLimit"), spec.successful_jobs_history_limit, 0),
        *at_least(("spec", "failedJobsHistoryLimit"), spec.failed_jobs_history_limit, 0),
        *job_spec(spec.job_template, ("spec", "jobTemplate"), cronjob.metadata.annotations),
    ]


def _timing(spec: RayCronJobSpec) -> Problems:
    try:
        schedule.parse(spec.schedule)
    except schedule.ScheduleError as error:
        mend = 'write minute, hour, day, month and weekday, as in "30 2 * * 1-5"'
        yield Problem(("spec", "schedule"), str(error), mend)
    try:
        schedule.zone(spec.time_zone)
    except schedule.TimeZoneError as error:
        yield Problem(("spec", "timeZone"), str(error), "use an IANA name, such as Europe/Paris")
