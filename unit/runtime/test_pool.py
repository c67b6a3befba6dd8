import asyncio
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.runtime.pool import SLOTS_PER_KEY, FairPool
from unit.sim import clock


def test_a_small_key_does_not_wait_behind_the_backlog_of_a_large_one():
    async def scenario():
        pool, order = FairPool(slots=2, slots_per_key=2), []

        async def write(key):
            async with pool.slot(key):
                order.append(key)
                await asyncio.sleep(1)

        await asyncio.gather(*[write("large") for _ in range(50)], write("small"))
        return order

    assert clock.run(scenario()).index("small") <= 3


@pytest.mark.parametrize(("seconds", "width"), [(0.001, 14), (0.011, 20), (1, SLOTS_PER_KEY)])
def test_a_key_gets_more_slots_the_further_away_the_server_is(seconds, width):
    async def scenario():
        pool, held, most = FairPool(), set(), 0

        async def write(number):
            nonlocal most
            async with pool.slot("large"):
                held.add(number)
                most = max(most, len(held))
                await asyncio.sleep(seconds * len(held))  # Waiting in line is not distance.
                held.remove(number)

        await asyncio.gather(*map(write, range(200)))
        return most

    assert clock.run(scenario()) == width


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 4) | st.none()), max_size=30))
def test_limits_hold_and_no_slot_is_lost_whoever_is_cancelled(writes):
    async def scenario():
        pool, held = FairPool(slots=3, slots_per_key=2), Counter()

        async def write(key, give_up_after):
            async with asyncio.timeout(give_up_after), pool.slot(key):
                held[key] += 1
                try:
                    assert held[key] <= 2
                    assert held.total() <= 3
                    await asyncio.sleep(1)
                finally:
                    held[key] -= 1

        ends = await asyncio.gather(*(write(*each) for each in writes), return_exceptions=True)
        assert all(end is None or isinstance(end, TimeoutError) for end in ends)
        began = clock.seconds()
        await asyncio.gather(*(write(key, None) for key in "aab"))
        assert clock.seconds() - began == 1

    clock.run(scenario())
