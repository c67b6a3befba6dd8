import json
from collections import Counter
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from e2e.harness.manifests import cluster_spec, ray_cluster, ray_job, ray_object, ray_service
from raycontroller.cli.main import main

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


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (ray_cluster(), CLUSTER),
        (ray_cluster(workers=50), CLUSTER | {"Pod": 51}),
        (ray_job(), JOB),
        (cron_job(), JOB | {"RayJob": 1}),
        (
            ray_service("web", {"applications": [{"import_path": "a:b"}]}, cluster_spec()),
            CLUSTER | {"RayCluster": 1},
        ),
    ],
    ids=["cluster", "large", "job", "cron job", "service"],
)
def test_each_kind_renders_down_to_its_pods(manifest, expected):
    assert Counter(each["kind"] for each in objects(render(manifest))) == expected


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_renders(example):
    result = CliRunner().invoke(main, ["render", str(example)])
    assert "Pod" in {each["kind"] for each in objects(result)}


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
