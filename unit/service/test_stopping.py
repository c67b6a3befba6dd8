"""Suspension, deletion, the initializing timeout, and specs that are not to be acted on."""

import asyncio

import pytest

from e2e.harness.manifests import cluster_spec
from raycontroller.kube.resources import SERVICE
from unit.service.stage import WORKERS, serving, starting
from unit.sim import clock

pytestmark = pytest.mark.virtual_time

TIMEOUT = {"ray.io/initializing-timeout": "90"}
SUSPENDED = ("True", "SuspendComplete")


async def test_a_suspension_deletes_everything_and_resuming_starts_afresh():
    async with serving() as s:
        old = s.active
        s.upgrade("missing")
        await s.until(lambda: len(s.clusters()) == 2)
        s.service.edit(suspend=True)
        await s.until(lambda: s.condition("Suspended") == SUSPENDED)
        assert (s.clusters(), s.active, s.pending) == (set(), None, None)
        assert s.condition("Ready") == s.condition("Suspending") == ("False", "SuspendComplete")
        assert s.service.status.keys().isdisjoint({"serviceStatus", "numServeEndpoints"})
        await s.settle()
        assert s.server.list(SERVICE) == []

        s.upgrade()
        s.service.edit(suspend=None)
        await s.until(lambda: s.condition("Ready") == ("False", "Initializing"))
        assert s.condition("Suspended") == ("False", "RayServiceResumed")
        await s.verdict("UpToDate")
        assert s.active != old


async def test_a_suspension_once_begun_is_completed():
    async with serving() as s:
        old = s.active
        s.service.edit(suspend=True)
        await s.until(lambda: s.condition("Suspending")[0] == "True")
        s.service.edit(suspend=False)
        await s.verdict("UpToDate")
        assert s.clusters() == {s.active} != {old}


async def test_a_service_created_suspended_creates_nothing():
    async with starting(suspend=True) as s:
        await s.settle()
        assert (s.condition("Suspended"), s.clusters_ever()) == (SUSPENDED, set())


async def test_a_deleted_service_goes_only_after_its_clusters():
    cluster = cluster_spec(gcsFaultToleranceOptions={"redisAddress": "redis:6379"})
    async with serving(cluster=cluster) as s:
        s.service.delete()
        await s.service.gone()
        assert s.clusters() == set()


async def test_a_start_that_times_out_says_why_and_only_a_resume_revives_it():
    async with starting("broken:app", annotations=TIMEOUT) as s:
        message = await s.verdict("InitializingTimeout")
        assert "ImportError" in message
        assert "ray.io/initializing-timeout of 90" in message
        assert 89 <= clock.seconds() < 91
        s.configure("one:app")
        await s.until(lambda: not s.clusters())
        await s.settle()
        assert (s.condition("Ready"), s.pending) == (("False", "InitializingTimeout"), None)
        assert s.events().count("RayServiceInitializingTimeout") == 1

        s.service.edit(suspend=True)
        await s.until(lambda: s.condition("Suspended") == SUSPENDED)
        await asyncio.sleep(100)
        s.service.edit(suspend=False)
        await s.verdict("UpToDate")


async def test_the_timeout_does_not_apply_to_an_upgrade():
    async with serving(annotations=TIMEOUT) as s:
        s.upgrade("missing")
        await asyncio.sleep(300)
        assert (s.condition("Ready")[0], len(s.clusters())) == ("True", 2)


async def test_an_invalid_spec_changes_nothing_but_what_serves_is_still_looked_after():
    async with serving() as s:
        s.service.set(f"{WORKERS}.minReplicas", 99)
        s.configure("two:app")
        assert "minReplicas" in await s.verdict("ValidationFailed")
        assert s.condition("Ready") == ("False", "ValidationFailed")
        await s.restart_head()
        await s.until(lambda: s.runs() == ["one:app"])
        assert s.events().count("InvalidRayServiceSpec") == 1
        s.service.edit(suspend=True)
        await s.until(lambda: not s.clusters())


async def test_a_service_managed_by_another_controller_is_never_written():
    async with starting(managedBy="kueue.x-k8s.io/multikueue") as s:
        await s.settle()
        assert s.world.connection.writes == []
