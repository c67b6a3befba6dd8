import json
from dataclasses import dataclass

import pytest

from raycontroller.kube.errors import Invalid
from raycontroller.kube.resources import SECRET
from raycontroller.runtime.plan import Call, Create
from raycontroller.runtime.secrecy import MASK, conceal


def concealed(text, spec, step=None):
    error = Invalid(text)
    conceal(error, spec, step)
    return str(error)


@pytest.mark.parametrize(
    "spec",
    [
        {"redisPassword": {"value": "sesame"}},
        {"env": [{"name": "RAY_AUTH_TOKEN", "value": "sesame"}]},
        {"rayStartParams": {"redis-password": "sesame"}},
        {"args": ["ray start --redis-password='sesame' --block"]},
        {"redisAddress": "rediss://:sesame@redis:6379"},
        {"runtimeEnvYAML": "env_vars:\n  HF_TOKEN: sesame\n"},
    ],
)
def test_a_secret_is_concealed_wherever_a_spec_holds_it(spec):
    assert concealed('Invalid value: "sesame"', spec) == f'Invalid value: "{MASK}"'


def test_a_secret_is_concealed_when_it_is_quoted_with_escapes():
    spec = {"redisPassword": {"value": 'open "sesame"\\'}}
    assert "sesame" not in concealed(json.dumps(spec), spec)


def test_the_data_of_a_secret_is_concealed_encoded_or_not():
    step = Create(SECRET, {"data": {"key": "c2VzYW1l"}}, why="")
    assert concealed("c2VzYW1l is sesame", {}, step) == f"{MASK} is {MASK}"


def test_what_a_call_carried_is_concealed_though_the_spec_no_longer_holds_it():
    @dataclass(frozen=True)
    class Deploy(Call):
        config: dict

    step = Deploy({"env_vars": {"HF_TOKEN": "sesame"}}, why="")
    assert concealed("bad: sesame", {}, step) == f"bad: {MASK}"


def test_the_rest_of_the_message_stays_readable():
    spec = {
        "redisPassword": {"value": "a"},
        "authOptions": {"mode": "token", "secretName": "mine"},
        "env": [{"name": "REDIS_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "redis"}}}],
        "args": ["--redis-password=$REDIS_PASSWORD"],
    }
    text = "Secret mine has no token, and redis has no REDIS_PASSWORD"
    assert concealed(text, spec) == text
