"""A stand-in for one head's Jobs API, on loopback. A job does nothing until a test moves it."""

import base64
import hashlib
import json
import time
from contextlib import AbstractContextManager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from e2e.harness.api import Json
from e2e.harness.servers import running

_WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class JobsApi(ThreadingHTTPServer):
    def __init__(self, address: str, port: int) -> None:
        super().__init__((address, port), _Handler)
        self.jobs: dict[str, Json] = {}
        self.packages: set[str] = set()
        self.requests: list[tuple[str, str]] = []
        self.log = ""
        self.token = ""
        self.refusal: tuple[int, str] | None = None
        """The answer to every submission."""

    def end(self, job_id: str, status: str) -> None:
        self.jobs[job_id] = self.jobs[job_id] | {"status": status, "end_time": _now()}

    def answer(self, method: str, path: str, body: Json) -> tuple[int, object]:
        self.requests.append((method, path))
        match method, [unquote(part) for part in path.split("/")[2:]]:
            case "GET", ["version"]:
                return 200, {"session_name": f"session-{id(self)}"}
            case "PUT", ["packages", _, _]:
                self.packages.add(path)
                return 200, ""
            case "GET", ["packages", _, _] if path in self.packages:
                return 200, ""
            case "POST", ["jobs", ""] if self.refusal:
                return self.refusal
            case "POST", ["jobs", ""] if body["submission_id"] in self.jobs:
                return 500, "Please use a different submission_id"
            case "POST", ["jobs", ""]:
                self.jobs[body["submission_id"]] = body | {
                    "status": "RUNNING",
                    "start_time": _now(),
                }
                return 200, {}
            case "GET", ["jobs", job] if job in self.jobs:
                return 200, self.jobs[job]
            case "GET", ["jobs", job, "logs"] if job in self.jobs:
                return 200, {"logs": self.log}
            case "POST", ["jobs", job, "stop"] if job in self.jobs:
                self.end(job, "STOPPED")
                return 200, {"stopped": True}
        return 404, "Not Found"


class _Handler(BaseHTTPRequestHandler):
    server: JobsApi

    def do_GET(self) -> None:
        api = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        given = self.headers["Authorization"] or self.headers["X-Ray-Authorization"]
        status: int
        answer: object
        if self.path == "/api/authentication_mode":
            status, answer = 200, {"authentication_mode": "token" if api.token else "disabled"}
        elif given != (f"Bearer {api.token}" if api.token else None):
            status, answer = 401, "Unauthorized"
        elif self.path.endswith("/tail"):
            return self._tail()
        else:
            status, answer = api.answer(self.command, self.path, body)
        content = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
        return None

    do_POST = do_PUT = do_GET

    def _tail(self) -> None:
        """Sends the log so far and hangs up, as Ray's proxy does when its backend drops."""
        key = hashlib.sha1((self.headers["Sec-WebSocket-Key"] + _WEBSOCKET_GUID).encode())
        self.send_response(101)
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(key.digest()).decode())
        self.end_headers()
        text = self.server.log.encode()
        self.wfile.write(b"\x81\x7f" + len(text).to_bytes(8, "big") + text + b"\x88\x00")

    def log_message(self, format: str, *args: object) -> None:
        pass


def jobs_api(address: str = "127.0.0.1", port: int = 0) -> AbstractContextManager[JobsApi]:
    """For a head on the control plane, pass `kubelet.listen_address(pod)` and 8265."""
    return running(JobsApi(address, port))


def _now() -> int:
    return round(time.time() * 1000)
