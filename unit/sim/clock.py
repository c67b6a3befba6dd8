"""An event loop whose clock jumps to the next timer whenever nothing else can run.

An hour's wait costs nothing, and the same program always interleaves the same way. The loop has no
sockets and no threads. Mark an async test `virtual_time` to run it here.
"""

import asyncio
from collections.abc import Callable, Coroutine
from contextvars import Context, copy_context
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import Any

import msgspec

EPOCH = datetime(2030, 1, 1, tzinfo=UTC)
"""The wall time at which every loop starts."""
TICK_SECONDS = 1e-6
"""The shortest wait. A shorter one could be lost in rounding, and be asked for again for ever."""
RESOLUTION_SECONDS = 1e-7
"""Timers this close ring together. A float can still tell it apart after simulated months."""
MOST_TURNS = 50_000
"""Of the loop, at one instant."""


class Deadlock(Exception):
    """Every task waits, and no timer will ever wake one."""


class Livelock(Exception):
    """The clock stands still, because there is always something to run."""


class _Call(msgspec.Struct):
    """As much of asyncio's `Handle` as its own users need, at a fraction of the cost."""

    callback: Callable[..., object] | None
    args: tuple[object, ...]
    context: Context

    def cancel(self) -> None:
        self.callback, self.args = None, ()


class VirtualLoop(asyncio.BaseEventLoop):
    """Timers of one instant ring in the order they were set. A callback's error ends the run."""

    def __init__(self) -> None:
        super().__init__()
        self._now = 0.0
        self._turns = 0
        self._timers: list[tuple[float, int, _Call]] = []
        self._order = count()

    def time(self) -> float:
        return self._now

    def call_soon(self, callback: Any, *args: Any, context: Context | None = None) -> Any:
        call = _Call(callback, args, copy_context() if context is None else context)
        self._ready.append(call)
        return call

    call_soon_threadsafe = call_soon

    def call_at(
        self, when: float, callback: Any, *args: Any, context: Context | None = None
    ) -> Any:
        call = _Call(callback, args, copy_context() if context is None else context)
        heappush(self._timers, (when, next(self._order), call))
        return call

    def call_later(
        self, delay: float, callback: Any, *args: Any, context: Context | None = None
    ) -> Any:
        when = self._now + (max(delay, TICK_SECONDS) if delay > 0 else 0)
        return self.call_at(when, callback, *args, context=context)

    def _run_once(self) -> None:
        ready, timers = self._ready, self._timers
        self._turns += 1
        if not (ready or self._stopping):
            self._skip_ahead()
        if self._turns > MOST_TURNS:
            self._turns = 0
            raise Livelock("a task runs again and again, and never waits")
        while timers and timers[0][0] < self._now + RESOLUTION_SECONDS:
            ready.append(heappop(timers)[2])
        for _ in range(len(ready)):
            call = ready.popleft()
            if call.callback is not None:
                call.context.run(call.callback, *call.args)

    def _skip_ahead(self) -> None:
        """Where a real loop would sleep."""
        timers = self._timers
        while timers and timers[0][2].callback is None:
            heappop(timers)
        if not timers:
            raise Deadlock
        if (due := timers[0][0]) > self._now:
            if due - self._now >= TICK_SECONDS / 2:
                self._turns = 0
            self._now = due


def run[T](main: Coroutine[Any, Any, T]) -> T:
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(main)


def seconds() -> float:
    return asyncio.get_running_loop().time()


def now() -> datetime:
    """Wall time. Pass this as the runtime's `now`."""
    return EPOCH + timedelta(0, seconds())


def timestamp(later_seconds: float = 0) -> str:
    return _timestamp(int(round(seconds() + later_seconds, 6)))


@lru_cache(maxsize=1024)
def _timestamp(second: int) -> str:
    return (EPOCH + timedelta(seconds=second)).strftime("%Y-%m-%dT%H:%M:%SZ")


async def until[T](condition: Callable[[], T], within: float = 600, every: float = 0.05) -> T:
    """The condition's first true value. Fails if none comes within that many seconds."""
    deadline = seconds() + within
    while not (value := condition()):
        assert seconds() < deadline, f"still not so after {within} s"
        await asyncio.sleep(every)
    return value
