"""No token or Redis password reaches a log, an event or a status, whoever quotes it."""

import asyncio
import json
from collections import Counter

import pytest

from e2e.harness.manifests import cluster_spec, ray_job, ray_object
from raycontroller.dashboard.exchange import Reply
from raycontroller.dashboard.routes import ProxyRoute
from raycontroller.kube.resources import EVENT
from raycontroller.runtime.secrecy import MASK
from unit.sim import endings
from unit.sim.documents import ApiError
from unit.sim.lifecycles.script import ray_service
from unit.sim.ray import Run
from unit.sim.world import OPERATOR, RAY_KINDS, world

pytestmark = pytest.mark.virtual_time

SECRET = "correct-horse-battery"


def with_param(name):
    cluster = cluster_spec()
    cluster["headGroupSpec"]["rayStartParams"][name] = SECRET
    return cluster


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
    "a Redis password as a flag": with_param("redis-password"),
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
        refused, quoted = Counter(), []

        def refuse_at_first(resource, old, new):
            write = (resource, bool(old))
            # A refused create must outlast the refusal of the status that tells of it.
            times = 0 if resource == EVENT else 1 if old else 3
            if here.server.actor == OPERATOR and refused[write] < times:
                refused[write] += 1
                quoted.extend(new.get("data", {}).values())
                raise ApiError(422, "Invalid", f"denied: {json.dumps(new.get('spec', new))}")

        here.server.webhooks.append(refuse_at_first)
        here.apply(OWNERS[kind](CLUSTERS[holding]))
        await asyncio.sleep(60)
        await endings.tear_down(here)
    history = here.server.history
    statuses = [
        change.item.get("status") for each in RAY_KINDS.values() for change in history[each]
    ]
    for public in (here.trace.logs, history[EVENT], statuses):
        assert MASK in str(public)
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


async def test_a_refusal_by_ray_that_quotes_the_request_discloses_nothing(monkeypatch):
    async def refuse(route, endpoint, ask, headers):
        if ask.json is None:
            return await send(route, endpoint, ask, headers)
        return Reply(400, f"denied: {headers} {json.dumps(ask.json)}".encode())

    send = ProxyRoute.send
    monkeypatch.setattr(ProxyRoute, "send", refuse)
    env = {"env_vars": {"REDIS_PASSWORD": SECRET}}
    config = {"applications": [{"import_path": "a:b", "runtime_env": env}]}
    async with world() as here:
        job = here.apply(ray_job("job", submissionMode="HTTPMode", runtimeEnvYAML=json.dumps(env)))
        service = here.apply(ray_service(serveConfigV2=json.dumps(config)))
        await here.until(lambda: all("denied" in str(each.status) for each in (job, service)))
    assert not endings.disclosures(here, SECRET)
