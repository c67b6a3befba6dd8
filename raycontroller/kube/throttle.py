"""Limits on rates: the token bucket, and the optional one on the client's own requests."""

import asyncio
from dataclasses import dataclass


@dataclass(slots=True)
class Bucket:
    """Holds `burst` tokens, and regains one every `refill_seconds`. It can be overdrawn."""

    burst: int
    refill_seconds: float
    full_at: float = float("-inf")

    def wait_seconds(self, clock: float) -> float:
        """Until it has a token."""
        return max(self.full_at - clock - (self.burst - 1) * self.refill_seconds, 0)

    def spend(self, clock: float) -> None:
        self.full_at = max(self.full_at, clock) + self.refill_seconds


class Throttle:
    """Callers pass in the order in which they came."""

    def __init__(self, per_second: float, burst: int) -> None:
        self._bucket = Bucket(max(burst, 1), 1 / per_second)

    async def wait(self) -> None:
        clock = asyncio.get_running_loop().time()
        seconds = self._bucket.wait_seconds(clock)
        self._bucket.spend(clock)
        if seconds:
            await asyncio.sleep(seconds)
