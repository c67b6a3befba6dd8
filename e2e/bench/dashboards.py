"""Stand-ins for many Ray dashboards, on loopback. Each runs one job, or one Serve config."""

import asyncio
import json
import re
import socket
import time
from collections.abc import Generator
from contextlib import contextmanager
from functools import partial
from urllib.parse import urlsplit

from e2e.harness.api import Json
from e2e.local import relay

_PORT = 8265


class Dashboards:
    """Everything is keyed by the name of the RayCluster."""

    def __init__(self) -> None:
        self.jobs: dict[str, Json] = {}
        self.configs: dict[str, Json] = {}
        self.hanging: set[str] = set()
        self._listeners: list[asyncio.Server] = []
        self._loop: asyncio.AbstractEventLoop | None = None

    @contextmanager
    def serving(self) -> Generator[str]:
        """Yields the URL of an HTTP proxy that answers for every head Service, by its name."""
        listener = socket.create_server(("127.0.0.1", 0))
        with relay.serving(listener, partial(self._converse, None)) as self._loop:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            for each in self._listeners:
                self._loop.call_soon_threadsafe(each.close)

    def listen(self, cluster: str, address: str, port: int = _PORT) -> None:
        """Answer for one cluster at the address where the API server's proxy looks for it."""
        assert self._loop
        handler = relay.closing(partial(self._converse, cluster))
        started = asyncio.start_server(handler, address, port)
        self._listeners.append(asyncio.run_coroutine_threadsafe(started, self._loop).result())

    def succeed(self, cluster: str) -> None:
        ending = {"status": "SUCCEEDED", "end_time": _now(), "driver_exit_code": 0}
        self.jobs[cluster] = self.jobs[cluster] | ending

    async def _converse(
        self, known: str | None, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        # aiohttp's server would cost several times the CPU, which the operators are short of.
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            length = re.search(r"content-length: (\d+)", head, re.IGNORECASE)
            body = await reader.readexactly(int(length[1]) if length else 0)
            method, target, _ = head.split(maxsplit=2)
            cluster = known or re.findall(r"//(.+?)-head-svc", target)[0]
            if cluster in self.hanging:
                await reader.read()
                return
            answer = self._answer(cluster, method, urlsplit(target).path, body)
            content = json.dumps(answer).encode()
            status = b"404 Not Found" if answer is None else b"200 OK"
            writer.write(
                b"HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
                % (status, len(content), content)
            )

    def _answer(self, cluster: str, method: str, path: str, body: bytes) -> object:
        job = self.jobs.get(cluster)
        match method, path.strip("/").split("/")[1:]:
            case "GET", ["authentication_mode"]:
                return {"authentication_mode": "token"}
            case "POST", ["jobs"]:
                request = json.loads(body)
                state = {"type": "SUBMISSION", "status": "RUNNING", "start_time": _now()}
                self.jobs[cluster] = request | state | {"message": "Job is currently running."}
                return dict.fromkeys(["job_id", "submission_id"], request["submission_id"])
            case "GET", ["jobs"]:
                return [job] if job else []
            case "GET", ["jobs", _]:
                return job
            case "PUT", ["serve", "applications"]:
                self.configs[cluster] = json.loads(body)
                return ""
            case "GET", ["serve", "applications"]:
                config = self.configs.get(cluster, {})
                running = {
                    each["name"]: {"status": "RUNNING", "deployed_app_config": each}
                    for each in config.get("applications", ())
                }
                return {"applications": running, "applied_config_id": config.get("config_id")}
            case "GET", ["healthz"]:
                return "success"
        return None


def _now() -> int:
    return round(time.time() * 1000)
