import json
from collections import Counter
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from e2e.harness.manifests import cluster_spec, ray_cluster, ray_job, ray_object, ray_service
from raycontroller.cli.main import main
from raycontroller.cluster.marks import REPLICA_NAME

EXAMPLES = sorted((Path(__file__).parents[2] / "manifests/examples").glob("*.yaml"))
CLUSTER = {"Secret": 1, "Service": 1, "Pod": 2}
JOB = CLUSTER | {"RayCluster": 1, "Job": 1, "Service": 2}


def render(manifest, *arguments, **environment):
    runner = CliRunner(env=environment)
    return runner.invoke(main, ["render", "-", *arguments], input=json.dumps(manifest))


def objects(result):
    assert result.exit_code == 0, result.output
    return list(yaml.load_all(result.stdout, yaml.CSafeLoader))


def cron_job():
    spec = {"schedule": "0 3 * * mon", "jobTemplate": ray_job()["spec"]}
    return ray_object("RayCronJob", "weekly", spec)


def service(config=None, **spec):
    config = {"applications": [{"import_path": "a:b"}]} | (config or {})
    manifest = ray_service("web", config, cluster_spec())
    manifest["spec"] |= spec
    return manifest


def names(manifest):
    return {each["metadata"].get("name") for each in objects(render(manifest))}


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (ray_cluster(), CLUSTER),
        (ray_cluster(workers=50), CLUSTER | {"Pod": 51}),
        (ray_job(), JOB),
        (cron_job(), JOB | {"RayJob": 1}),
        (service(), CLUSTER | {"RayCluster": 1, "Service": 3}),
    ],
    ids=["cluster", "large", "job", "cron job", "service"],
)
def test_each_kind_renders_down_to_its_pods(manifest, expected):
    assert Counter(each["kind"] for each in objects(render(manifest))) == expected


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_renders(example):
    result = CliRunner().invoke(main, ["render", str(example)])
    assert "Pod" in {each["kind"] for each in objects(result)}


@pytest.mark.parametrize(
    "manifest",
    [
        service(),
        service(excludeHeadPodFromServeSvc=True),
        service({"config_id": "mine", "target_capacity": 50, "logging_config": {"a": 1}}),
    ],
)
def test_a_service_renders_the_services_that_its_clients_use(manifest):
    assert {"web-head-svc", "web-serve-svc"} <= names(manifest)


def test_a_service_that_upgrades_in_steps_renders_its_gateway_and_route():
    steps = {"stepSizePercent": 10, "intervalSeconds": 1, "gatewayClassName": "any"}
    strategy = {"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": steps}
    manifest = service(upgradeStrategy=strategy)
    manifest["spec"]["rayClusterConfig"]["enableInTreeAutoscaling"] = True
    assert {"web-head-svc", "web-gateway", "web-httproute"} <= names(manifest)


def test_multi_host_replicas_have_names_of_their_own_and_the_same_each_time():
    manifest = ray_cluster(workers=2)
    manifest["spec"]["workerGroupSpecs"][0]["numOfHosts"] = 2
    first, second = render(manifest), render(manifest)
    replicas = Counter(each["metadata"]["labels"].get(REPLICA_NAME) for each in objects(first)[-4:])
    assert list(replicas.values()) == [2, 2]
    assert first.stdout == second.stdout


def test_text_that_kubernetes_would_read_as_a_number_is_quoted():
    manifest = ray_cluster()
    ray = manifest["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    ray["env"] = [{"name": "RATE", "value": "1e-4"}]
    assert "value: '1e-4'" in render(manifest).stdout


def test_the_token_is_a_placeholder():
    (secret,) = (each for each in objects(render(ray_cluster())) if each["kind"] == "Secret")
    assert set(secret["data"].values()) == {"<generated>"}


def test_the_operators_settings_apply(tmp_path):
    config = tmp_path / "config.yaml"
    head = {"apiVersion": "config.ray.io/v1alpha1", "kind": "Configuration"}
    config.write_text(json.dumps(head | {"defaultPodLabels": {"team": "vision"}}))
    result = render(ray_cluster(), "--config", str(config), CLUSTER_DOMAIN="example.test")
    assert objects(result)[-1]["metadata"]["labels"]["team"] == "vision"
    assert "small-head-svc.default.svc.example.test" in result.stdout


def test_an_invalid_manifest_renders_nothing_and_says_why():
    result = render(ray_cluster(suspnd=True))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "did you mean suspend" in result.stderr
