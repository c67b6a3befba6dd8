"""The directory that keeps programs and images between runs, and how its entries are made.

An entry either is whole or does not exist, whatever interrupts its making and however many
processes ask for it at once. Deleting the directory is safe while no cluster is up.
"""

import fcntl
import os
import shutil
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "raycontroller"
REPOSITORY = Path(__file__).resolve().parents[2]


@contextmanager
def step(doing: str) -> Generator[None]:
    """Show that something slow is under way, and afterwards how long it took."""
    console = Console(stderr=True, markup=False, highlight=False)
    started = time.monotonic()
    if not console.is_terminal:
        console.print(f"{doing} ...")
    with console.status(doing):
        yield
    console.print(f"{doing}: done in {time.monotonic() - started:.0f} s")


def cached(name: str, doing: str, make: Callable[[Path], object]) -> Path:
    """The directory `name` in the cache, which `make` fills if that was never finished."""
    entry = CACHE / name
    finished = entry.with_name(f"{entry.name}.finished")
    entry.parent.mkdir(parents=True, exist_ok=True)
    with entry.with_name(f"{entry.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (finished.exists() and entry.exists()):
            finished.unlink(missing_ok=True)
            shutil.rmtree(entry, ignore_errors=True)
            entry.mkdir()
            with step(doing):
                make(entry)
            finished.touch()
    return entry
