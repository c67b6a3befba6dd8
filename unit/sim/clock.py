"""An event loop whose clock jumps to the next timer whenever nothing else can run.

An hour's wait costs nothing, and the same program always interleaves the same way. The loop has no
sockets and no threads. Mark an async test `virtual_time` to run it here.
"""

import asyncio
from collections.abc import Callable, Coroutine
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

EPOCH = datetime(2030, 1, 1, tzinfo=UTC)
"""The wall time at which every loop starts."""
TICK_SECONDS = 1e-6
"""The shortest wait. A shorter one could be lost in rounding, and be asked for again for ever."""
MOST_TURNS = 50_000
"""Of the loop, at one instant."""

T = TypeVar("T")


class Deadlock(Exception):
    """Every task waits, and no timer will ever wake one."""


class Livelock(Exception):
    """The clock stands still, because there is always something to run."""


class VirtualLoop(asyncio.BaseEventLoop):
    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        self._turns = 0
        self._selector = self
        # The default is below what a float can tell apart after some simulated months.
        self._clock_resolution = 1e-7

    def time(self) -> float:
        return self._now

    def select(self, timeout: float | None) -> tuple[()]:
        """Where a real loop would sleep."""
        if timeout is None:
            raise Deadlock
        self._turns = 0 if timeout >= TICK_SECONDS / 2 else self._turns + 1
        if self._turns > MOST_TURNS:
            self._turns = 0
            raise Livelock("a task runs again and again, and never waits")
        self._now += timeout
        return ()

    def call_later(self, delay: float, *args: Any, **kwargs: Any) -> asyncio.TimerHandle:
        return super().call_later(max(delay, TICK_SECONDS) if delay > 0 else 0, *args, **kwargs)

    def _process_events(self, events: object) -> None:
        """There is no I/O."""

    def _write_to_self(self) -> None:
        """There is no sleep to interrupt."""


def run(main: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(main)


def seconds() -> float:
    return asyncio.get_running_loop().time()


def now() -> datetime:
    """Wall time. Pass this as the runtime's `now`."""
    return EPOCH + timedelta(seconds=seconds())


def timestamp(later_seconds: float = 0) -> str:
    return (now() + timedelta(seconds=later_seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


async def until(condition: Callable[[], T], within: float = 600, every: float = 0.05) -> T:
    """The condition's first true value. Fails if none comes within that many seconds."""
    deadline = seconds() + within
    while not (value := condition()):
        assert seconds() < deadline, f"still not so after {within} s"
        await asyncio.sleep(every)
    return value
