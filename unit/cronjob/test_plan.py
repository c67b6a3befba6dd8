from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from e2e.harness.manifests import ray_job
from raycontroller.api.cronjob import RayCronJob
from raycontroller.api.meta import format_time
from raycontroller.api.settings import Settings
from raycontroller.cronjob.plan import TICK_ANNOTATION, Run, Seen, plan
from raycontroller.kube.objects import Meta
from raycontroller.runtime.plan import Create, Delete, Failure

NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)


def hourly(metadata=None, **spec):
    return RayCronJob.model_validate(
        {
            "metadata": {"name": "cron", "uid": "u", **(metadata or {})},
            "spec": {"schedule": "@hourly", "jobTemplate": ray_job()["spec"]} | spec,
            "status": {"lastScheduleTime": format_time(NOON)},
        }
    )


def run(tick, state):
    name = f"cron-{int(tick.timestamp()) // 60}"
    return Run(Meta(name=name, annotations={TICK_ANNOTATION: format_time(tick)}), state)


def decide(cron, now, *runs, failures=()):
    return plan(cron, Seen(runs=runs, failures=failures), now, Settings())


def created(decided):
    return [step.body["metadata"] for step in decided.stages[0] if isinstance(step, Create)]


def deleted(decided):
    return [step.target for step in decided.stages[0] if isinstance(step, Delete)]


def reason(decided):
    return decided.status.value["conditions"][0]["reason"]


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 100_000), st.integers(0, 3599))
def test_however_many_ticks_were_missed_one_run_makes_up_for_them(hours, seconds):
    tick = NOON + hours * HOUR
    decided = decide(hourly(), tick + timedelta(seconds=seconds))
    assert [job["name"] for job in created(decided)] == [run(tick, None).metadata.name]
    assert decided.status.value["lastScheduleTime"] == format_time(tick)


def test_it_sleeps_until_the_next_tick_in_its_own_zone():
    decided = decide(hourly(schedule="5 14 * * *", timeZone="Europe/Paris"), NOON)
    assert (created(decided), decided.wake_after_seconds) == ([], 300)


def test_labels_reach_the_job_but_not_the_marks_of_deployment_tools():
    labels = {"kueue.x-k8s.io/queue-name": "team", "applyset.kubernetes.io/part-of": "x"}
    [job] = created(decide(hourly({"labels": labels}), NOON + HOUR))
    assert job["labels"] == {"kueue.x-k8s.io/queue-name": "team", "ray.io/cronjob-name": "cron"}


@pytest.mark.parametrize(
    ("policy", "creates", "deletes"), [("Allow", 1, 0), ("Forbid", 0, 0), ("Replace", 0, 1)]
)
def test_the_concurrency_policy_decides_while_a_job_is_active(policy, creates, deletes):
    cron = hourly(concurrencyPolicy=policy)
    decided = decide(cron, NOON + HOUR, run(NOON, "Running"))
    assert (len(created(decided)), len(deleted(decided))) == (creates, deletes)
    assert len(created(decide(cron, NOON + HOUR * 1.5, run(NOON, "Failed")))) == 1


def test_a_job_made_just_before_a_crash_is_recorded_and_not_replaced():
    decided = decide(hourly(concurrencyPolicy="Replace"), NOON + HOUR, run(NOON + HOUR, None))
    assert decided.stages == [[]]
    assert decided.status.value["lastScheduleTime"] == format_time(NOON + HOUR)


def test_a_tick_past_its_starting_deadline_is_skipped():
    cron = hourly(startingDeadlineSeconds=60)
    assert created(decide(cron, NOON + HOUR + timedelta(seconds=60)))
    late = decide(cron, NOON + HOUR + timedelta(seconds=61))
    assert (created(late), reason(late)) == ([], "MissedSchedule")


def test_a_refused_job_is_named_and_its_tick_stays_due():
    [[step]] = decide(hourly(), NOON + HOUR).stages
    decided = decide(hourly(), NOON + HOUR, failures=(Failure(step, Exception("quota")),))
    assert reason(decided) == "FailedToCreateRayJob"
    assert decided.status.value["lastScheduleTime"] == format_time(NOON)


def test_history_is_unlimited_unless_set_and_the_oldest_go_first():
    states = ["Complete", "Failed", "Running", "Complete", "Failed"]
    runs = [run(NOON - (5 - index) * HOUR, state) for index, state in enumerate(states)]
    assert deleted(decide(hourly(), NOON, *runs)) == []
    limited = hourly(successfulJobsHistoryLimit=1, failedJobsHistoryLimit=0)
    assert deleted(decide(limited, NOON, *runs)) == [runs[i].metadata for i in (0, 1, 4)]


@pytest.mark.parametrize(
    ("spec", "state", "left"),
    [
        ({"successfulJobsHistoryLimit": 0}, "Complete", 50),
        ({"concurrencyPolicy": "Replace"}, "Running", 20),
    ],
)
def test_a_job_keeps_its_name_while_an_earlier_creation_could_still_land(spec, state, left):
    born = NOON + HOUR - timedelta(seconds=10)
    young = Run(replace(run(NOON, state).metadata, creation_timestamp=born), state)
    decided = decide(hourly(**spec), NOON + HOUR, young)
    assert (deleted(decided), decided.wake_after_seconds) == ([], left)
    later = NOON + HOUR + timedelta(seconds=left)
    assert deleted(decide(hourly(**spec), later, young)) == [young.metadata]


@pytest.mark.parametrize("spec", [{"suspend": True}, {"concurrencyPolicy": "Forbid"}])
def test_a_tick_whose_record_was_lost_is_recorded_though_no_new_job_starts(spec):
    decided = decide(hourly(**spec), NOON + 2 * HOUR, run(NOON + HOUR, "Running"))
    assert decided.status.value["lastScheduleTime"] == format_time(NOON + HOUR)


@pytest.mark.parametrize("text", ["", "soon", "2026-06-01T13:00:00", "2999-01-01T00:00:00Z"])
def test_an_edited_tick_is_not_recorded(text):
    odd = Run(Meta(name="cron-1", annotations={TICK_ANNOTATION: text}), "Running")
    decided = decide(hourly(suspend=True), NOON + 2 * HOUR, odd)
    assert decided.status.value["lastScheduleTime"] == format_time(NOON)


def test_a_job_outlives_its_history_limit_until_its_tick_is_recorded():
    cron = hourly(successfulJobsHistoryLimit=0)
    assert deleted(decide(cron, NOON + HOUR, run(NOON + HOUR, "Complete"))) == []


def test_a_suspended_schedule_starts_nothing():
    decided = decide(hourly(suspend=True), NOON + HOUR)
    assert created(decided) == []
    assert [event.reason for event in decided.notices] == ["SuspendedRayCronJob"]
