"""The examples of `docs/python.md`, run as they are printed there."""

import re
import runpy

import pytest

from e2e.harness.kube import condition, is_true
from e2e.harness.manifests import ray_cluster
from e2e.local.cache import REPOSITORY

PAGE = (REPOSITORY / "docs/python.md").read_text()


def write_example(directory, name):
    [code] = re.findall(rf"```python\n# {name}\n(.*?)```", PAGE, re.DOTALL)
    (directory / name).write_text(code)
    return directory / name


def install_hook(directory, target):
    """Leaves what installing a package would. Returns the environment that finds it."""
    record = directory / "platform_hooks-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: platform-hooks\nVersion: 1\n")
    (record / "entry_points.txt").write_text(f"[raycontroller.pod_hooks]\nbilling = {target}\n")
    return {"PYTHONPATH": str(directory)}


def test_a_hook_adjusts_every_pod_and_its_failure_stops_one_cluster(
    kube, kubelet, new_operator, tmp_path
):
    write_example(tmp_path, "platform_hooks.py")
    new_operator().start(env=install_hook(tmp_path, "platform_hooks:bill_to_team"))
    kubelet.run()
    good = ray_cluster("good")
    good["metadata"]["labels"] = {"team": "vision"}
    kube.apply(ray_cluster("bad"))
    kube.apply(good)

    kube.wait_for("raycluster", "good", lambda found: is_true(found, "Ready"))
    bad = kube.wait_for(
        "raycluster", "bad", lambda found: condition(found, "Ready")["reason"] == "PodHookFailed"
    )
    assert (
        "billing failed: ValueError: give the RayCluster a team label"
        in condition(bad, "Ready")["message"]
    )
    assert [pod["metadata"]["labels"]["cost-centre"] for pod in kube.pods()] == ["vision"] * 2

    kube.patch("raycluster", "bad", {"metadata": {"labels": {"team": "speech"}}})
    kube.wait(lambda: len(kube.pods("cost-centre=speech")) == 2)


def test_a_hook_that_cannot_be_imported_stops_the_start_in_one_line(new_operator, tmp_path):
    operator = new_operator()
    operator.start(env=install_hook(tmp_path, "no_such_module:hook"), wait=False)
    assert operator.wait_for_exit() != 0
    [line] = operator.log().splitlines()
    assert "billing" in line
    assert "no_such_module" in line


@pytest.mark.usefixtures("operator")
def test_a_manifest_built_from_the_models_gets_its_pods(kube, tmp_path, capsys):
    runpy.run_path(write_example(tmp_path, "make_cluster.py"))
    kube.kubectl("apply", "--filename=-", stdin=capsys.readouterr().out)
    kube.wait(lambda: len(kube.pods("ray.io/cluster=from-python")) == 3)
