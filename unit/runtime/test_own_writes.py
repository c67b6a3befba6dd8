"""A pass sees the writes of those before it, however the caches lag or replies are lost."""

import asyncio

import pytest

from raycontroller.kube.errors import Unreachable
from raycontroller.kube.resources import POD
from raycontroller.runtime.plan import Create
from unit.runtime.toy import FLOCK, pod_of
from unit.sim import clock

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
