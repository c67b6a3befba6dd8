from datetime import UTC, datetime, timedelta, timezone

import pytest

from raycontroller.api import conditions
from raycontroller.api.cluster import RayCluster, RayClusterStatus
from raycontroller.api.job import RayJob, RayJobStatus
from raycontroller.api.kinds import KINDS
from raycontroller.api.meta import ObjectMeta
from raycontroller.api.pods import env_of, ray_container
from raycontroller.api.service import RayService
from raycontroller.api.validation import validate
from unit.api.examples import GROUP, HEAD, HEAD_POD, HEAD_RAY, manifest, resource

NOW = datetime(2027, 1, 2, 3, 4, 5, tzinfo=UTC)
LATER = NOW + timedelta(minutes=1)
GROUP_DEFAULTS = {"minReplicas": 0, "maxReplicas": 2**31 - 1, "numOfHosts": 1, "priority": 0}


def test_a_stored_spec_is_dumped_as_it_was_read():
    stored = manifest(
        "RayCluster",
        {f"{GROUP}.{name}": value for name, value in GROUP_DEFAULTS.items()}
        | {
            "suspend": False,
            "authOptions": {},
            "fieldOfANewerCrd": [1],
            f"{HEAD}.rayStartParams": {},
            f"{HEAD_POD}.fieldOfANewerKubernetes": {"a": 1.5},
        },
    )
    assert RayCluster.model_validate(stored).dump() == stored


def test_a_dump_has_the_defaults_that_the_api_server_would_add():
    assert (
        GROUP_DEFAULTS.items() <= resource("RayCluster").spec.worker_group_specs[0].dump().items()
    )
    assert RayJobStatus().dump() == {"succeeded": 0, "failed": 0}


def test_changing_a_dump_leaves_the_model_alone():
    cluster = resource("RayCluster")
    ray_container(cluster.dump()["spec"][HEAD]["template"]).clear()
    assert cluster == resource("RayCluster")


def test_python_names_and_json_names_give_the_same_model():
    by_json = RayJobStatus.model_validate({"dashboardURL": "a:1", "jobId": "j"})
    assert by_json == RayJobStatus(dashboard_url="a:1", job_id="j")


def test_times_are_dumped_in_utc_to_the_second():
    local = NOW.replace(microsecond=999).astimezone(timezone(timedelta(hours=2)))
    assert RayJobStatus(start_time=local).dump()["startTime"] == "2027-01-02T03:04:05Z"


def test_an_empty_collection_in_a_status_is_the_same_as_none():
    assert RayClusterStatus(conditions=[], endpoints={}).dump() == {}


def test_nulls_in_a_template_read_as_absent():
    written = manifest("RayCluster")
    ray_container(written["spec"][HEAD]["template"])["env"] = None
    cluster = RayCluster.model_validate(written)
    assert env_of(ray_container(cluster.spec.head_group_spec.template)) == {}


def test_json_nested_beyond_the_stack_can_still_be_parsed_and_dumped():
    written, nested = manifest("RayCluster"), []
    for _ in range(5000):
        nested = [nested]
    written["spec"][HEAD]["template"]["junk"] = nested
    assert "junk" in RayCluster.model_validate(written).dump()["spec"][HEAD]["template"]


def test_managed_fields_are_not_kept():
    assert ObjectMeta.model_validate({"name": "a", "managedFields": [{}]}).dump() == {"name": "a"}


@pytest.mark.parametrize("kind", KINDS)
def test_an_object_without_a_spec_parses_and_is_invalid(kind):
    problems = validate(KINDS[kind].model_validate({"metadata": {"name": "a"}}))
    assert {problem.path[0] for problem in problems} == {"spec"}


def test_what_only_validation_refuses_still_parses():
    assert RayJob.model_validate({"spec": {"submissionMode": "x"}}).spec.submission_mode == "x"
    assert validate(RayService.model_validate({"metadata": {"name": "a"}, "spec": {}}))


@pytest.mark.parametrize(
    ("fields", "pods"),
    [
        ({"replicas": 9, "maxReplicas": 3}, 3),
        ({"replicas": -1, "minReplicas": 2, "numOfHosts": 4}, 8),
        ({"minReplicas": 2, "suspend": True}, 0),
    ],
)
def test_desired_pods_are_clamped_replicas_times_hosts(fields, pods):
    cluster = resource("RayCluster", {f"{GROUP}.{name}": value for name, value in fields.items()})
    assert cluster.spec.worker_group_specs[0].desired_pods == pods


def test_a_variable_from_elsewhere_has_no_value():
    entries = [{"name": "A", "valueFrom": {}}, {"name": "B"}, {"name": "C", "value": "c"}]
    head = resource("RayCluster", {f"{HEAD_RAY}.env": entries}).spec.head_group_spec
    assert env_of(ray_container(head.template)) == {"A": None, "B": "", "C": "c"}


def test_a_condition_keeps_its_time_and_place_until_its_status_flips():
    first = conditions.set_condition([], "Ready", False, "Waiting", now=NOW)
    first = conditions.set_condition(first, "Other", True, "Yes", now=NOW)
    reworded = conditions.set_condition(first, "Ready", False, "Pulling", "m", now=LATER)
    flipped = conditions.set_condition(reworded, "Ready", True, "Up", now=LATER)

    assert [(c.reason, c.last_transition_time) for c in reworded] == [
        ("Pulling", NOW),
        ("Yes", NOW),
    ]
    assert conditions.find(flipped, "Ready").last_transition_time == LATER
    assert conditions.is_true(flipped, "Ready")
    assert not conditions.is_true(first, "Ready")
    assert conditions.remove_condition(flipped, "Ready") == first[1:]


def test_a_long_message_keeps_its_start_and_its_end():
    text = "subject" + "x" * 100_000 + "cause"
    [condition] = conditions.set_condition([], "Ready", False, "Failed", text, now=NOW)
    assert len(condition.message) == conditions.MAX_MESSAGE_LENGTH
    assert condition.message.startswith("subject")
    assert condition.message.endswith("cause")


@pytest.mark.parametrize(
    "time",
    [
        *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00"),
        *("9999-12-31T23:59:59Z", "9999-12-31T23:59:59-12:00"),
    ],
)
def test_a_time_at_either_end_of_the_calendar_can_be_moved_and_written(time):
    status = RayJobStatus.model_validate({"startTime": time})
    longest_delay = timedelta(seconds=2**31)
    assert status.start_time - longest_delay < status.start_time + longest_delay
    assert (status.start_time < NOW) == time.startswith("0001")
    assert RayJobStatus.model_validate(status.dump()).start_time == status.start_time
