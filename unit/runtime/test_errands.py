import asyncio
from dataclasses import dataclass

import pytest

from raycontroller.runtime.plan import Call, Event, Status
from raycontroller.runtime.reconciler import RemoteError
from raycontroller.runtime.secrecy import MASK
from unit.runtime.toy import FLOCK
from unit.sim import clock

pytestmark = pytest.mark.virtual_time


@dataclass(frozen=True)
class Shear(Call):
    slow = True


class Shearer:
    def __init__(self, error=None):
        self.error, self.begun, self.ended = error, 0, 0

    async def perform(self, call):
        self.begun += 1
        await asyncio.sleep(60)
        self.ended += 1
        if self.error:
            raise self.error


def shearing(flock, seen):
    errand = seen.read.errand("barn")
    outcome = errand and errand.ended_at and str(errand.error or "done")
    return {
        "stages": [[] if errand else [Shear(why="Sheared", event="Sheared", lane="barn")]],
        "status": Status({"size": flock.part("spec")["size"], "outcome": outcome or ""}),
    }


@pytest.mark.parametrize(
    ("error", "outcome", "event"),
    [
        (None, "done", "Sheared"),
        (RemoteError("blunt"), "blunt", "FailedToUpdate"),
        (KeyError("secret"), "internal error: KeyError", "FailedToUpdate"),
    ],
)
async def test_an_object_is_reconciled_during_a_slow_call_and_hears_its_end(
    farm, error, outcome, event
):
    farm.remote, farm.flocks.amend = Shearer(error), shearing
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.remote.begun)
        farm.server.patch(FLOCK, "a", {"spec": {"size": 1}})
        await clock.until(lambda: farm.status("a")["size"] == 1)
        assert (farm.remote.ended, farm.events()) == (0, [])
        await clock.until(lambda: farm.status("a")["outcome"] == outcome and farm.events())
    assert farm.remote.begun == 1
    assert [each["reason"] for each in farm.events()] == [event]


async def test_a_slow_call_is_dropped_with_its_object(farm):
    farm.remote, farm.flocks.amend = Shearer(), shearing
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.remote.begun)
        farm.server.delete(FLOCK, "a")
        await asyncio.sleep(120)
    assert farm.remote.ended == 0


async def test_a_dry_run_begins_no_slow_call(farm):
    farm.remote, farm.flocks.amend = Shearer(), shearing
    async with farm.running(dry_run=True):
        farm.add("a", 0)
        await asyncio.sleep(120)
    assert farm.flocks.passes
    assert farm.remote.begun == 0


async def test_a_slow_calls_refusal_discloses_no_secret(farm):
    farm.remote, farm.flocks.amend = Shearer(RemoteError("bad: sesame")), shearing
    async with farm.running():
        spec = {"size": 0, "password": "sesame"}
        farm.server.create(FLOCK, {"metadata": {"name": "a"}, "spec": spec})
        await clock.until(lambda: farm.status("a").get("outcome") and farm.events())
    assert farm.status("a")["outcome"] == farm.events()[0]["note"] == f"bad: {MASK}"


async def test_a_namesake_inherits_nothing_even_if_no_pass_saw_the_name_free(farm):
    farm.remote = Shearer()
    farm.flocks.amend = lambda *args: shearing(*args) | {"notices": [Event("Noticed", "")]}
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a").get("outcome"))
        farm.server.delete(FLOCK, "a")
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a").get("outcome"))
    assert farm.remote.ended == 2
    assert [event["reason"] for event in farm.events()].count("Noticed") == 2
