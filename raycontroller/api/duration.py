"""Durations as Go writes them (`90s`, `1h30m`, `1.5h`), to the microsecond."""

import re
from datetime import timedelta
from decimal import Decimal

# Characters; far more than any duration needs, and few enough to parse at once.
MAX_LENGTH = 64
# Go counts nanoseconds in 64 bits: about 292 years.
MAX_NANOSECONDS = 2**63 - 1

_NANOSECONDS = {
    "ns": 1,
    "us": 10**3,
    "\N{MICRO SIGN}s": 10**3,
    "\N{GREEK SMALL LETTER MU}s": 10**3,
    "ms": 10**6,
    "s": 10**9,
    "m": 60 * 10**9,
    "h": 3600 * 10**9,
}
_TERM = re.compile(rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_NANOSECONDS)})")
_DURATION = re.compile(rf"[+-]?(?:0|(?:{_TERM.pattern})+)")


class DurationError(ValueError):
    """The text is no duration, or is beyond the limits."""


def parse(text: str) -> timedelta:
    """May be zero or negative."""
    if len(text) > MAX_LENGTH:
        raise DurationError(f"a duration has at most {MAX_LENGTH} characters")
    if not _DURATION.fullmatch(text):
        raise DurationError(f"{text!r} is not a duration such as 90s or 1h30m")
    nanoseconds = sum(int(Decimal(n) * _NANOSECONDS[unit]) for n, unit in _TERM.findall(text))
    if nanoseconds > MAX_NANOSECONDS:
        raise DurationError(f"{text!r} is too long a duration")
    duration = timedelta(microseconds=nanoseconds // 1000)
    return -duration if text.startswith("-") else duration


def parse_or_seconds(text: str) -> timedelta:
    """As `parse`, but a bare whole number counts as seconds."""
    return parse(f"{text}s" if text.isascii() and text.isdigit() else text)
