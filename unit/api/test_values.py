"""Quantities, durations, versions and option annotations."""

import re
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.api import annotations, duration, quantity
from raycontroller.api.validation import validate
from raycontroller.api.version import ray_version
from unit.api.examples import resource

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("written", "amount", "canonical"),
    [
        ("0", "0", "0"),
        ("0.5", "0.5", "500m"),
        (0.1, "0.1", "100m"),
        (1e-05, "0.00001", "10u"),
        ("1000m", "1", "1"),
        (2000, "2000", "2k"),
        ("+.5k", "500", "500"),
        ("1024Mi", "1073741824", "1Gi"),
        ("1.5Gi", "1610612736", "1536Mi"),
        ("0.5Ki", "512", "512"),
        ("1E", "1e18", "1E"),
        ("1E3", "1000", "1k"),
        ("0.1n", "1e-9", "1n"),
        ("-1500m", "-1.5", "-1500m"),
    ],
)
def test_a_quantity_is_read_exactly_and_written_canonically(written, amount, canonical):
    assert quantity.parse(written) == Decimal(amount)
    assert quantity.format(Decimal(amount), binary=quantity.is_binary(written)) == canonical


@pytest.mark.parametrize(
    "text", ["", "2GB", "1 Gi", "1K", "1e1.5", "1e999999999", "9Ei", "1" * 65, "NaN", "²", True]
)
def test_what_is_no_quantity_is_refused(text):
    with pytest.raises(quantity.QuantityError):
        quantity.parse(text)


@seeded
@given(st.integers(-(10**27), 10**27), st.booleans())
def test_formatting_a_quantity_loses_nothing(nanos, binary):
    amount = Decimal(f"{nanos}e-9")
    text = quantity.format(amount, binary=binary)
    assert quantity.parse(text) == amount
    assert re.match(quantity.PATTERN, text)


@seeded
@given(st.text("0123456789.+-eEKMGikmn ", max_size=12))
def test_any_text_is_a_quantity_or_a_clear_error(text):
    with suppress(quantity.QuantityError):
        assert quantity.parse(quantity.format(quantity.parse(text))) == quantity.parse(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0", 0), ("90s", 90), ("1h30m", 5400), ("1.5h", 5400), ("-2m", -120), ("1500ms", 1.5)],
)
def test_a_duration_is_read_as_go_reads_it(text, seconds):
    assert duration.parse(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize("text", ["", "5", "1d", "1h 2m", "s", ".s", "3000000h", "1" * 99 + "s"])
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(duration.DurationError):
        duration.parse(text)


@seeded
@given(st.integers(0, 10**5), st.integers(0, 999), st.integers(0, 999))
def test_the_terms_of_a_duration_add_up(hours, minutes, millis):
    expected = timedelta(hours=hours, minutes=minutes, milliseconds=millis)
    assert duration.parse(f"{hours}h{minutes}m{millis}ms") == expected
    assert duration.parse_or_seconds(str(hours)) == timedelta(seconds=hours)


@pytest.mark.parametrize(
    ("text", "version"),
    [("2.9", (2, 9, 0)), ("v2.52.1-py311", (2, 52, 1)), ("nightly", None), (None, None)],
)
def test_a_version_is_the_numbers_at_the_start(text, version):
    assert ray_version(text) == version


@pytest.mark.parametrize(
    ("declare", "arguments", "good", "value", "bad"),
    [
        (annotations.flag, {"default": False}, "True", True, "yes"),
        (annotations.choice, {"choices": ("a", "b"), "default": "a"}, "b", "b", "c"),
        (annotations.count, {"default": 1}, "3", 3, "-1"),
        (annotations.duration, {"default": None}, "90", timedelta(seconds=90), "-1s"),
    ],
)
def test_a_bad_option_reads_as_its_default_and_is_reported(declare, arguments, good, value, bad):
    option = declare("example", kinds=("RayCluster",), doc="", **arguments)
    try:
        assert option.read({option.key: good}) == value
        assert option.read({option.key: bad}) == option.read({}) == arguments["default"]
        [problem] = validate(resource("RayCluster", annotations={option.key: bad}))
        assert problem.field == 'metadata.annotations["raycontroller/example"]'
    finally:
        del annotations.OPTIONS[option.key]
