"""Gets a cluster: the one that `python -m e2e.local up` keeps, if there is one, else a new one.

A kept cluster belongs to a keeper process, which holds a lock on its record. A record that nobody
locks is stale.
"""

import fcntl
import json
import os
import signal
import subprocess
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from e2e.local.cache import CACHE, REPOSITORY
from e2e.local.cluster import Cluster
from e2e.local.control_plane import control_plane
from e2e.local.kind import Kind, docker_answers, kind
from e2e.local.node import Node, node
from e2e.local.processes import SetupError

# "control" is a bare control plane. "ray" runs Pods: kind, or else the built-in node.
Flavour = Literal["control", "ray"]

_CLASSES = {each.__name__: each for each in (Cluster, Kind, Node)}


@contextmanager
def cluster(flavour: Flavour) -> Generator[Cluster]:
    """A cluster that serves this checkout's CRDs. Others may be using it too."""
    if kept := attach(flavour):
        kept.install_crds()
        yield kept
    elif flavour == "control":
        with control_plane() as plane:
            yield plane.cluster
    else:
        with kind() if docker_answers() else node() as new:
            yield new


def attach(flavour: Flavour) -> Cluster | None:
    record = _read(flavour)
    return _CLASSES[record["class"]](Path(record["directory"])) if record else None


def up(flavour: Flavour) -> Cluster:
    """Start a keeper that outlives us, unless there is one, and wait for its cluster."""
    if not attach(flavour):
        command = [sys.executable, "-m", "e2e.local", "keep", flavour]
        keeper = subprocess.Popen(
            command,
            cwd=REPOSITORY,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
            text=True,
        )
        try:
            sys.stderr.writelines(keeper.stderr or [])
        except KeyboardInterrupt:
            keeper.terminate()
            keeper.communicate()
            raise
    if kept := attach(flavour):
        return kept
    raise SetupError(f"the {flavour} cluster did not start")


def keep(flavour: Flavour) -> None:
    """Be the keeper, until SIGTERM. Closing stderr tells `up` that the cluster is there."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    CACHE.mkdir(parents=True, exist_ok=True)
    with _record(flavour).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.truncate(0)
        with cluster(flavour) as new:
            record = {"pid": os.getpid(), "class": type(new).__name__, "directory": new.directory}
            print(json.dumps(record, default=str), file=file, flush=True)
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
            signal.pause()


def down(flavour: Flavour) -> None:
    """End the kept cluster, if there is one, and wait until it is gone."""
    if record := _read(flavour):
        os.kill(record["pid"], signal.SIGTERM)
        with _record(flavour).open() as file:
            fcntl.flock(file, fcntl.LOCK_SH)


def _record(flavour: Flavour) -> Path:
    return CACHE / f"kept-{flavour}.json"


def _read(flavour: Flavour) -> dict[str, Any] | None:
    if _record(flavour).exists():
        with _record(flavour).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return json.loads(file.read() or "null")
    return None
