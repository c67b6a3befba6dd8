"""To us and back, with the real KubeRay and real Ray. It swaps the cluster's CRDs for a while.

PEER=<KubeRay's binary> PEER_CRDS=<the folder of its CRDs> pytest e2e/ray/test_takeover.py
"""

import os
from pathlib import Path

import pytest

from e2e.harness.accounts import operator_kubeconfig
from e2e.harness.kube import is_true
from e2e.harness.manifests import cluster_spec, ray_cluster, ray_job
from e2e.harness.operator import Operator
from e2e.harness.serve import Client, EchoService, serve_config
from e2e.harness.takeover import footprint

pytestmark = [
    pytest.mark.skipif(
        not (os.environ.get("PEER") and os.environ.get("PEER_CRDS")),
        reason="needs PEER and PEER_CRDS",
    ),
    pytest.mark.timeout(900),
]

ENTRYPOINT = "bash -c 'echo run >> /tmp/runs; until test -e /tmp/finish; do sleep 0.2; done'"
TOKEN = {"authOptions": {"mode": "token"}}  # Without it, KubeRay cannot start this Ray.
KINDS = ("raycluster", "rayjob", "rayservice")
# KubeRay looks at a job every 3 s and at a service every 2 s.
SETTLE_SECONDS = 4


@pytest.fixture
def peer_crds(kube):
    kube.cluster.install_crds(Path(os.environ["PEER_CRDS"]))
    yield
    kube.cluster.install_crds()


@pytest.fixture
def ours(kube, tmp_path):
    kubeconfig = operator_kubeconfig(kube, tmp_path / "kubeconfig")
    operator = Operator(kubeconfig, kube.namespace, tmp_path / "ours.log")
    kube.alarms.append(operator.raise_if_crashed)
    yield operator
    operator.kill()
    print(operator.log())


def has_seen_every_kind(operator):
    passes = [
        line
        for line in operator.metrics().splitlines()
        if line.startswith("controller_runtime_reconcile_total")
        and not line.endswith((" 0", " 0.0"))
    ]
    return all(any(f'controller="{kind}' in line for line in passes) for kind in KINDS)


def test_nothing_is_disturbed_on_either_set_of_crds(kube, peer_crds, new_operator, ours):
    lease = ("--enable-leader-election", f"--leader-election-namespace={kube.namespace}")
    peer = new_operator()
    peer.start(*lease)
    # One at a time: on two cores, Pods that start together fail KubeRay's liveness probes.
    service = EchoService(kube, cluster_spec(None, **TOKEN), serve_config("a"))
    service.apply()
    kube.wait(lambda: is_true(service.get(), "Ready"))
    client = Client(kube)
    kube.apply(ray_job("job", ENTRYPOINT, cluster_spec(None, **TOKEN)))
    kube.wait_for("rayjob", "job", lambda job: job["status"]["dashboardURL"])
    kube.apply(ray_cluster("cluster", None, upgradeStrategy={"type": "Recreate"}, **TOKEN))
    kube.wait_for("raycluster", "cluster", lambda cluster: cluster["status"]["state"] == "ready")
    job = kube.wait_for("rayjob", "job", lambda job: job["status"]["jobStatus"] == "RUNNING")
    client.wait_for("1/a")
    [head] = kube.pods(f"ray.io/cluster={job['status']['rayClusterName']}")
    before = footprint(kube)

    def undisturbed():
        assert footprint(kube) == before
        return True

    def hand_over(old, new):
        new.start(*lease)
        old.stop()
        kube.wait(lambda: has_seen_every_kind(new))
        kube.stays(undisturbed, SETTLE_SECONDS)
        assert is_true(service.get(), "Ready")

    def at_rest():
        kube.forget_writes()
        kube.stays(lambda: all(w.resource == "leases" for w in kube.writes("raycontroller")), 2)

    kube.forget_writes()
    ours.start("--dry-run")
    kube.wait(lambda: has_seen_every_kind(ours))
    assert kube.writes("raycontroller") == []
    assert "would do: Created" not in ours.log()
    assert "would do: Deleted" not in ours.log()

    hand_over(peer, ours)
    at_rest()  # Though these CRDs drop the status fields that only we have.
    hand_over(ours, peer)

    kube.cluster.install_crds()
    hand_over(peer, ours)
    kube.exec(head, "touch", "/tmp/finish")
    kube.wait_for("rayjob", "job", lambda job: job["status"]["endTime"])
    hand_over(ours, peer)

    status = kube.get("rayjob", "job")["status"]
    assert (status["jobDeploymentStatus"], status["jobStatus"]) == ("Complete", "SUCCEEDED")
    assert status["jobId"] == job["status"]["jobId"]
    assert kube.exec(head, "cat", "/tmp/runs") == "run\n"
    client.wait_for("1/a")
    assert client.failures() == []
