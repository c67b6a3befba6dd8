"""Credential plugins, as real processes."""

import asyncio
import json
import os

import pytest
import uvloop

from e2e.local.control_plane import write_kubeconfig
from raycontroller.kube import credentials
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.errors import BadCredentials

API = "client.authentication.k8s.io/v1"
ANSWER = json.dumps({"apiVersion": API, "kind": "ExecCredential", "status": {"token": "sesame"}})

pytestmark = pytest.mark.parametrize("run", [asyncio.run, uvloop.run], ids=["asyncio", "uvloop"])


def exec_plugin(script):
    return {"exec": {"apiVersion": API, "command": "sh", "args": ["-c", script]}}


def gcp_plugin(script):
    config = {"cmd-path": "sh", "cmd-args": f"-c '{script}'"}
    return {"auth-provider": {"name": "gcp", "config": config}}


@pytest.fixture
def credentials_of(tmp_path):
    def write(user):
        file = write_kubeconfig(tmp_path / "kubeconfig", {"server": "http://127.0.0.1"}, user)
        return Credentials(str(file))

    return write


@pytest.mark.parametrize(
    ("plugin", "at_terminal", "ending"),
    [
        (exec_plugin, False, "sleep 600 & wait"),
        (exec_plugin, True, "exec sleep 600"),
        (gcp_plugin, False, "sleep 600 & wait"),
    ],
)
def test_a_plugin_that_is_given_up_leaves_no_process(
    run, credentials_of, tmp_path, monkeypatch, plugin, at_terminal, ending
):
    monkeypatch.setattr(os, "isatty", lambda descriptor: at_terminal)
    os.mkfifo(pipe := tmp_path / "pipe")
    user = plugin(f"exec 3>{pipe}; {ending}")

    async def give_up():
        loading = asyncio.create_task(credentials_of(user).current())
        with await asyncio.to_thread(pipe.open, "rb", 0) as held:
            loading.cancel()
            await asyncio.wait([loading])
            os.set_blocking(held.fileno(), False)
            while held.read() is None:  # noqa: ASYNC110 (it ends when its last writer has died)
                await asyncio.sleep(0.01)
        return loading.cancelled()

    assert run(asyncio.wait_for(give_up(), 30))


def test_a_plugin_that_hangs_is_given_up(run, credentials_of, monkeypatch):
    monkeypatch.setattr(credentials, "LOAD_SECONDS", 0.2)
    with pytest.raises(BadCredentials, match="plugin gave no answer"):
        run(credentials_of(exec_plugin("exec sleep 600")).current())


def test_a_plugin_may_say_more_than_a_pipe_holds(run, credentials_of):
    user = exec_plugin(f"head -c 1000000 /dev/zero >&2; echo '{ANSWER}'")
    assert run(credentials_of(user).current()).headers == {"Authorization": "Bearer sesame"}


def test_a_plugin_that_fails_is_quoted(run, credentials_of):
    with pytest.raises(BadCredentials, match=r"returned 3\. log in first"):
        run(credentials_of(exec_plugin("echo log in first >&2; exit 3")).current())


def test_a_hurried_caller_never_waits_for_a_renewal(run, credentials_of, monkeypatch):
    monkeypatch.setattr(credentials, "PLUGIN_SECONDS", 0)
    monkeypatch.setattr(credentials, "RETRY_SECONDS", 0)

    async def renewals():
        stale = credentials_of(exec_plugin(f"echo '{ANSWER}'"))
        first = await stale.current()
        return [await stale.current(hurried=hurried) is not first for hurried in (True, False)]

    assert run(renewals()) == [False, True]
