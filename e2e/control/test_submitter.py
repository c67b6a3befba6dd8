"""The submitter as a process, against a stand-in for Ray. It needs no cluster."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from e2e.harness.jobs import jobs_api
from e2e.local.processes import POLL_SECONDS
from raycontroller.job import submit

PERMIT = "/api/packages/gcs/permit.zip"
POST = ("POST", "/api/jobs/")


@pytest.fixture
def ray():
    with jobs_api() as api:
        yield api


@pytest.fixture
def start(ray):
    def run(role="submitter", **env):
        orders = {
            "role": role,
            "address": f"127.0.0.1:{ray.server_port}",
            "permit": PERMIT,
            "request": {"entrypoint": "true", "submission_id": "an id"},
            "lastWords": "Ended: ",
            **dict.fromkeys(("variables", "declared", "envFrom"), ()),
        }
        command = [sys.executable, "-I", "-S", submit.__file__, json.dumps(orders)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        process = stack.enter_context(subprocess.Popen(command, env=env, **pipes))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield run


def until(condition):
    while not condition():
        time.sleep(POLL_SECONDS)


def test_it_submits_only_with_a_permit_and_prints_each_line_once(ray, start):
    ray.token, ray.log = "secret", "żółć\n"
    process = start(RAY_AUTH_TOKEN="secret")
    until(lambda: ray.requests.count(("GET", PERMIT)) > 2)
    assert not ray.jobs
    ray.packages.add(PERMIT)
    assert process.stdout.readline() == "Job 'an id' submitted successfully\n"
    assert process.stdout.readline() == "żółć\n"
    ray.log += "after the stream broke\n"
    assert process.stdout.readline() == "after the stream broke\n"
    ray.log += "the end"
    ray.end("an id", "FAILED")
    assert process.stdout.read().splitlines()[:2] == ["the end", "Job 'an id' failed"]
    assert process.wait() == 0
    assert ray.requests.count(POST) == 1


@pytest.mark.parametrize(
    ("log", "shown"), [("", ""), ("one\ntwo", "one\ntwo\n"), ("one\ntwo\n", "one\ntwo\n")]
)
def test_the_verdict_follows_the_log_on_the_same_stream_and_on_its_own_line(ray, start, log, shown):
    ray.jobs["an id"], ray.log = {"status": "SUCCEEDED"}, log
    assert start().communicate() == (f"{shown}Job 'an id' succeeded\n", "")


def test_a_second_copy_reattaches_and_leaves_a_head_that_forgot_alone(ray, start):
    ray.jobs["an id"], ray.log = {"status": "RUNNING"}, "from the top\n"
    process = start()
    assert process.stdout.readline() == "from the top\n"
    ray.jobs.clear()
    assert process.wait() == 1
    assert POST not in ray.requests


def test_a_guard_ends_with_the_permit_and_submits_nothing(ray, start):
    ray.packages.add(PERMIT)
    assert start("guard").wait() == 0
    assert not ray.jobs


def test_a_refusal_and_a_wrong_token_are_its_last_words(ray, start):
    ray.packages.add(PERMIT)
    ray.refusal, ray.token = (400, "pip must be a list"), "secret"
    assert "pip must be a list" in start(RAY_AUTH_TOKEN="secret").communicate()[0]
    assert "refused the submitter's token" in start(RAY_AUTH_TOKEN="wrong").communicate()[0]
