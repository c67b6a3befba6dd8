"""No token or Redis password reaches a log, an event or a status, whoever quotes it."""

import asyncio
import json

import pytest

from e2e.harness.manifests import cluster_spec, ray_job, ray_object
from unit.sim import endings
from unit.sim.documents import ApiError
from unit.sim.lifecycles.script import ray_service
from unit.sim.ray import Run
from unit.sim.world import OPERATOR, world

pytestmark = pytest.mark.virtual_time

SECRET = "correct-horse-battery"


def with_env(name, **spec):
    cluster = cluster_spec(**spec)
    container = cluster["headGroupSpec"]["template"]["spec"]["containers"][0]
    container["env"] = [{"name": name, "value": SECRET}]
    return cluster


CLUSTERS = {
    "a generated token": cluster_spec(),
    "a literal token": with_env("RAY_AUTH_TOKEN"),
    "a Redis password": cluster_spec(
        gcsFaultToleranceOptions={"redisAddress": "redis:6379", "redisPassword": {"value": SECRET}}
    ),
    "a Redis URL": cluster_spec(gcsFaultToleranceOptions={"redisAddress": f"redis://:{SECRET}@r"}),
}
OWNERS = {
    "RayCluster": lambda cluster: ray_object("RayCluster", "small", cluster),
    "RayJob": lambda cluster: ray_job(cluster=cluster),
    "RayService": lambda cluster: ray_service(cluster=cluster),
}


@pytest.mark.parametrize("kind", OWNERS)
@pytest.mark.parametrize("holding", CLUSTERS)
async def test_a_refusal_that_quotes_the_whole_object_discloses_nothing(kind, holding):
    async with world() as here:
        refused, quoted = set(), []

        def refuse_once(resource, old, new):
            write = (resource, bool(old))
            if here.server.actor == OPERATOR and resource.kind != "Event" and write not in refused:
                refused.add(write)
                quoted.extend(new.get("data", {}).values())
                raise ApiError(422, "Invalid", f"denied: {json.dumps(new.get('spec', new))}")

        here.server.webhooks.append(refuse_once)
        here.apply(OWNERS[kind](CLUSTERS[holding]))
        await asyncio.sleep(30)
        await endings.tear_down(here)
    assert "denied" in str(here.trace.logs)
    assert not endings.disclosures(here, SECRET, *quoted)


async def test_a_driver_that_prints_the_token_discloses_nothing(monkeypatch):
    async with world() as here:
        details = Run.details

        def quoting_the_log(run):
            (head,) = here.ray.heads.values()
            return details(run) | {"message": f"Last logs: RAY_AUTH_TOKEN={head.token}"}

        monkeypatch.setattr(Run, "details", quoting_the_log)
        job = here.apply(ray_job(entrypoint="exit 1"))
        await here.until(lambda: job.status.get("jobDeploymentStatus") == "Failed")
    assert "Last logs" in job.status["message"]
    assert not endings.disclosures(here)


async def test_an_invalid_spec_is_explained_without_its_password():
    async with world() as here:
        invalid = with_env("REDIS_PASSWORD", gcsFaultToleranceOptions={"redisAddress": "r"})
        cluster = here.apply(ray_object("RayCluster", "small", invalid))
        await here.until(lambda: "REDIS_PASSWORD" in str(cluster.status))
    assert not endings.disclosures(here, SECRET)
