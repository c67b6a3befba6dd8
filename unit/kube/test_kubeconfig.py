"""Which cluster a kubeconfig means."""

import json
import os

import pytest

from e2e.local.control_plane import write_kubeconfig
from raycontroller.kube import credentials
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.errors import BadCredentials


def write(file, current):
    names = ("staging", "production")
    config = {
        "clusters": [{"name": n, "cluster": {"server": f"http://127.0.0.1/{n}"}} for n in names],
        "contexts": [{"name": n, "context": {"cluster": n}} for n in names],
        "current-context": current,
    }
    file.write_text("" if current is None else json.dumps(config))
    return str(file)


@pytest.mark.parametrize(
    "contexts", [("staging", "production"), ("staging", ""), ("", "staging"), (None, "staging")]
)
async def test_of_several_files_the_first_to_name_a_context_wins(tmp_path, contexts):
    files = [write(tmp_path / str(n), context) for n, context in enumerate(contexts)]
    assert (await Credentials(os.pathsep.join(files)).current()).server.endswith("/staging")


async def test_switching_kubectls_context_does_not_move_a_running_operator(tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "RETRY_SECONDS", 0)
    ours = Credentials(write(tmp_path / "config", "staging"))
    first = await ours.current()
    write(tmp_path / "config", "production")
    second = await ours.replace(first)
    assert second is not first
    assert second.server == first.server


@pytest.mark.parametrize(("current", "cause"), [(None, "it is empty"), ("", "with --context")])
async def test_a_file_that_names_no_cluster_says_so(tmp_path, current, cause):
    with pytest.raises(BadCredentials, match=cause):
        await Credentials(write(tmp_path / "config", current)).current()


async def test_a_quoted_false_does_not_turn_verification_off(tmp_path):
    cluster = {"server": "https://127.0.0.1", "insecure-skip-tls-verify": "false"}
    with pytest.raises(BadCredentials, match="without quotes"):
        await Credentials(str(write_kubeconfig(tmp_path / "config", cluster, {}))).current()
