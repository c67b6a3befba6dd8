from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.api import schedule

seeded = settings(derandomize=True, deadline=None, database=None)
START = datetime(2027, 1, 2, 10, 0, tzinfo=UTC)  # A Saturday.


def ticks(text, count, zone=None, start=START):
    parsed, found = schedule.parse(text, zone), [start]
    for _ in range(count):
        found.append(parsed.next_after(found[-1]))
    return [f"{tick:%m-%d %H:%M}" for tick in found[1:]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("* * * * *", ["01-02 10:01", "01-02 10:02"]),
        ("40/15 * ? * ?", ["01-02 10:40", "01-02 10:55", "01-02 11:40"]),
        ("0 0 1 FEB-apr/2 *", ["02-01 00:00", "04-01 00:00"]),
        ("@hourly", ["01-02 11:00"]),
        ("@weekly", ["01-03 00:00", "01-10 00:00"]),
        ("@every 1h30m", ["01-02 11:30", "01-02 13:00"]),
        # Either day field may match, unless one is a bare star.
        ("0 0 5 * mon", ["01-04 00:00", "01-05 00:00", "01-11 00:00"]),
        ("0 0 */10 * mon", ["01-04 00:00", "01-11 00:00", "01-18 00:00", "01-21 00:00"]),
        ("0 0 */1 * mon", ["01-04 00:00", "01-11 00:00"]),
        ("0 0 30 2 mon", ["02-01 00:00"]),
        # A step ends at Saturday: it does not reach a second Sunday.
        ("0 0 * * 5/2", ["01-08 00:00", "01-15 00:00"]),
        ("0 0 29 2 *", ["02-29 00:00"]),
    ],
)
def test_a_schedule_fires_when_a_kubernetes_cronjob_would(text, expected):
    assert ticks(text, len(expected)) == expected


def test_a_time_that_the_clocks_skip_does_not_fire():
    start = datetime(2027, 3, 27, tzinfo=UTC)
    assert ticks("30 2 * * *", 2, "Europe/Paris", start) == ["03-27 01:30", "03-29 00:30"]


def test_a_time_that_the_clocks_repeat_fires_twice():
    start = datetime(2027, 10, 31, tzinfo=UTC)
    expected = ["10-31 00:30", "10-31 01:30", "11-01 01:30"]
    assert ticks("30 2 * * *", 3, "Europe/Paris", start) == expected


def test_without_a_zone_the_default_one_counts():
    daily = schedule.parse("@daily", None, ZoneInfo("Asia/Tokyo"))
    assert daily.next_after(START) == START.replace(hour=15)


@pytest.mark.parametrize("text", ["* * * * *", "@every 1m"])
def test_the_latest_of_fifty_million_missed_ticks_is_found(text):
    until = START.replace(year=2127, second=59)
    assert schedule.parse(text).latest(after=START, until=until) == until.replace(second=0)
    assert schedule.parse(text).latest(after=START, until=START.replace(second=59)) is None
    assert schedule.parse(text).latest(after=until, until=START) is None


@pytest.mark.parametrize(
    "text",
    [
        *("", "* * * *", "* * * * * *", "60 * * * *", "* * * * 7", "5-1 * * * *", "*/0 * * * *"),
        *("0 0 L * *", "0 0 * * 1#2", "0 0 30 2 *", "TZ=UTC * * * * *", "@often"),
        *("@every", "@every 0s", "@every 1d", "1," * 600 + "1 * * * *"),
    ],
)
def test_a_bad_schedule_is_refused(text):
    with pytest.raises(schedule.ScheduleError):
        schedule.parse(text)


@pytest.mark.parametrize("name", ["Mars/Olympus", "", "Europe", "../UTC", "a\0", "a/" * 3000 + "a"])
def test_a_bad_zone_is_refused(name):
    with pytest.raises(schedule.TimeZoneError):
        schedule.parse("@daily", name)


# Changes of the clocks: by an hour, by half an hour, and at midnight.
CHANGES = [
    ("Europe/Paris", datetime(2025, 3, 30, 1, tzinfo=UTC)),
    ("Europe/Paris", datetime(2025, 10, 26, 1, tzinfo=UTC)),
    ("Australia/Lord_Howe", datetime(2025, 4, 5, 15, tzinfo=UTC)),
    ("America/Santiago", datetime(2025, 4, 6, 3, tzinfo=UTC)),
    ("America/Santiago", datetime(2025, 9, 7, 4, tzinfo=UTC)),
]


@seeded
@given(
    st.sampled_from(CHANGES),
    st.integers(-7200, 7200),
    st.sets(st.sampled_from([0, 15, 30, 45]), min_size=1),
    st.sets(st.sampled_from([23, 0, 1, 2, 3]), min_size=1),
)
def test_ticks_agree_with_watching_the_clock(change, offset, minutes, hours):
    name, moment = change
    after, until = moment + timedelta(seconds=offset), moment + timedelta(days=2, seconds=offset)
    quarters = (moment + n * timedelta(minutes=15) for n in range(-8, 201))
    clock = {time: time.astimezone(ZoneInfo(name)) for time in quarters if after < time <= until}
    seen = [time for time, wall in clock.items() if wall.minute in minutes and wall.hour in hours]

    fields = [",".join(map(str, values)) for values in (minutes, hours)]
    parsed = schedule.parse(" ".join([*fields, "* * *"]), name)
    assert [parsed.next_after(time) for time in [after, *seen[:-1]]] == seen
    assert parsed.latest(after=after, until=until) == seen[-1]


@seeded
@given(st.lists(st.from_regex(r"\*|[*?0-9][-/,0-9]{0,3}", fullmatch=True), min_size=5, max_size=5))
def test_any_schedule_is_refused_or_fires(fields):
    with suppress(schedule.ScheduleError):
        assert schedule.parse(" ".join(fields)).next_after(START) > START
