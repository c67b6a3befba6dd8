"""An optional limit on the client's own rate of requests."""

import asyncio


class Throttle:
    """A token bucket. Callers pass in the order in which they came."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._gap = 1 / per_second
        self._credit = (max(burst, 1) - 1) * self._gap
        self._next = float("-inf")

    async def wait(self) -> None:
        now = asyncio.get_running_loop().time()
        turn = max(self._next, now - self._credit)
        self._next = turn + self._gap
        if turn > now:
            await asyncio.sleep(turn - now)
