import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raycontroller.dashboard.exchange import Rejected, Reply
from raycontroller.dashboard.serve import (
    Application,
    ConfigRefused,
    GetApplications,
    PutApplications,
    Report,
)
from raycontroller.service.config import InvalidConfig, ServeConfig, parse, unpack

JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
APP = {"name": "app", "import_path": "m:app"}


def echoing(*configs, config_id=None):
    applications = (Application(c.get("name", "default"), "RUNNING", config=c) for c in configs)
    return Report(tuple(applications), config_id)


@given(JSON)
def test_a_config_comes_back_from_its_annotation_unchanged(args):
    config = ServeConfig.of({"applications": [APP | {"args": args}]})
    assert (unpack(config.packed), unpack(config.packed).body) == (config, config.body)


@given(st.text())
def test_any_text_gives_a_config_or_a_message_and_any_annotation_a_config_or_none(text):
    assert isinstance(parse(text), ServeConfig | InvalidConfig)
    assert unpack(text) is None


@pytest.mark.parametrize(
    "text",
    ["- a", "applications: {}", "applications: [1]", "{applications: [], target_capacity: '5'}"],
)
def test_what_could_not_be_compared_with_serves_answer_is_refused(text):
    assert parse(text).message.startswith("spec.serveConfigV2: ")


def test_an_id_of_ours_decides_whatever_else_is_said():
    config, other = (ServeConfig.of({"applications": [APP], "x": n}) for n in (1, 2))
    report = echoing(APP, config_id=other.request(None)["config_id"])
    assert other.is_in(report, accepted=False)
    assert not config.is_in(report, accepted=True)


def test_a_users_own_id_is_sent_as_it_is():
    assert parse("{applications: [], config_id: mine}").request(50) == {
        "applications": [],
        "config_id": "mine",
        "target_capacity": 50,
    }


def test_without_an_id_the_echo_must_match_both_ways():
    logging = {"logging_config": {"log_level": "DEBUG"}}
    config = ServeConfig.of({"applications": [{"import_path": "m:app"}]} | logging)
    echo = {"import_path": "m:app"} | logging
    assert config.is_in(echoing(echo), accepted=False)
    for other in (echoing(), echoing(echo | {"args": {"a": 1}}), echoing(echo, APP)):
        assert not config.is_in(other, accepted=False)
    assert not config.is_in(echoing(), accepted=True)


def test_a_report_is_the_same_whatever_churns_in_serves_answer():
    def report(replica):
        deployment = {"status": "HEALTHY", "target_num_replicas": 0, "replicas": [replica]}
        application = {"status": "RUNNING", "deployments": {"d": deployment}, "at": replica}
        body = msgspec.json.encode({"applications": {"": application}})
        return GetApplications(None).read(Reply(200, body))

    assert report({"pid": 1}) == report({"pid": 2})
    assert (report({}).applications[0].name, report({}).shedding) == ("default", True)


@pytest.mark.parametrize(
    ("status", "body", "final"),
    [(400, b"1 validation error", True), (400, b"ray::ServeController", False), (500, b"", False)],
)
def test_only_a_judgement_of_the_config_is_final(status, body, final):
    with pytest.raises(Rejected) as raised:
        PutApplications(None, {}, why="").read(Reply(status, body))
    assert isinstance(raised.value, ConfigRefused) == final
