"""A bounded pool of write slots, shared fairly between keys."""

import asyncio
from collections import Counter, OrderedDict, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

SLOTS = 32
"""Writes in flight. An API server gains nothing from more, and its other clients would lose."""
SLOTS_PER_KEY = 12
"""Enough to keep a server busy from 20 ms away. More would only stand in line there, ahead of
everybody else's requests."""


class FairPool:
    """Waiting keys take turns, however many writes each has."""

    def __init__(self, slots: int = SLOTS, slots_per_key: int = SLOTS_PER_KEY) -> None:
        self.slots_per_key = slots_per_key
        self._free = slots
        self._held: Counter[Hashable] = Counter()
        self._waiting: OrderedDict[Hashable, deque[asyncio.Future[None]]] = OrderedDict()

    @asynccontextmanager
    async def slot(self, key: Hashable) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, deque()).append(turn)
        self._grant()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._free += 1
                self._held[key] -= 1
                if not self._held[key]:
                    del self._held[key]
                self._grant()

    def _grant(self) -> None:
        while self._free:
            key = next((k for k in self._waiting if self._held[k] < self.slots_per_key), None)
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
