"""Finalizers: the clean-up of Redis, and the autoscaler's mark on an idle cluster."""

import asyncio

import pytest

from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.resources import JOB, POD, SERVICE
from unit.sim import clock

pytestmark = pytest.mark.virtual_time

REDIS = {"gcsFaultToleranceOptions": {"redisAddress": "redis:6379"}}


@pytest.mark.parametrize("foreground", [False, True])
async def test_redis_is_cleaned_once_the_head_has_gone(site, foreground):
    cluster = await site.start(**REDIS)
    assert site.world.ray.redis
    heads_at_creation = []

    def note_heads(resource, old, new):
        if resource == JOB and old is None:
            heads_at_creation.append(site.server.list(POD, "ray.io/node-type=head"))

    site.server.webhooks.append(note_heads)
    cluster.delete(foreground=foreground)
    await cluster.gone()
    assert heads_at_creation == [[]]
    assert not site.world.ray.redis


async def test_an_invalid_spec_is_still_cleaned_up(site):
    cluster = await site.start(**REDIS)
    await site.set("workerGroupSpecs.0.minReplicas", 99)
    cluster.delete()
    await cluster.gone()
    assert not site.world.ray.redis


async def test_the_clean_up_is_seen_to_end_whatever_labels_the_head_has(site):
    cluster = await site.start(**REDIS)
    await site.set("headGroupSpec.labels", {"app.kubernetes.io/created-by": "somebody"})
    began = clock.seconds()
    cluster.delete()
    await cluster.gone()
    assert clock.seconds() - began < 60
    assert not site.world.ray.redis


@pytest.mark.parametrize("obstacle", ["head", "job"])
async def test_nothing_holds_a_deletion_beyond_its_timeout(site, obstacle):
    cluster = await site.start({"ray.io/gcs-ft-deletion-timeout": "40"}, **REDIS)
    if obstacle == "head":
        site.kubelet.stop_seconds = 10_000
    else:
        site.refuse(JOB)
    began = clock.seconds()
    cluster.delete()
    await site.until(lambda: site.condition()["reason"] == "Deleting")
    await cluster.gone()
    assert 39 <= clock.seconds() - began <= 42
    await site.until(lambda: site.events("ForceDeletedStuckCluster"))


@pytest.mark.parametrize("present_seconds", [0, 0.5, 2])
async def test_redis_is_cleaned_though_the_operator_was_away_for_the_whole_timeout(
    site, present_seconds
):
    cluster = await site.start(**REDIS)
    cluster.delete()
    await asyncio.sleep(present_seconds)
    site.world.crash(400)
    await cluster.gone()
    assert not site.world.ray.redis


async def test_a_refusal_from_before_the_deletion_is_not_taken_for_a_try(site):
    cluster = await site.start(**REDIS)
    site.refuse(SERVICE)
    site.server.delete(SERVICE, "small-head-svc")
    await site.until(lambda: "Cannot create" in site.condition()["message"])
    site.world.crash(400)
    cluster.delete()
    await cluster.gone()
    assert not site.world.ray.redis


@pytest.mark.parametrize("obstacle", ["head", "job"])
async def test_a_late_try_ends_too(site, obstacle):
    cluster = await site.start(**REDIS)
    if obstacle == "head":
        site.kubelet.stop_seconds = 10_000
    else:
        site.refuse(JOB)
    site.world.crash(400)
    cluster.delete()
    await cluster.gone()
    await site.until(lambda: site.events("ForceDeletedStuckCluster"))


async def test_the_finalizer_goes_with_fault_tolerance(site):
    cluster = await site.start(**REDIS)
    assert cluster.get()["metadata"]["finalizers"] == ["ray.io/gcs-ft-redis-cleanup-finalizer"]
    await site.edit(gcsFaultToleranceOptions=None)
    assert "finalizers" not in cluster.get()["metadata"]


async def test_an_idle_cluster_that_the_autoscaler_deletes_goes_and_says_why(site):
    cluster = await site.start(**REDIS)
    finalizer = "ray.io/idle-termination-cleanup-finalizer"
    add = {"op": "add", "path": "/metadata/finalizers/-", "value": finalizer}
    site.server.patch(RAY_CLUSTER, "small", [add])
    cluster.delete()
    await cluster.gone()
    assert site.events("DeletedIdleCluster")
    assert not site.world.ray.redis


async def test_the_deletion_of_a_namespace_does_not_wait_for_a_job_that_cannot_run(site):
    cluster = await site.start(**REDIS)
    site.refuse(JOB, "unable to create new content in namespace n because it is being terminated")
    began = clock.seconds()
    cluster.delete()
    await cluster.gone()
    assert clock.seconds() - began < 30
