"""What the user can mend ends the operator with one line, and no traceback."""

import os
import signal
import socket

import pytest
import urllib3

from e2e.harness.accounts import kubeconfig_with, may, token_of
from e2e.local.control_plane import control_plane
from e2e.local.processes import free_port
from manifests.permissions import role

WRITE = ("create", "patch", "delete", "deletecollection")


@pytest.fixture
def complaint(new_operator):
    def run(*flags):
        operator = new_operator()
        operator.start(*flags, wait=False)
        assert operator.wait_for_exit() == 1
        [line] = [line for line in operator.log().splitlines() if '"level": "info"' not in line]
        return line

    return run


def test_a_missing_or_garbled_kubeconfig_is_named(complaint, tmp_path):
    file = tmp_path / "config"
    assert f"cannot use kubeconfig {file}: no such file" in complaint(f"--kubeconfig={file}")
    file.write_text("users: [")
    assert f"cannot use kubeconfig {file}" in complaint(f"--kubeconfig={file}")


def test_an_unreachable_server_is_named(complaint, kube, tmp_path):
    server = f"https://127.0.0.1:{free_port()}"
    file = kubeconfig_with(kube, tmp_path / "config", server=server)
    assert f"cannot reach {server}" in complaint(f"--kubeconfig={file}")


def test_a_rejected_token_is_reported_and_not_quoted(complaint, kube, tmp_path):
    file = kubeconfig_with(kube, tmp_path / "config", token="expired-token")
    line = complaint(f"--kubeconfig={file}")
    assert "rejected our credentials" in line
    assert "expired-token" not in line


def allowed_to(kube, tmp_path, *verbs):
    """The flag for an account that may do just that, to anything in the test's namespace."""
    kube.create(role("Role", "some", [{"apiGroups": ["*"], "resources": ["*"], "verbs": verbs}]))
    account = f"--serviceaccount={kube.namespace}:default"
    kube.kubectl("create", "rolebinding", "some", "--role=some", account)
    kube.wait(lambda: may(kube, "default", verbs[0], "pods", where=kube.namespace))
    file = kubeconfig_with(kube, tmp_path / "config", token=token_of(kube, "default"))
    return f"--kubeconfig={file}"


def test_a_missing_right_to_read_is_named(complaint, kube, tmp_path):
    line = complaint(allowed_to(kube, tmp_path, *WRITE))
    assert "not allowed to list and watch ray" in line
    assert f"in namespace {kube.namespace}" in line


def test_a_right_to_list_but_not_to_watch_is_named(complaint, kube, tmp_path):
    assert "cannot watch resource" in complaint(allowed_to(kube, tmp_path, "list", *WRITE))


def test_missing_rights_to_write_are_named_but_a_dry_run_needs_none(
    complaint, new_operator, kube, tmp_path
):
    account = allowed_to(kube, tmp_path, "get", "list", "watch", "create", "patch")
    assert (
        "not allowed to delete pods, deletecollection pods, delete jobs.batch, "
        f"delete rayclusters.ray.io in namespace {kube.namespace}; grant that"
    ) in complaint(account)

    operator = new_operator()
    operator.start(account, "--dry-run")
    assert operator.stop() == 0


def test_missing_crds_come_with_the_command_that_installs_them(complaint):
    with control_plane(crds=None) as plane:
        line = complaint(f"--kubeconfig={plane.cluster.kubeconfig}")
    assert "`raycontroller crds | kubectl apply -f -`" in line


def test_a_port_in_use_comes_with_the_flag_that_moves_it(complaint):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        line = complaint(f"--metrics-addr={address}")
    assert f"cannot listen on {address}: Address already in use" in line
    assert "--metrics-addr" in line


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_cleanly(operator, number):
    assert urllib3.request("GET", f"http://{operator.probe_address}/healthz").status == 200
    os.kill(operator.pid, number)
    assert operator.wait_for_exit() == 0
    assert "Traceback" not in operator.log()
