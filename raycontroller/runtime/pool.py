"""A bounded pool of write slots, shared fairly between keys."""

import asyncio
from collections import Counter, OrderedDict, deque
from collections.abc import AsyncGenerator, Hashable
from contextlib import asynccontextmanager

SLOTS = 32
"""Writes in flight. An API server gains nothing from more, and its other clients would lose."""
SLOTS_PER_KEY = 24
"""At most, so that a small cluster finds a slot free beside the largest."""
AT_THE_SERVER = 14
"""Of one key's writes. More would only stand in line there, ahead of everybody else's requests."""
WRITES_PER_SECOND = 600
"""More than a server takes. A key may also have as many on the way as this rate needs."""


class FairPool:
    """Waiting keys take turns, however many writes each has."""

    def __init__(self, slots: int = SLOTS, slots_per_key: int = SLOTS_PER_KEY) -> None:
        self._most_per_key = slots_per_key
        self._fastest_seconds: float | None = None
        self._free = slots
        self._held: Counter[Hashable] = Counter()
        self._waiting: OrderedDict[Hashable, deque[asyncio.Future[None]]] = OrderedDict()

    @property
    def slots_per_key(self) -> int:
        """Wider the further away the server is, as the fastest write so far has shown."""
        on_the_way = int((self._fastest_seconds or 0) * WRITES_PER_SECOND)
        return min(AT_THE_SERVER + on_the_way, self._most_per_key)

    @asynccontextmanager
    async def slot(self, key: Hashable) -> AsyncGenerator[None]:
        loop = asyncio.get_running_loop()
        turn = loop.create_future()
        self._waiting.setdefault(key, deque()).append(turn)
        self._grant()
        try:
            await turn
            began = loop.time()
            yield
            seconds = loop.time() - began
            self._fastest_seconds = min(self._fastest_seconds or seconds, seconds)
        finally:
            if not turn.cancelled():
                self._free += 1
                self._held[key] -= 1
                if not self._held[key]:
                    del self._held[key]
                self._grant()

    def _grant(self) -> None:
        width = self.slots_per_key
        while self._free:
            key = next((k for k in self._waiting if self._held[k] < width), None)
            if key is None:
                return
            turns = self._waiting.pop(key)
            turn = turns.popleft()
            if turns:
                self._waiting[key] = turns
            if not turn.cancelled():
                self._free -= 1
                self._held[key] += 1
                turn.set_result(None)
