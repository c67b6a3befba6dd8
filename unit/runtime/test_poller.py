import asyncio
from dataclasses import dataclass

import pytest

from raycontroller.runtime.plan import Call, Poll, Query, Status
from raycontroller.runtime.reconciler import RemoteError
from unit.runtime.toy import FLOCK
from unit.sim import clock

pytestmark = pytest.mark.virtual_time


@dataclass(frozen=True)
class Colour(Query):
    of: str


@dataclass(frozen=True)
class Paint(Call):
    pass


class Outside:
    def __init__(self):
        self.colour, self.asked, self.calls = "red", 0, 0

    async def ask(self, query):
        self.asked += 1
        colour = self.colour
        await asyncio.sleep(10 if query.of.startswith("hung") else 0.01)
        if query.of.startswith("hung"):
            raise RemoteError("no answer")
        return colour

    async def perform(self, call):
        self.calls += 1
        self.colour = "blue"


def polling(flock, seen, paint=False):
    query = Colour(flock.metadata.name)
    answer = seen.read.answer(query)
    colour = answer and (answer.value or str(answer.error))
    return {
        "stages": [[Paint(why="Painted")] if paint and colour == "red" else []],
        "status": Status({"colour": colour}) if colour else None,
        "polls": [Poll(query, 0.1 if "fast" in flock.metadata.annotations else 1)],
    }


@pytest.fixture(autouse=True)
def outside(farm):
    farm.remote, farm.flocks.amend = Outside(), polling
    return farm.remote


async def test_a_crowd_in_a_hurry_is_polled_steadily_until_it_thins(farm, outside):
    async def asked_in_ten_seconds():
        await asyncio.sleep(2)
        before = outside.asked
        await asyncio.sleep(10)
        return outside.asked - before

    async with farm.running():
        for number in range(100):
            metadata = {"name": str(number), "annotations": {"fast": ""}}
            farm.server.create(FLOCK, {"metadata": metadata, "spec": {"size": 0}})
        assert 900 <= await asked_in_ten_seconds() <= 1000
        for number in range(1, 100):
            farm.server.delete(FLOCK, str(number))
        assert 85 <= await asked_in_ten_seconds() <= 100


async def test_only_a_changed_answer_brings_a_pass(farm, outside):
    async with farm.running():
        farm.add("a", 0)
        await asyncio.sleep(5)
        passes = len(farm.flocks.passes)
        await asyncio.sleep(60)
        assert len(farm.flocks.passes) == passes
        outside.colour = "green"
        await clock.until(lambda: farm.status("a")["colour"] == "green", within=1.5)


async def test_a_quicker_pace_takes_hold_at_once(farm, outside):
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a"))
        farm.server.patch(FLOCK, "a", {"metadata": {"annotations": {"fast": "yes"}}})
        await clock.until(lambda: outside.asked > 4, within=0.7)


async def test_polling_ends_with_the_object(farm, outside):
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a"))
        farm.server.delete(FLOCK, "a")
        await asyncio.sleep(1)
        asked = outside.asked
        await asyncio.sleep(60)
        assert outside.asked == asked


async def test_no_answer_from_before_a_call_is_seen_after_it(farm, outside):
    farm.flocks.amend = lambda flock, seen: polling(flock, seen, paint=True)
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a").get("colour") == "blue")
    assert outside.calls == 1


async def test_hanging_remotes_delay_no_other_object(farm, outside):
    async with farm.running():
        for index in range(300):
            farm.add(f"hung-{index}", 0)
        farm.add("a", 0)
        await clock.until(lambda: farm.status("hung-299").get("colour") == "no answer")
        outside.colour = "green"
        await clock.until(lambda: farm.status("a")["colour"] == "green", within=1.5)


@pytest.mark.parametrize("answer_seconds", [0.02, 0.15])
async def test_a_refused_call_backs_off_though_each_try_drops_the_answer(farm, answer_seconds):
    class Unwilling(Outside):
        async def ask(self, query):
            await asyncio.sleep(answer_seconds)
            return "red"

        async def perform(self, call):
            self.calls += 1
            raise RemoteError("no")

    def quoting(flock, seen):
        errors = [failure.message for failure in seen.failures]
        return polling(flock, seen, paint=True) | {"status": Status({"errors": errors})}

    farm.remote, farm.flocks.amend = Unwilling(), quoting
    async with farm.running():
        farm.add("a", 0)
        await asyncio.sleep(10)
    assert 3 < farm.remote.calls < 20
