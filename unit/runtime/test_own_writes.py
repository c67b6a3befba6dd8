"""A pass sees the writes of those before it, however the caches lag or replies are lost."""

import asyncio

import pytest

from raycontroller.kube.errors import Unreachable
from raycontroller.kube.resources import POD
from raycontroller.kube.transport import Response
from raycontroller.runtime.plan import Create
from unit.runtime.toy import FLOCK, pod_of
from unit.sim import clock
from unit.sim.connection import refusal

pytestmark = pytest.mark.virtual_time


def creations(farm):
    return [change for change in farm.server.history[POD] if change.old is None]


@pytest.mark.parametrize("lag_seconds", [0.5, 3, 40])
async def test_a_lagging_cache_makes_nothing_happen_twice(farm, lag_seconds):
    farm.link.lag = lambda watch: lag_seconds if watch.resource == POD else 0
    async with farm.running():
        farm.add("a", 5)
        await clock.until(lambda: farm.status("a").get("pods") == 5)
        farm.server.patch(FLOCK, "a", {"spec": {"size": 2}})
        await clock.until(lambda: farm.status("a")["pods"] == 2)
    assert len(creations(farm)) == 5
    assert len([write for write in farm.link.writes if write.method == "DELETE"]) == 3


async def test_a_watch_that_owes_an_event_is_replaced_long_before_its_deadline(farm):
    async with farm.running():
        next(watch for watch in farm.link.watches if watch.resource == POD).silent = True
        farm.add("a", 1)
        await clock.until(lambda: farm.status("a").get("pods") == 1, within=10)
    assert len(creations(farm)) == 1


@pytest.mark.parametrize(("amendment", "most"), [({}, 2), ({"status": None}, 3)])
async def test_little_is_made_for_an_owner_that_has_gone_unseen(farm, amendment, most):
    async with farm.running():
        farm.add("a", 1)
        await clock.until(lambda: farm.status("a").get("pods") == 1)
        farm.flocks.amend = lambda flock, seen: amendment
        farm.link.lag = lambda watch: 3 if watch.resource == FLOCK else 0
        farm.server.delete(FLOCK, "a")
        for _ in range(20):  # As the garbage collector would.
            for pod in farm.pods("a"):
                farm.server.delete(POD, pod["metadata"]["name"])
            await asyncio.sleep(0.1)
    assert len(creations(farm)) == most


async def test_a_create_whose_reply_is_lost_is_not_repeated(farm):
    async def lose_reply(request, forward):
        reply = await forward(request)
        if request.method == "POST" and request.path.endswith("/pods"):
            raise Unreachable("reset")
        return reply

    farm.link.intercept = lose_reply
    farm.link.lag = lambda watch: 3 if watch.resource == POD else 0
    async with farm.running():
        farm.add("a", 2)
        await clock.until(lambda: farm.status("a") == {"pods": 2, "errors": []})
    assert len(creations(farm)) == 2


async def test_an_object_created_and_deleted_unseen_blocks_nothing(farm):
    async with farm.running():
        next(watch for watch in farm.link.watches if watch.resource == POD).silent = True
        farm.add("a", 1)
        (first,) = await clock.until(lambda: farm.pods("a"))
        farm.server.delete(POD, first["metadata"]["name"])
        await clock.until(lambda: farm.pods("a"), within=10)


async def test_a_lagging_view_of_the_status_is_not_written_again(farm):
    farm.link.lag = lambda watch: 2 if watch.resource == FLOCK else 0
    async with farm.running():
        farm.add("a", 1)
        await asyncio.sleep(60)
    assert len(farm.sent("PATCH", "/status")) == 2


async def test_a_name_that_belongs_to_another_is_a_failure_and_is_left_alone(farm):
    theirs = farm.server.create(POD, {"metadata": {"name": "x"}, "spec": {"containers": [{}]}})
    farm.flocks.amend = lambda flock, seen: {
        "stages": [[Create(POD, pod_of(flock, name="x"), why="Created x")]]
    }
    async with farm.running():
        farm.add("a", 0)
        (error,) = await clock.until(lambda: farm.status("a").get("errors"))
    assert "Pod x already exists and does not belong to this Flock" in error
    assert farm.server.get(POD, "x") == theirs


async def test_a_doubtful_create_with_an_impossible_label_blocks_nothing(farm):
    def mislabelled(flock, seen):
        pod = pod_of(flock)
        pod["metadata"]["labels"]["team"] = "not a label"
        return {"stages": [[Create(POD, pod, why="")]]} if flock.metadata.generation == 1 else {}

    async def webhook_is_down(request, forward):
        return refusal(500) if b"not a label" in (request.body or b"") else await forward(request)

    farm.flocks.amend, farm.link.intercept = mislabelled, webhook_is_down
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a").get("errors"))
        farm.server.patch(FLOCK, "a", {"spec": {"size": 1}})
        await clock.until(lambda: farm.status("a") == {"pods": 1, "errors": []})


async def test_a_status_whose_reply_is_garbled_is_a_failed_request_and_is_not_repeated(farm):
    async def garble(request, forward):
        reply = await forward(request)
        return Response(200, b"<html>") if request.path.endswith("/status") else reply

    farm.link.intercept = garble
    farm.link.lag = lambda watch: 2 if watch.resource == FLOCK else 0
    async with farm.running():
        farm.add("a", 0)
        await asyncio.sleep(60)
    assert len(farm.sent("PATCH", "/status")) == 1
    assert [event["reason"] for event in farm.events()] == ["ReconcileFailed"]
