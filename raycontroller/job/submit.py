"""The submitter: waits for the operator's permit, submits one job, and prints the driver's log.

This file runs in Ray's images as `python -c`, so it must work on Python 3.7 and import only the
standard library. Its arguments, joined, are its orders as JSON. It submits only while the head
holds the permit, so any number of copies may run, at any time, against any head.
"""

from __future__ import annotations

import base64
import http.client
import importlib
import json
import os
import re
import shlex
import signal
import sys
import threading
import time
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

EAGER_SECONDS = 120.0  # Most clusters start, and most test jobs end, within this long.
EAGER_PAUSE_SECONDS = 0.1
PAUSE_SECONDS = 1.0
CONNECT_SECONDS = 2.0  # A Service without endpoints may swallow the connection.
REPLY_SECONDS = 60.0
DRAIN_SECONDS = 10.0  # Ray closes a log's stream within about 5 s of the end.
GONE_SECONDS = 10.0  # Longer than a hiccup of DNS, shorter than the operator waits for our exit.
REFUSALS = 5  # Ray may fail a submission while its agent starts.
REFETCHED_CHARS = 2**24  # A longer log is not read a second time to get its end sooner.

# As Ray's own CLI words them, for scripts that search the log.
_ENDINGS = {"SUCCEEDED": "succeeded", "FAILED": "failed", "STOPPED": "was stopped"}
_ACCOUNT_TOKEN = "/var/run/secrets/ray.io/serviceaccount/token"
_UNREACHABLE = (OSError, http.client.HTTPException, ValueError)
_REFERENCE = re.compile(r"\$(?:\((\w+)\)|\{(\w+)\}|(\w+))")
_PROVIDED = ("RAY_JOB_SUBMISSION_ID", "RAY_DASHBOARD_ADDRESS")
# Variables that every container has. An entrypoint that names one means the driver's own.
_AMBIENT = re.compile(r"HOME|HOSTNAME|PATH|PWD|USER|LANG|LC_\w+|LD_\w+|PYTHON\w+|RAY_\w+")


class Fatal(Exception):
    """Trying again in this process would not help."""


class Output:
    """The driver's log and our own remarks, on one stream.

    A container runtime reads stdout and stderr apart and merges them in no fixed order, so a
    verdict on stderr could land in the middle of the log.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._in_a_line = False

    def write(self, text: str) -> None:
        with self._lock:
            if text:
                sys.stdout.buffer.write(text.encode(errors="replace"))
                sys.stdout.buffer.flush()
                self._in_a_line = not text.endswith("\n")

    def say(self, remark: str) -> None:
        with self._lock:
            self.write(f"\n{remark}\n" if self._in_a_line else f"{remark}\n")


_output = Output()


class Dashboard:
    def __init__(self, address: str) -> None:
        self.address = address
        self.wants_token: bool | None = None
        self.closed_since: float | None = None  # While no connection can be made.

    def send(self, method: str, path: str, body: object = None) -> tuple[int, str]:
        status, text = self._exchange(method, path, body, self._headers())
        if status in (401, 403):
            raise Fatal(f"Ray refused the submitter's token with {status}")
        return status, text

    def get(self, path: str) -> Any:
        """None if Ray has no such thing."""
        status, text = self.send("GET", path)
        if status not in (200, 404):
            raise OSError(f"Ray answered {status}")
        return json.loads(text or "{}") if status == 200 else None

    def stream(self, path: str, take: Any) -> None:
        """Hands each text message of a WebSocket to `take`, until either side closes it."""
        headers = {
            "Host": self.address,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": base64.b64encode(os.urandom(16)).decode(),
            **self._headers(),
        }
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        with closing(self._connect(None)) as connection, connection.sock.makefile("rb") as reader:
            connection.send(f"GET {path} HTTP/1.1\r\n{lines}\r\n".encode())
            if b" 101 " not in reader.readline():
                raise OSError("Ray did not open the log")
            http.client.parse_headers(reader)
            message = b""
            while True:
                first, size = reader.read(2)
                if size > 125:
                    size = int.from_bytes(reader.read(2 if size == 126 else 8), "big")
                payload, opcode = reader.read(size), first & 0x0F
                if opcode == 8 or len(payload) < size:
                    return
                if opcode < 8:
                    message += payload
                    if first & 0x80:
                        take(message.decode())
                        message = b""

    def _headers(self) -> dict[str, str]:
        headers: dict[str, str] = json.loads(os.environ.get("RAY_JOB_HEADERS") or "{}")
        if self.wants_token is None:
            status, text = self._exchange("GET", "/api/authentication_mode", None, headers)
            # Ray refuses a token that it did not ask for.
            self.wants_token = (
                status != 404 and json.loads(text).get("authentication_mode") != "disabled"
            )
        return {"Authorization": f"Bearer {_token()}", **headers} if self.wants_token else headers

    def _connect(self, seconds: float | None) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection(self.address, timeout=CONNECT_SECONDS)
        try:
            connection.connect()
        except OSError:
            self.closed_since = self.closed_since or time.monotonic()
            raise
        self.closed_since = None
        connection.sock.settimeout(seconds)
        return connection

    def _exchange(
        self, method: str, path: str, body: object, headers: dict[str, str]
    ) -> tuple[int, str]:
        with closing(self._connect(REPLY_SECONDS)) as connection:
            data = None if body is None else json.dumps(body)
            connection.request(method, path, data, {"Content-Type": "application/json", **headers})
            reply = connection.getresponse()
            return reply.status, reply.read().decode(errors="replace")


def _token() -> str:
    token = os.environ.get("RAY_AUTH_TOKEN", "")
    if not token:
        path = os.environ.get("RAY_AUTH_TOKEN_PATH") or _ACCOUNT_TOKEN
        with suppress(OSError), open(path) as file:
            token = file.read()
    if not token.strip() or not token.strip().isprintable():
        raise Fatal("Ray wants a token, and the submitter has no usable one")
    return token.strip()


class Log:
    """Prints each character once, though Ray starts from the top whenever it is asked."""

    def __init__(self, ray: Dashboard, job_path: str) -> None:
        self._ray = ray
        self._path = f"{job_path}/logs"
        self._printed = 0
        self._lock = threading.Lock()
        self._job_ended = threading.Event()
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def finish(self) -> None:
        self._job_ended.set()
        if self._printed > REFETCHED_CHARS:
            self._thread.join()
            return
        try:  # The stream would take seconds more to close.
            self._show(0, (self._ray.get(self._path) or {}).get("logs", ""))
        except _UNREACHABLE as error:  # As when the driver's node has gone.
            self._thread.join(DRAIN_SECONDS)
            _output.say(f"The log may lack its end: {error}")

    def _follow(self) -> None:
        offset = 0

        def take(text: str) -> None:
            nonlocal offset
            self._show(offset, text)
            offset += len(text)

        while not self._job_ended.is_set():
            offset = 0
            with suppress(Fatal, *_UNREACHABLE):
                self._ray.stream(f"{self._path}/tail", take)
            self._job_ended.wait(PAUSE_SECONDS)

    def _show(self, offset: int, text: str) -> None:
        with self._lock:
            new = text[self._printed - offset :]
            self._printed += len(new)
            _output.write(new)


def resolve(orders: dict[str, Any], environ: dict[str, str]) -> dict[str, Any]:
    """The request, with the variables that were given to the submitter filled in."""
    own = {
        name: value
        for name, value in environ.items()
        if name in orders["declared"] or (orders["envFrom"] and not _AMBIENT.fullmatch(name))
    }

    def expand(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: expand(item) for name, item in value.items()}
        if isinstance(value, list):
            return [expand(item) for item in value]
        if isinstance(value, str):
            return _REFERENCE.sub(lambda m: own.get(m[1] or m[2] or m[3], m[0]), value)
        return value

    request = dict(orders["request"])
    request.update(
        {key: expand(request[key]) for key in request.keys() & {"runtime_env", "metadata"}}
    )
    known = {**{name: environ[name] for name in _PROVIDED if name in environ}, **own}
    used = {name: known[name] for name in orders["variables"] if name in known}
    # Assignments, so that the shell applies its own quoting rules to each use.
    prefix = "".join(f"{name}={shlex.quote(value)}; " for name, value in used.items())
    pasted = {**own, **used}
    command = re.sub(r"\$\((\w+)\)", lambda m: pasted.get(m[1], m[0]), request["entrypoint"])
    return {**request, "entrypoint": prefix + command}


def reads_local_files(runtime_env: dict[str, Any]) -> bool:
    modules = runtime_env.get("py_modules")
    paths = [runtime_env.get("working_dir"), *(modules if isinstance(modules, list) else ())]
    return (
        any(isinstance(path, str) and "://" not in path for path in paths)
        or any(isinstance(runtime_env.get(installer), str) for installer in ("pip", "uv"))
        or str(runtime_env.get("conda")).endswith((".yml", ".yaml"))
    )


def upload(ray: Dashboard, runtime_env: dict[str, Any]) -> Any:
    """Only Ray's own SDK knows how to pack files. Importing it takes seconds."""
    os.environ["RAY_AUTH_MODE"] = "token" if ray.wants_token else "disabled"
    os.environ["RAY_API_SERVER_ADDRESS"] = os.environ["RAY_ADDRESS"] = f"http://{ray.address}"
    try:
        sdk = importlib.import_module("ray.job_submission")
        headers = json.loads(os.environ.get("RAY_JOB_HEADERS") or "null")
        client = sdk.JobSubmissionClient(f"http://{ray.address}", headers=headers)
        # Not `submit_job`: the permit must be checked again between a long upload and the start.
        client._upload_working_dir_if_needed(runtime_env)
        client._upload_py_modules_if_needed(runtime_env)
        return importlib.import_module("ray.runtime_env").RuntimeEnv(**runtime_env).to_dict()
    except Exception as error:
        raise Fatal(f"Cannot prepare runtimeEnvYAML: {error}") from error


class Submitter:
    def __init__(self, orders: dict[str, Any]) -> None:
        self._orders = orders
        self._ray = Dashboard(orders["address"])
        self._request = resolve(orders, dict(os.environ))
        self._path = "/api/jobs/" + quote(self._request["submission_id"], safe="")
        self._must_upload = reads_local_files(self._request.get("runtime_env", {}))
        self._asked = False
        self._refusals = 0
        self._log: Log | None = None

    def run(self) -> int:
        self._until(self._submitted, EAGER_PAUSE_SECONDS)
        if self._orders["role"] == "guard":
            return 0
        self._log = Log(self._ray, self._path)
        job = self._until(self._ended, EAGER_PAUSE_SECONDS * 3)
        _last_words(self._orders["lastWords"] + job["status"])
        _output.say(f"Job '{self._request['submission_id']}' {_ENDINGS[job['status']]}")
        if job["status"] == "FAILED":
            _output.say(job.get("message") or "")
        return int(job["status"] == "FAILED" and self._orders["role"] == "sidecar")

    def _until(self, step: Any, eager_pause: float) -> Any:
        began, said = time.monotonic(), ""
        while True:
            try:
                result = step()
                if result:
                    return result
            except _UNREACHABLE as error:
                if str(error) != said:
                    said = str(error)
                    _output.say(f"Waiting for Ray at {self._ray.address}: {said}")
            time.sleep(eager_pause if time.monotonic() - began < EAGER_SECONDS else PAUSE_SECONDS)

    def _submitted(self) -> bool:
        permitted = self._ray.get(self._orders["permit"]) is not None
        if (permitted or not self._asked) and self._ray.get(self._path) is not None:
            return True
        self._asked = True
        if not permitted or self._orders["role"] == "guard":
            return permitted
        if self._must_upload:
            self._request["runtime_env"] = upload(self._ray, self._request["runtime_env"])
            self._must_upload = False
            return False
        status, text = self._ray.send("POST", "/api/jobs/", self._request)
        if status != 200 and self._ray.get(self._path) is None:
            self._refusals += 1
            if status == 400 or self._refusals >= REFUSALS:
                raise Fatal(f"Ray refused the job with {status}: {text.strip()[-1000:]}")
            time.sleep(PAUSE_SECONDS)
            return False
        _output.say(f"Job '{self._request['submission_id']}' submitted successfully")
        return True

    def _ended(self) -> Any:
        since = self._ray.closed_since
        if since and time.monotonic() - since > GONE_SECONDS and self._orders["role"] != "sidecar":
            # This Pod then stays, with what it has of the log. The next one waits for Ray.
            raise Fatal("Ray has gone, and the log may lack its end")
        job = self._ray.get(self._path)
        if job is None:
            raise Fatal("Ray has forgotten the job: its head was lost")
        if job.get("status") not in _ENDINGS:
            return None
        assert self._log
        self._log.finish()
        return job


def _last_words(text: str) -> None:
    with suppress(OSError), open("/dev/termination-log", "r+", encoding="utf-8") as file:
        file.write(text)


def main() -> int:
    # As a container's first process it would otherwise ignore the signal, and hold up a retry.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    try:
        return Submitter(json.loads("".join(sys.argv[1:]))).run()
    except Fatal as error:
        _output.say(str(error))
        _last_words(str(error))
        return 1


if __name__ == "__main__":
    os._exit(main())  # All is flushed, and the log's thread may be in the middle of a read.
