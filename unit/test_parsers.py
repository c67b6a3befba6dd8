"""Whatever a parser is given, it gives a value or its own error.

Cron, quantities, YAML, Serve configs, selectors and entrypoints are fuzzed with their other tests.
"""

import asyncio
import json
from contextlib import suppress
from datetime import timedelta
from types import SimpleNamespace

import click
import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic.alias_generators import to_camel

from raycontroller.api import annotations, duration, schedule
from raycontroller.api.version import ray_version
from raycontroller.cli import config, environment, operator, process
from raycontroller.cli.main import main
from raycontroller.dashboard.exchange import Reply
from raycontroller.dashboard.jobs import GetJob, GetSession, JobInfo
from raycontroller.dashboard.serve import GetApplications
from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.decoding import KEPT_LEVELS, decoder
from raycontroller.kube.errors import BadCredentials, KubeError, error_from
from raycontroller.kube.resources import POD
from raycontroller.runtime.reconciler import RemoteError
from unit.sim.oddities import INTEGERS, TEXTS

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def joined(pieces):
    return st.lists(st.sampled_from(pieces), max_size=8).map("".join)


texts = st.sampled_from(TEXTS) | joined([*"019.+-:,=/[] hmsµ²\0", "ms", "true", "UTC", "AllBeta"])
values = st.recursive(
    st.sampled_from([None, True, 1.5, 1e308, *INTEGERS]) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def put(value, path, new):
    if not path:
        return new
    copy = value.copy()
    copy[path[0]] = put(value[path[0]], path[1:], new)
    return copy


def damaged(sound):
    """Its JSON, with any one value replaced, or with stray bytes anywhere."""
    text = json.dumps(sound).encode()
    odd = st.builds(put, st.just(sound), st.sampled_from(list(places(sound))), values)
    cuts = st.tuples(st.integers(0, len(text)), st.binary(max_size=3))
    garbled = cuts.map(lambda cut: text[: cut[0]] + cut[1] + text[cut[0] + 1 :])
    return odd.map(lambda value: json.dumps(value).encode()) | garbled


@settings(seeded, max_examples=300)
@given(texts)
def test_durations_zones_versions_options_and_variables(text):
    with suppress(duration.DurationError):
        assert isinstance(duration.parse_or_seconds(text), timedelta)
    with suppress(schedule.ScheduleError, schedule.TimeZoneError):
        assert schedule.parse(f"@every {text}")
    with suppress(schedule.TimeZoneError):
        assert schedule.zone(text)
    assert len(ray_version(text) or range(3)) == 3
    for option in annotations.OPTIONS.values():
        assert option.read({option.key: text}) == option.default or option.parse(text) is not None
    fields, warnings = environment.read(dict.fromkeys(environment.VARIABLES, text))
    assert len(fields) + len(warnings) == (len(environment.VARIABLES) if text else 0)


FLAGS = [name for each in operator.command.params for name in each.opts if name != "--config"]


@settings(seeded, max_examples=200)
@given(flag=st.sampled_from(FLAGS), text=texts)
def test_flags(monkeypatch, flag, text):
    started = []
    monkeypatch.setattr(process, "run", started.append)
    result = CliRunner().invoke(main, [f"{flag}={text}"], catch_exceptions=False)
    assert started or (result.exit_code and len(result.output.splitlines()) == 1)


@settings(seeded, max_examples=200)
@given(key=st.sampled_from(list(config.Options.model_fields)), value=values)
def test_the_configuration_file(tmp_path, key, value):
    (file := tmp_path / "file").write_text(json.dumps(config.FILE_TYPE | {to_camel(key): value}))
    try:
        config.load({}, str(file), {})
    except click.ClickException as error:
        complaint = error.message
    else:
        return
    assert complaint.startswith(str(file))
    assert "\n" not in complaint


KUBECONFIG = {
    "clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1"}}],
    "users": [{"name": "u", "user": {"token": "sesame"}}],
    "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u", "namespace": "n"}}],
    "current-context": "x",
}


@seeded
@given(content=damaged(KUBECONFIG))
def test_a_kubeconfig(tmp_path, monkeypatch, content):
    monkeypatch.setattr(Credentials, "_tls_for", lambda *_: None)  # Most of the time would go here.
    (file := tmp_path / "file").write_bytes(content)
    try:
        access = asyncio.run(Credentials(str(file)).current())
    except BadCredentials as error:
        complaint = str(error)
    else:
        assert isinstance(access.namespace, str)
        return
    assert "\n" not in complaint
    assert "sesame" not in complaint


@seeded
@given(
    joined(
        [
            *("---", "\n", "\r", "...", "%YAML 1.1", "\ufeff", "\t", '"\\ud800"', '"', *"{}[],-# "),
            *("kind: RayJob\n", "kind: List\n", "items: ", "apiVersion: ray.io/v1\n", "spec: "),
            *('{"kind": "RayJob"}', "metadata: ", "NaN", "9" * 5000),
        ]
    )
)
def test_a_file_of_manifests(text):
    result = CliRunner().invoke(main, ["check", "-o", "json", "-"], text, catch_exceptions=False)
    assert result.exit_code == bool(json.loads(result.output)["errors"])


def watched(stream, cuts):
    """The events in a watch that arrives cut at those places, and then the error if any."""

    async def chunks(request):
        for start, end in zip([0, *cuts], [*cuts, None], strict=True):
            yield stream[start:end]

    async def watch():
        heard = []
        try:
            async for event in Client(SimpleNamespace(stream=chunks)).watch(POD, "", None, "1", 1):
                heard.append(bytes(event.object))
        except KubeError as error:
            heard.append(type(error))
        return heard

    return asyncio.run(watch())


STATUS = {"message": "no", "code": 410, "reason": "x", "details": {"causes": [{"reason": "y"}]}}


@seeded
@given(
    damaged({"type": "ADDED", "object": {}}) | damaged({"type": "ERROR", "object": STATUS}),
    st.lists(st.integers(0, 200), max_size=4).map(sorted),
)
def test_a_watch_however_it_is_cut(line, cuts):
    stream = '{"type": "ADDED", "object": "é"}\n'.encode() + line + b'\n{"type": "ADD'
    assert watched(stream, cuts) == watched(stream, [])
    assert watched(stream, cuts)[0] == '"é"'.encode()


@seeded
@given(damaged(STATUS))
def test_a_refusal(body):
    assert isinstance(error_from(500, body), KubeError)


@settings(seeded, max_examples=20)
@given(values, joined([*'[]{}"\\a']))
def test_what_stands_beside_a_value_too_deep_to_decode_is_kept(value, text):
    deep = "[" * 200_000 + json.dumps(text) + "]" * 200_000
    first, cut, last = decoder(list)(f"[{json.dumps(text)}, {deep}, {json.dumps(value)}]".encode())
    assert (first, last) == (text, value)
    assert json.dumps(cut).count("[") < KEPT_LEVELS


DEPLOYMENT = {"status": "HEALTHY", "message": "", "target_num_replicas": 1, "replicas": [{}]}
APPLICATION = {"status": "RUNNING", "deployed_app_config": {}, "deployments": {"d": DEPLOYMENT}}
REPLIES = [
    (GetJob(None, "id"), {"status": "FAILED", "message": "", "start_time": 1, "end_time": 2}),
    (GetSession(None), {"session_name": "session"}),
    (GetApplications(None), {"applications": {"a": APPLICATION}, "target_capacity": 1}),
]


@pytest.mark.parametrize(("query", "sound"), REPLIES)
@seeded
@given(data=st.data())
def test_rays_replies(query, sound, data):
    with suppress(RemoteError):
        answer = query.read(Reply(200, data.draw(damaged(sound))))
        assert type(answer) is type(query.read(Reply(200, json.dumps(sound).encode())))
        if isinstance(answer, JobInfo):
            assert (bool(answer.started), bool(answer.ended)) == (
                bool(answer.start_time),
                bool(answer.end_time),
            )
