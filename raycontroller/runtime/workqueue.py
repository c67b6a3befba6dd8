"""A queue of keys that deduplicates, delays and backs off.

A key is never handed out twice at once, and one added while it is out is handed out exactly once
more. Only retries are slowed; a fresh `add` never waits. Callers may not assume any order beyond
this: keys added with `idle` come after all others.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncGenerator, Hashable
from contextlib import asynccontextmanager

from raycontroller.runtime.backoff import Backoff


class Closed(Exception):
    """The queue hands out no more keys."""


class WorkQueue[K: Hashable]:
    def __init__(self, backoff: Backoff) -> None:
        self._backoff = backoff
        # A key is in at most one of `_urgent`, `_idle` and `_running`; `_dirty` is within the last.
        self._urgent: OrderedDict[K, None] = OrderedDict()
        self._idle: OrderedDict[K, None] = OrderedDict()
        self._running: set[K] = set()
        self._dirty: set[K] = set()
        # Counts the keys in `_urgent` and `_idle`.
        self._waiting = asyncio.Semaphore(0)
        self._timers: dict[K, tuple[float, asyncio.TimerHandle]] = {}
        self._failures: dict[K, int] = {}
        self.closed = False

    def __len__(self) -> int:
        return len(self._urgent) + len(self._idle)

    def add(self, key: K, *, idle: bool = False) -> None:
        if key in self._running:
            self._dirty.add(key)
        elif key in self._idle:
            if not idle:
                self._urgent[key] = self._idle.pop(key)
        elif key not in self._urgent:
            (self._idle if idle else self._urgent)[key] = None
            self._waiting.release()

    def add_after(self, key: K, seconds: float) -> None:
        """Of two delays the earlier wins. Handing the key out cancels it."""
        loop = asyncio.get_running_loop()
        due = loop.time() + seconds
        if key not in self._timers or due < self._timers[key][0]:
            self._cancel_timer(key)
            self._timers[key] = (due, loop.call_later(max(seconds, 0), self._ring, key))

    def retry(self, key: K) -> None:
        """Add the key later, and later still each time until `forget`."""
        self._failures[key] = self._failures.get(key, 0) + 1
        self.add_after(key, self._backoff.after(self._failures[key]))

    def forget(self, key: K) -> None:
        self._failures.pop(key, None)

    def is_failing(self, key: K) -> bool:
        return key in self._failures

    def close(self) -> None:
        self.closed = True
        for key in list(self._timers):
            self._cancel_timer(key)
        self._waiting.release()

    @asynccontextmanager
    async def next(self) -> AsyncGenerator[K]:
        """Wait for a key and hold it; leaving the block in any way gives it back."""
        await self._waiting.acquire()
        if self.closed:
            self._waiting.release()  # Pass the news to the next waiter.
            raise Closed
        key, _ = (self._urgent or self._idle).popitem(last=False)
        self._cancel_timer(key)
        self._running.add(key)
        try:
            yield key
        finally:
            self._running.remove(key)
            if key in self._dirty:
                self._dirty.remove(key)
                self.add(key)

    def _ring(self, key: K) -> None:
        del self._timers[key]
        self.add(key)

    def _cancel_timer(self, key: K) -> None:
        if timer := self._timers.pop(key, None):
            timer[1].cancel()
