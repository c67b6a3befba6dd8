"""Cron schedules, in the dialect of Kubernetes' CronJob.

cronsim walks the calendar. Its own dialect is Debian's, which differs in when the two day fields
are alternatives, in Sunday being 7 too, and in daylight saving time; so it is handed plain lists of
numbers and wall-clock times. Here a time that the clocks skip does not fire, and one that they
repeat fires twice. All ticks are whole seconds in UTC.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from raycontroller.api import duration

# Characters; naming every value of every field takes under 500.
MAX_LENGTH = 1024

_SECOND = timedelta(seconds=1)
_MACROS = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_TERM = re.compile(r"(?:([*?])|(\w+)(?:-(\w+))?)(?:/([0-9]+))?", re.ASCII)


class ScheduleError(ValueError):
    """The schedule cannot be read, or never fires."""


class TimeZoneError(ValueError):
    """No time zone has that name."""


class Schedule(ABC):
    @abstractmethod
    def next_after(self, time: datetime) -> datetime | None:
        """The first tick later than `time`; None if there is none in fifty years."""

    @abstractmethod
    def latest(self, *, after: datetime, until: datetime) -> datetime | None:
        """The last tick in (after, until], found without walking through the others."""


@dataclass(frozen=True)
class _Every(Schedule):
    """Counts from the time that it is asked about: the last tick, or the object's creation."""

    period: timedelta

    def next_after(self, time: datetime) -> datetime:
        return _to_second(time) + self.period

    def latest(self, *, after: datetime, until: datetime) -> datetime | None:
        start = _to_second(after)
        periods = (until - start) // self.period
        return start + periods * self.period if periods > 0 else None


@dataclass(frozen=True)
class _Calendar(Schedule):
    expression: str
    zone: tzinfo

    def next_after(self, time: datetime) -> datetime | None:
        time = _to_second(time)
        # If the clocks are about to go back, wall times that have passed will come again.
        day = timedelta(days=1)
        start = min(self._wall(time), self._wall(time + day) - day)
        ticks: list[datetime] = []
        for wall in CronSim(self.expression, start):
            instants = self._instants(wall)
            ticks += [instant for instant in instants if instant > time]
            if instants and instants[0] > time:
                break
        return min(ticks, default=None)

    def latest(self, *, after: datetime, until: datetime) -> datetime | None:
        # Bisects. `found` is a tick, and none lies in (bound, until].
        found, bound = self.next_after(after), _to_second(until)
        if found is None or found > bound:
            return None
        while found < bound:
            middle = _to_second(found + (bound - found) / 2)
            tick = self.next_after(middle)
            if tick is not None and tick <= bound:
                found = tick
            else:
                bound = middle
        return found

    def _wall(self, instant: datetime) -> datetime:
        return instant.astimezone(self.zone).replace(tzinfo=None, fold=0)

    def _instants(self, wall: datetime) -> list[datetime]:
        """When the zone's clocks show this time, in order: never, once or twice."""
        both = {wall.replace(tzinfo=self.zone, fold=fold).astimezone(UTC) for fold in (0, 1)}
        return sorted(instant for instant in both if self._wall(instant) == wall)


@dataclass(frozen=True)
class _Field:
    name: str
    low: int
    high: int
    words: str = ""

    def expand(self, text: str) -> str:
        """`*`, or a list of numbers. Only a bare star leaves the other day field in sole charge."""
        values: set[int] = set()
        star = False
        for term in text.split(","):
            match = _TERM.fullmatch(term)
            if not match:
                raise ScheduleError(f"cannot read {term!r} in the {self.name} field")
            every, first, last, step = match.groups()
            low = self.low if every else self._number(first)
            high = self._number(last) if last else self.high if every or step else low
            stride = int(step or 1)
            if low > high or stride == 0:
                raise ScheduleError(f"{term!r} names no {self.name}")
            values.update(range(low, high + 1, stride))
            star = star or (bool(every) and stride == 1)
        return "*" if star else ",".join(map(str, sorted(values)))

    def _number(self, text: str) -> int:
        if text.lower() in (words := self.words.split()):
            return self.low + words.index(text.lower())
        if not text.isdigit() or not self.low <= int(text) <= self.high:
            raise ScheduleError(f"the {self.name} is {text!r}, not {self.low} to {self.high}")
        return int(text)


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of the week", 0, 6, "sun mon tue wed thu fri sat"),
)


def parse(text: str, time_zone: str | None = None, default_zone: tzinfo = UTC) -> Schedule:
    """Raises ScheduleError or TimeZoneError."""
    if len(text) > MAX_LENGTH:
        raise ScheduleError(f"a schedule has at most {MAX_LENGTH} characters")
    text = text.strip()
    in_zone = zone(time_zone, default_zone)
    if text.startswith("@every "):
        return _Every(_period(text.removeprefix("@every ").strip()))
    return _Calendar(_expression(_MACROS.get(text, text)), in_zone)


def zone(name: str | None, default: tzinfo = UTC) -> tzinfo:
    if name is None or name == "Local":
        return default
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError, TypeError, RecursionError) as error:
        raise TimeZoneError("no time zone has this name") from error


def _period(text: str) -> timedelta:
    try:
        period = duration.parse(text)
    except duration.DurationError as error:
        raise ScheduleError(str(error)) from error
    if period <= timedelta():
        raise ScheduleError("`@every` needs a duration above zero")
    return max(period // _SECOND, 1) * _SECOND


@lru_cache(maxsize=1024)  # Every pass parses its schedule again.
def _expression(text: str) -> str:
    parts = text.split()
    if "TZ" in text:
        raise ScheduleError("a time zone belongs in `timeZone`, not in the schedule")
    if text.startswith("@"):
        raise ScheduleError(f"the macros are {', '.join(_MACROS)} and @every DURATION")
    if len(parts) != len(_FIELDS):
        raise ScheduleError(f"it has {len(parts)} fields, not {len(_FIELDS)}")
    expression = " ".join(field.expand(part) for field, part in zip(_FIELDS, parts, strict=True))
    try:
        CronSim(expression, datetime.fromtimestamp(0, UTC))
    except CronSimError as error:
        raise ScheduleError("that day never occurs in those months") from error
    return expression


def _to_second(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(microsecond=0)
