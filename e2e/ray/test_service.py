"""RayServices on real Ray Serve, under a client that never stops.

A cluster takes long to start, so each test takes one service through several changes.
"""

import pytest

from e2e.harness.gateway import gateway_api, traefik
from e2e.harness.kube import is_true, name_of
from e2e.harness.manifests import cluster_spec
from e2e.harness.serve import Client, EchoService, serve_config
from e2e.harness.watch import watching
from e2e.local.images import OLD_RAY_VERSION

pytestmark = pytest.mark.timeout(600)


def clusters(kube):
    return [name_of(cluster) for cluster in kube.list("rayclusters")]


def deployed_at(kube, cluster):
    """When Serve was last sent a config. Ray must be one that asks for no token."""
    details = kube.proxy(f"services/{cluster}-head-svc:dashboard", "/api/serve/applications/")
    return details.json()["applications"]["echo"]["last_deployed_time_s"]


def test_no_request_fails_through_bad_edits_and_an_operator_killed_at_each_stage(kube, operator):
    config = serve_config("a")
    service = EchoService(kube, cluster_spec(None), config, rayClusterDeletionDelaySeconds=5)
    service.apply()
    client = Client(kube)
    client.wait_for("1/a")
    [first] = clusters(kube)

    service.apply(config=serve_config("b"))
    client.wait_for("1/b")
    service.apply(config={"applications": [{"name": "echo"}]})
    assert "import_path" in service.wait_for("ServeConfigRefused")
    assert clusters(kube) == [first]

    image = service.containers[0]["image"]
    service.containers[0] |= {"image": "local/missing:1", "imagePullPolicy": "Never"}
    service.apply(config=serve_config("b"))
    kube.wait(lambda: "local/missing:1" in service.wait_for("ClusterNotReady"))

    service.containers[0]["image"] = image
    service.apply(edition=2, config=serve_config("c", "misspelt:build"))
    service.wait_for("ClusterNotReady")
    operator.restart()  # Its head is starting.
    service.wait_for("SendingServeConfig", "Deploying", "DeployFailed")
    operator.restart()  # Its config is on the way.
    assert "misspelt" in service.wait_for("DeployFailed")
    client.wait_for("1/b")
    second = service.block("pending")["rayClusterName"]
    assert set(clusters(kube)) == {first, second}

    service.apply(config=serve_config("c"))
    service.wait_for("Deploying", "MovingTraffic", "UpToDate")
    operator.restart()  # Its replicas are starting.
    kube.wait_for("service", "echo-serve-svc", lambda s: second in s["spec"]["selector"].values())
    operator.restart()  # Traffic has just moved.
    service.wait_for("UpToDate")
    operator.restart()  # The old cluster awaits its deletion.
    kube.wait(lambda: not kube.list("pods", f"ray.io/cluster={first}"))
    client.wait_for("2/c")
    assert clusters(kube) == [second]
    assert client.failures() == []

    [head] = kube.pods(f"ray.io/cluster={second}")
    kube.delete("pod", head)
    kube.wait(lambda: not is_true(service.get(), "Ready"))
    service.wait_for("UpToDate")
    client.wait_for("2/c")


def test_a_new_head_gets_the_config_that_a_refused_one_followed(kube, operator):
    service = EchoService(kube, cluster_spec(None), serve_config("a"))
    service.apply()
    client = Client(kube)
    service.wait_for("UpToDate")
    service.apply(config=serve_config("b"))
    service.wait_for("Deploying", "UpToDate")
    service.apply(config={"applications": [{"name": "echo"}]})
    service.wait_for("ServeConfigRefused")
    operator.restart()
    [head] = kube.pods("ray.io/node-type=head")
    kube.delete("pod", head)
    kube.wait(lambda: not is_true(service.get(), "Ready"))
    kube.wait(lambda: is_true(service.get(), "Ready"))
    client.wait_for("1/b")


def test_workers_alone_lose_no_request_on_an_older_ray(kube, operator):
    service = EchoService(
        kube,
        cluster_spec(1, OLD_RAY_VERSION),
        serve_config("a"),
        excludeHeadPodFromServeSvc=True,
        rayClusterDeletionDelaySeconds=0,
    )
    service.apply()
    client = Client(kube)
    service.wait_for("UpToDate")
    client.wait_for("1/a")
    service.apply(config=serve_config("b"))
    client.wait_for("1/b")
    service.wait_for("UpToDate")
    [first] = clusters(kube)

    # As if KubeRay had sent the config: this Ray gives no ID, so only its echo can tell.
    sent = deployed_at(kube, first)
    operator.kill()
    annotations = kube.get("raycluster", first)["metadata"]["annotations"]
    ours = [key for key in annotations if key.startswith("raycontroller/")]
    kube.patch("raycluster", first, {"metadata": {"annotations": dict.fromkeys(ours)}})
    operator.restart()
    kube.wait_for("raycluster", first, lambda c: c["metadata"]["annotations"].keys() >= set(ours))
    assert deployed_at(kube, first) == sent

    service.apply(edition=2)
    kube.wait(lambda: not kube.list("pods", f"ray.io/cluster={first}"))
    client.wait_for("2/b")
    assert service.get()["status"]["numServeEndpoints"] == 1
    assert [
        pod["metadata"]["labels"]["ray.io/node-type"] for pod in kube.pods("ray.io/serve=true")
    ] == ["worker"]
    assert client.failures() == []


@pytest.fixture
def gateway_class(kube):
    with gateway_api(kube), traefik(kube) as name:
        yield name


def test_an_incremental_upgrade_and_its_rollback_lose_no_request(kube, gateway_class, operator):
    options = {"gatewayClassName": gateway_class, "maxSurgePercent": 50, "stepSizePercent": 25}
    strategy = {"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": options}
    cluster = cluster_spec(0, enableInTreeAutoscaling=True, authOptions={"mode": "disabled"})
    cluster["headGroupSpec"]["rayStartParams"]["num-cpus"] = "2"
    config = serve_config("a", num_replicas=2)
    service = EchoService(kube, cluster, config, upgradeStrategy=strategy)
    weights, capacities = [(100,)], set()

    def note(route):
        now = tuple(backend["weight"] for backend in route["spec"]["rules"][0]["backendRefs"])
        weights.extend([now] if now != weights[-1] else [])

    def note_capacity(found):
        capacities.add(found.get("status", {}).get("activeServiceStatus", {}).get("targetCapacity"))

    def replicas(role="", name=""):
        name = name or service.block(role)["rayClusterName"]
        details = kube.proxy(f"services/{name}-head-svc:dashboard", "/api/serve/applications/")
        return len(details.json()["applications"]["echo"]["deployments"]["Echo"]["replicas"])

    def step(interval_seconds, edition):
        options["intervalSeconds"] = interval_seconds
        service.apply(edition=edition)

    with watching(kube, "httproutes", note):
        step(3600, edition=1)
        client = Client(kube, "traefik", 80)
        service.wait_for("UpToDate")
        client.wait_for("1/a")
        first = service.block("active")["rayClusterName"]

        step(3600, edition=2)  # So long that it stands still after its first step.
        kube.wait(lambda: service.block("pending")["trafficRoutedPercent"] == 25)
        client.wait_for("1/a", "2/a", last=20)
        assert (replicas("active"), replicas("pending")) == (2, 1)

        step(3600, edition=1)
        service.wait_for("RollingBack")
        operator.restart()
        step(2, edition=1)
        service.wait_for("UpToDate")
        client.wait_for("1/a")
        assert service.block("active")["rayClusterName"] == first
        assert weights == [(100,), (100, 0), (75, 25), (100, 0), (100,)]
        for name in set(clusters(kube)) - {first}:
            kube.delete("raycluster", name)  # To spare the machine a third cluster.

        with watching(kube, "rayservices", note_capacity):
            step(2, edition=3)
            kube.wait(lambda: replicas(name=first) < 2)
            service.wait_for("UpToDate")
        assert 50 in capacities
        client.wait_for("3/a")
    assert weights[5:] == [(100, 0), (75, 25), (50, 50), (25, 75), (0, 100), (100,)]
    assert replicas("active") == 2
    assert client.failures() == []
