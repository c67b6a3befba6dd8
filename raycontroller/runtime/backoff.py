"""Exponential back-off."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Backoff:
    first_seconds: float
    longest_seconds: float

    def after(self, failures: int) -> float:
        """The wait after that many failures in a row, counting from one."""
        # The exponent is clamped, or a long outage would overflow a float.
        return min(self.first_seconds * 2.0 ** min(failures - 1, 62), self.longest_seconds)
