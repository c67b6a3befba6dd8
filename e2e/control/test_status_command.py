import json
import subprocess
import sys

import pytest

from e2e.harness.kube import condition, is_true
from e2e.harness.manifests import cluster_spec, ray_cluster, ray_job
from e2e.local.cache import REPOSITORY

pytestmark = [pytest.mark.shared_operator, pytest.mark.usefixtures("operator")]

NO_ROOM = "0/3 nodes are available: 3 Insufficient nvidia.com/gpu. [bold]\x1b[2J"


def command(kube, *arguments):
    where = (f"--kubeconfig={kube.cluster.kubeconfig}", "-n", kube.namespace)
    return [sys.executable, "-m", "raycontroller", "status", *where, *arguments]


def status(kube, *arguments):
    return subprocess.run(command(kube, *arguments), capture_output=True, text=True, cwd=REPOSITORY)


def with_gpus(spec):
    container = spec["workerGroupSpecs"][0]["template"]["spec"]["containers"][0]
    container["resources"]["limits"]["nvidia.com/gpu"] = 2
    return spec


def leave_one_worker_without_room(kube, kubelet, pods):
    kube.wait(lambda: len(kube.pods()) == pods)
    stuck = kube.pods("ray.io/node-type=worker")[-1]
    kubelet.unschedulable(stuck, NO_ROOM)
    kubelet.run()
    (cluster,) = kube.list("rayclusters")
    kube.wait_for(
        "raycluster",
        cluster,
        lambda it: (
            it["status"]["readyWorkerReplicas"] == pods - 2
            and is_true(it, "HeadPodReady")
            and condition(it, "Ready")["reason"] == "Unschedulable"
        ),
    )
    return stuck["metadata"]["name"]


def test_a_blocked_job_leads_with_its_cause_and_stays_short(kube, kubelet):
    kube.create(ray_job("train", cluster=with_gpus(cluster_spec(12))))
    stuck = leave_one_worker_without_room(kube, kubelet, 13)

    lines = status(kube, "rayjob/train").stdout.splitlines()

    assert lines[0].startswith("Blocked: Group workers, 1 Pod: cannot be scheduled: 0/3 nodes")
    assert lines[1].startswith("To do: Add nodes")
    assert lines[3].startswith("RayJob train  Initializing  22 gpu")
    group = next(index for index, line in enumerate(lines) if "workers  11/12 ready" in line)
    assert f"{stuck}  Unschedulable" in lines[group + 1]
    assert lines[group + 5].endswith("8 more: 8 Ready")
    assert "[bold]" in lines[0]
    assert "\x1b" not in "".join(lines)


def test_the_list_and_its_json_give_state_accelerators_and_blocker(kube, kubelet):
    cluster = ray_cluster(workers=3)
    with_gpus(cluster["spec"])
    kube.create(cluster)
    leave_one_worker_without_room(kube, kubelet, 4)

    header, row = status(kube).stdout.splitlines()
    (item,) = json.loads(status(kube, "rayclusters", "-o", "json").stdout)["items"]

    assert header.split() == ["NAME", "STATE", "ACCELERATORS", "AGE", "BLOCKER"]
    assert row.split()[:4] == ["raycluster/small", "NotReady", "4", "gpu"]
    assert (item["accelerators"], item["blocker"]["reason"]) == (
        {"nvidia.com/gpu": 4},
        "Unschedulable",
    )


def test_the_command_that_it_gives_for_the_token_prints_the_token(kube, kubelet):
    kubelet.run()
    kube.create(ray_cluster())
    kube.wait_for("raycluster", "small", lambda cluster: is_true(cluster, "Ready"))

    shown = status(kube, "cluster", "small").stdout
    environment = kube.cluster.environment()
    token = subprocess.check_output(shown.splitlines()[-1], shell=True, text=True, env=environment)

    assert len(token) == 44
    assert token not in shown
    assert "port-forward service/small-head-svc 8265" in shown


def test_watching_prints_each_change(kube, kubelet):
    kube.create(ray_cluster())
    watch = command(kube, "raycluster/small", "--watch", "-o", "json")
    with subprocess.Popen(watch, stdout=subprocess.PIPE, cwd=REPOSITORY) as watcher:
        try:
            states = (json.loads(line)["items"][0]["state"] for line in watcher.stdout)
            assert next(states) in ("New", "NotReady")
            kubelet.run()
            assert "Ready" in states
        finally:
            watcher.terminate()


@pytest.mark.parametrize(
    ("what", "complaint"), [("rayjob/none", "There is no RayJob none in"), ("pod/x", "not a kind")]
)
def test_asking_for_what_is_not_there_is_an_error(kube, what, complaint):
    result = status(kube, what)
    assert result.returncode
    assert complaint in result.stderr
