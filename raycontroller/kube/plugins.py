"""Runs a kubeconfig's credential plugin, and leaves no process behind if it is given up.

At a terminal a plugin may prompt, so it keeps the terminal and only it is killed. Elsewhere it gets
a session of its own, and whatever it has started is killed with it.
"""

import asyncio
import os
import signal
from contextlib import suppress
from typing import Any

REAP_SECONDS = 1.0
"""A killed plugin is gone at once, unless something that it started still holds its pipes."""


async def run_to_the_end(*command: str, **options: Any) -> asyncio.subprocess.Process:
    """As `create_subprocess_exec` with both outputs piped, but the process has already ended."""
    at_terminal = os.isatty(0)
    starting = asyncio.create_task(
        asyncio.create_subprocess_exec(*command, start_new_session=not at_terminal, **options)
    )
    try:
        process = await asyncio.shield(starting)  # It may be running before we have a hold on it.
        process.stdout, process.stderr = map(_reader_of, await process.communicate())
    except asyncio.CancelledError:
        process = await starting
        with suppress(ProcessLookupError):
            if at_terminal:
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(process.communicate(), REAP_SECONDS)
        raise
    return process


def _reader_of(output: bytes) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    reader.feed_data(output)
    reader.feed_eof()
    return reader
