"""The benchmarks report what was measured, and no more."""

import asyncio
import random
import socket
from xml.etree import ElementTree

import pytest

from e2e.bench import render, results
from e2e.bench.trial import AtLeast, Figure, Measurement
from e2e.local import relay

MEASUREMENT = Measurement("start", ("ours", "peer"), {"seconds": Figure("A < B", "s")}, dict)


def save(directory, contender, *values, scale=1):
    for index, value in enumerate(values):
        results.save(
            directory, MEASUREMENT, scale, contender, {"seconds": value}, replace=not index
        )
    return list(render.lines([results.read(directory, "start")]))


def test_table_gives_median_range_and_gain(tmp_path):
    save(tmp_path, "ours", 2, 9, 1)
    row = render.table(save(tmp_path, "peer", 5)).splitlines()[-1]
    assert row == "| A < B | 2 s (1 to 9) | 5 s (one run) |  |  | 2.50x |  |"


def test_run_that_was_cut_short_is_shown_as_a_bound(tmp_path):
    save(tmp_path, "ours", 2)
    lines = save(tmp_path, "peer", AtLeast(40))
    assert lines[0].gain_over("peer") == "over 20.00x"
    assert "over 40 s" in ElementTree.fromstring(render.chart(lines)).itertext()


def test_runs_at_different_scales_are_never_compared(tmp_path):
    save(tmp_path, "peer", 50)
    [line] = save(tmp_path, "ours", 1, scale=0.1)
    assert (line.title, list(line.summaries)) == ("A < B (at 0.1 of the size)", ["ours"])


@pytest.mark.parametrize("delay_seconds", [0, 0.02])
async def test_relay_delivers_every_byte_in_order(delay_seconds):
    payload = random.Random(0).randbytes(2_000_000)

    async def echo(reader, writer):
        writer.write(await reader.readexactly(len(payload)))

    far, near = (socket.create_server(("127.0.0.1", 0)) for _ in range(2))
    forward = relay.forward(far.getsockname()[1], delay_seconds)
    with relay.serving(far, echo), relay.serving(near, forward):
        reader, writer = await asyncio.open_connection(*near.getsockname())
        writer.write(payload)
        assert await reader.read() == payload
        writer.close()
