"""Runs a stand-in HTTP server beside a synchronous test."""

import threading
from collections.abc import Generator
from contextlib import contextmanager
from http.server import HTTPServer

# Shutting down waits this long at most, and a test may have many servers.
_POLL_SECONDS = 0.02


@contextmanager
def running[ServerT: HTTPServer](server: ServerT) -> Generator[ServerT]:
    """Serves on a thread for the length of the block, and then closes the server."""
    with server:
        threading.Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
