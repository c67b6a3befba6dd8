"""Lets a short plan's writes overtake the long plans'.

A free slot is not enough: a long plan keeps the API server busy, and each of a short plan's stages
would stand in line there. So long plans pause for it. Callers may not assume that they do: pauses
are brief and rationed, so that no stream of short plans, and no hung one, starves the long.
"""

import asyncio
from collections.abc import Generator
from contextlib import contextmanager

LONGEST_PAUSE_SECONDS = 0.1
"""A few round trips to an idle server."""
WORK_PER_PAUSE = 4
"""After a pause, long plans run this many times as long. So they lose a fifth at most."""


class Courtesy:
    def __init__(self) -> None:
        self._clear = asyncio.Event()
        self._clear.set()
        self._next_at = float("-inf")

    async def give_way(self) -> None:
        await self._clear.wait()

    @contextmanager
    def right_of_way(self) -> Generator[None]:
        loop = asyncio.get_running_loop()
        began = loop.time()
        if began < self._next_at:
            yield
            return
        paused, self._next_at = True, float("inf")
        self._clear.clear()

        def resume() -> None:
            nonlocal paused
            if paused:
                paused = False
                self._next_at = loop.time() + (loop.time() - began) * WORK_PER_PAUSE
                self._clear.set()

        timer = loop.call_later(LONGEST_PAUSE_SECONDS, resume)
        try:
            yield
        finally:
            timer.cancel()
            resume()
