import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.runtime.backoff import Backoff
from raycontroller.runtime.workqueue import Closed, WorkQueue
from unit.sim import clock

virtual = pytest.mark.virtual_time


@pytest.fixture
def queue():
    return WorkQueue(Backoff(first_seconds=1, longest_seconds=8))


async def take(queue):
    async with queue.next() as key:
        return key


@virtual
async def test_duplicates_collapse(queue):
    for key in "abab":
        queue.add(key)
    assert [await take(queue), await take(queue), len(queue)] == ["a", "b", 0]


@virtual
async def test_a_key_added_while_running_runs_exactly_once_more(queue):
    queue.add("a")
    async with queue.next():
        queue.add("a")
        queue.add("a")
        assert len(queue) == 0
    assert [await take(queue), len(queue)] == ["a", 0]


@virtual
async def test_a_cancelled_worker_gives_its_key_back(queue):
    async def hold():
        async with queue.next():
            await asyncio.Event().wait()

    queue.add("a")
    worker = asyncio.create_task(hold())
    await clock.until(lambda: not queue)
    queue.add("a")
    worker.cancel()
    assert await take(queue) == "a"


@virtual
async def test_real_changes_go_before_the_initial_list(queue):
    for key in "abc":
        queue.add(key, idle=True)
    queue.add("d")
    queue.add("c")
    assert [await take(queue) for _ in range(4)] == list("dcab")


@virtual
async def test_of_two_delays_the_earlier_wins(queue):
    for seconds in (9, 3, 6):
        queue.add_after("a", seconds)
    await take(queue)
    assert clock.seconds() == 3
    await asyncio.sleep(60)
    assert not queue


@virtual
async def test_retries_double_up_to_the_limit_and_start_over_when_forgotten(queue):
    async def wait_for_retry():
        began = clock.seconds()
        queue.retry("a")
        await take(queue)
        return clock.seconds() - began

    assert [await wait_for_retry() for _ in range(5)] == [1, 2, 4, 8, 8]
    queue.forget("a")
    assert await wait_for_retry() == 1


@virtual
async def test_a_fresh_change_does_not_wait_for_a_retry(queue):
    queue.retry("a")
    queue.add("a")
    await take(queue)
    assert clock.seconds() == 0


@virtual
async def test_closing_releases_every_waiter(queue):
    waiters = [asyncio.create_task(take(queue)) for _ in range(3)]
    queue.close()
    assert all(
        isinstance(end, Closed) for end in await asyncio.gather(*waiters, return_exceptions=True)
    )


def test_a_long_outage_cannot_overflow_the_back_off():
    assert Backoff(0.1, 30).after(10**6) == 30


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans(), st.integers(0, 3)), max_size=30))
def test_no_key_runs_twice_at_once_and_every_add_is_followed_by_a_run(adds):
    async def scenario():
        queue, running, owed, overlaps = WorkQueue(Backoff(1, 1)), set(), set(), []

        async def work():
            while True:
                async with queue.next() as key:
                    overlaps.extend(running & {key})
                    running.add(key)
                    owed.discard(key)
                    await asyncio.sleep(2)
                    running.remove(key)

        workers = [asyncio.create_task(work()) for _ in range(2)]
        for key, idle, pause in adds:
            owed.add(key)
            queue.add(key, idle=idle)
            await asyncio.sleep(pause)
        await asyncio.sleep(60)
        assert not any(worker.done() for worker in workers)
        return owed, overlaps

    assert clock.run(scenario()) == (set(), [])
