"""Ray's own autoscalers work through the Role and the fields that we give them."""

import pytest

from e2e.harness import ray
from e2e.harness.kube import is_true
from e2e.harness.manifests import ray_cluster

pytestmark = pytest.mark.usefixtures("operator")


def scales_up_from_zero_and_down_again(kube, version):
    options = {
        "version": version,
        "idleTimeoutSeconds": 3,
        "env": [{"name": "AUTOSCALER_UPDATE_INTERVAL_S", "value": "1"}],
        "resources": {"requests": {"cpu": "100m"}},
    }
    ray.start(kube, ray_cluster(workers=0, enableInTreeAutoscaling=True, autoscalerOptions=options))
    assert ray.run_task(kube).startswith("small-workers-worker-")
    kube.wait(lambda: not ray.workers(kube))
    assert kube.get("raycluster", "small")["spec"]["workerGroupSpecs"][0]["replicas"] == 0


def test_v1_follows_demand(kube):
    scales_up_from_zero_and_down_again(kube, "v1")


def test_v2_follows_demand_and_suspends_a_cluster_that_nobody_uses(kube):
    scales_up_from_zero_and_down_again(kube, "v2")

    kube.patch("raycluster", "small", {"spec": {"idleTerminationOptions": {"timeoutSeconds": 1}}})
    idle = kube.wait_for("raycluster", "small", lambda found: is_true(found, "RayClusterSuspended"))
    assert idle["spec"]["idleSuspend"]
    assert kube.list("pods") == []
