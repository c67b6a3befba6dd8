"""Follows one kind of object in a namespace, on a thread."""

import json
import threading
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress

import urllib3

from e2e.harness.api import METADATA_ONLY, Json
from e2e.harness.kube import Kube


@contextmanager
def watching(
    kube: Kube, kind: str, on_change: Callable[[Json], object], *, metadata_only: bool = False
) -> Generator[None]:
    """Call `on_change` with each object that exists, is added or is modified during the block."""
    version = "0"
    stopping = False
    reopening = threading.Lock()

    def connect() -> urllib3.BaseHTTPResponse:
        headers = METADATA_ONLY if metadata_only else None
        query = {"watch": "true", "resourceVersion": version}
        return kube.api.send("GET", kube.path(kind), headers=headers, stream=True, **query)

    def follow() -> None:
        nonlocal stream, version
        with suppress(urllib3.exceptions.HTTPError):
            while True:
                for line in stream:
                    if stopping:  # A socket that was shut down may still yield undecrypted bytes.
                        return
                    event = json.loads(line)
                    # An error has no version, so the next watch starts from the present state.
                    version = event["object"]["metadata"].get("resourceVersion", "0")
                    if event["type"] in ("ADDED", "MODIFIED"):
                        on_change(event["object"])
                with reopening:  # The API server drops a watcher that falls behind.
                    if stopping:
                        return
                    stream = connect()

    stream = connect()
    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        with reopening, suppress(OSError, RuntimeError, ValueError):  # It has ended already.
            stopping = True
            stream.shutdown()
        thread.join()
        stream.close()
