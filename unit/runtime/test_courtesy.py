import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.runtime.courtesy import LONGEST_PAUSE_SECONDS, WORK_PER_PAUSE, Courtesy
from unit.sim import clock


@pytest.mark.virtual_time
async def test_a_long_plan_sends_nothing_new_while_a_short_one_is_applied(farm):
    farm.link.latency_seconds = 0.01
    async with farm.running():
        farm.add("large", 400)
        await clock.until(lambda: len(farm.pods("large")) > 100)
        farm.add("small", 7)
        await clock.until(lambda: len(farm.pods("large")) == 400)
    small = [n for n, r in enumerate(farm.sent("POST", "/pods")) if b"small" in r.body]
    assert small[-1] - small[0] == 6
    assert small[-1] < 400


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 3), st.floats(0, 0.2) | st.just(60.0)), max_size=60))
def test_no_run_of_short_plans_takes_more_than_its_ration(plans):
    async def scenario():
        courtesy, paused = Courtesy(), 0.0

        async def short(begins, lasts):
            await asyncio.sleep(begins)
            with courtesy.right_of_way():
                await asyncio.sleep(lasts)

        shorts = asyncio.gather(*(short(*plan) for plan in plans))
        while (began := clock.seconds()) < 4:
            await courtesy.give_way()
            paused += clock.seconds() - began
            await asyncio.sleep(0.01)
        await shorts
        return paused

    assert clock.run(scenario()) <= 3 / (1 + WORK_PER_PAUSE) + LONGEST_PAUSE_SECONDS + 1e-3
