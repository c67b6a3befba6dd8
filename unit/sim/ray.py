"""A stand-in for Ray: the programs in its containers, and its dashboard's HTTP API.

A head that restarts has forgotten everything, unless it keeps its state in Redis. A job's
entrypoint is read as `sleep N; exit CODE`. Image tags below 2.61 want no token by default, and do
not report `applied_config_id`.
"""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import unquote

import msgspec

from raycontroller.api import labels
from raycontroller.kube.objects import Json
from raycontroller.kube.transport import Request, Response
from unit.sim import clock
from unit.sim.connection import refusal
from unit.sim.kubelet import Container
from unit.sim.serve import Serve
from unit.sim.standin import label_of, owner_of, uid_of

BOOT_SECONDS = 1.0
PENDING_SECONDS = 1.0
STOP_SECONDS = 0.5
SERVE_PORT = 8000
TERMINAL = ("SUCCEEDED", "FAILED", "STOPPED")


@dataclass(eq=False)
class Run:
    """One execution of a job's entrypoint."""

    cluster_uid: str
    request: Json
    started_ms: int
    ended_ms: int | None = None
    status: str = "PENDING"
    lost: bool = False
    """Its head went while it ran."""

    @property
    def id(self) -> str:
        return self.request["submission_id"]

    @property
    def active(self) -> bool:
        return not self.lost and self.status not in TERMINAL

    def move(self, status: str) -> None:
        if self.active:
            self.status = status
            self.ended_ms = _milliseconds() if status in TERMINAL else None

    def details(self) -> Json:
        return {
            "type": "SUBMISSION",
            "submission_id": self.id,
            "status": self.status,
            "entrypoint": self.request["entrypoint"],
            "message": f"Job is {self.status.lower()}.",
            "start_time": self.started_ms,
            "end_time": self.ended_ms,
            "metadata": self.request.get("metadata") or {},
            "runtime_env": self.request.get("runtime_env") or {},
        }


@dataclass(eq=False)
class State:
    """What the GCS holds."""

    serve: Serve
    session: str
    packages: set[str] = field(default_factory=set)
    jobs: dict[str, Run] = field(default_factory=dict)


@dataclass(eq=False)
class Head:
    pod: Json
    state: State
    token: str | None
    current: bool
    """Of Ray 2.61, not of an older version."""


class Ray:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.heads: dict[str, Head] = {}
        """Those that are up, by their cluster's UID."""
        self._up: dict[str, list[Head]] = {}
        """The same, but with any doubles. The oldest stands for its cluster."""
        self.redis: dict[str, State] = {}
        self.runs: list[Run] = []
        self.on_run: list[Callable[[Run], None]] = []
        self.on_config: list[Callable[[Head, Json], None]] = []
        self._changed = changed

    # Programs

    async def head(self, container: Container) -> int:
        env, cluster = container.env, owner_of(container.pod)
        current = ":2.61" in str(container.spec.get("image"))
        protected = env.get("RAY_AUTH_MODE", "token" if current else "") == "token"
        if protected and not env.get("RAY_AUTH_TOKEN"):
            return 1
        state = State(Serve(self._changed), f"session_{uid_of(container.pod)}_{container.restarts}")
        if durable := "RAY_REDIS_ADDRESS" in env:
            state = self.redis.setdefault(env.get("RAY_external_storage_namespace", ""), state)
        head = Head(container.pod, state, env["RAY_AUTH_TOKEN"] if protected else None, current)
        up = self._up.setdefault(cluster, [])
        container.probe = lambda: head in up
        try:
            await asyncio.sleep(BOOT_SECONDS)
            up.append(head)
            self.heads[cluster] = up[0]
            self._changed()
            return await asyncio.Future()
        finally:
            if container.probe():
                up.remove(head)
                del self.heads[cluster]
                self.heads.update((cluster, other) for other in up[:1])
            for run in [run for run in state.jobs.values() if run.active]:
                if durable:
                    run.move("FAILED")
                run.lost = True

    async def worker(self, container: Container) -> int:
        cluster = owner_of(container.pod)
        serves = label_of(container.pod, labels.SERVE) == "true"
        container.probe = lambda: self.answers(cluster) if serves else cluster in self.heads
        return await asyncio.Future()

    async def clean_redis(self, container: Container) -> int:
        await asyncio.sleep(BOOT_SECONDS)
        self.redis.pop(container.env.get("RAY_external_storage_namespace", ""), None)
        return 0

    def answers(self, cluster_uid: str | None) -> bool:
        """Whether a request to that cluster's Serve would succeed."""
        return cluster_uid in self.heads and self.heads[cluster_uid].state.serve.answers

    def submit(self, head: Head, request: Json) -> bool:
        """False if the id is in use."""
        if request["submission_id"] in head.state.jobs:
            return False
        request = request | {"entrypoint": request.get("entrypoint") or ""}
        run = Run(owner_of(head.pod), request, _milliseconds())
        head.state.jobs[run.id] = run
        self.runs.append(run)
        seconds, code = (re.search(rf"{w} (\d+)", request["entrypoint"]) for w in ("sleep", "exit"))
        later = asyncio.get_running_loop().call_later
        later(PENDING_SECONDS, run.move, "RUNNING")
        verdict = "FAILED" if code and int(code[1]) else "SUCCEEDED"
        later(PENDING_SECONDS + (int(seconds[1]) if seconds else 1), run.move, verdict)
        for listener in self.on_run:
            listener(run)
        return True

    def stop(self, run: Run) -> None:
        asyncio.get_running_loop().call_later(STOP_SECONDS, run.move, "STOPPED")

    # HTTP

    async def proxy(self, pod: Json, port: int, path: str, request: Request) -> Response:
        """What the API server's proxy would return."""
        head = self.heads.get(owner_of(pod))
        up = head and uid_of(head.pod) == uid_of(pod)
        if not up or (port == SERVE_PORT and not head.state.serve.config):
            why = "error trying to reach service: dial tcp: connect: connection refused"
            return refusal(503, "ServiceUnavailable", why)
        if port == SERVE_PORT:
            status, body = (200, "success") if head.state.serve.answers else (503, "no routes")
        else:
            status, body = self._dashboard(head, path, request)
        return Response(
            status, body.encode() if isinstance(body, str) else msgspec.json.encode(body)
        )

    def _dashboard(self, head: Head, path: str, request: Request) -> tuple[int, object]:
        if path == "/api/authentication_mode":
            return 200, {"authentication_mode": "token" if head.token else "disabled"}
        if path.endswith("healthz"):
            return 200, "success"
        given = request.headers.get("X-Ray-Authorization")
        if bool(given) != bool(head.token):
            return 401, "Unauthorized"
        if given and given != f"Bearer {head.token}":
            return 403, f"Forbidden: invalid token in {given}"
        body = msgspec.json.decode(request.body) if request.body else {}
        jobs, serve = head.state.jobs, head.state.serve
        match request.method, [unquote(part) for part in path.split("/")[2:]]:
            case "GET", ["version"]:
                return 200, {"version": "4", "session_name": head.state.session}
            case "PUT", ["packages", _, _]:
                head.state.packages.add(path)
                return 200, ""
            case "GET", ["packages", _, _] if path in head.state.packages:
                return 200, ""
            case "POST", ["jobs", ""]:
                if not self.submit(head, body):
                    return 500, "ValueError: Please use a different submission_id."
                return 200, dict.fromkeys(("job_id", "submission_id"), body["submission_id"])
            case "GET", ["jobs", ""]:
                return 200, [run.details() for run in jobs.values()]
            case "GET", ["jobs", id] if id in jobs:
                return 200, jobs[id].details()
            case "POST", ["jobs", id, "stop"] if id in jobs:
                self.stop(jobs[id])
                return 200, {"stopped": jobs[id].active}
            case "GET", ["serve", "applications", ""]:
                return 200, serve.details(knows_config_id=head.current)
            case "PUT", ["serve", "applications", ""]:
                for listener in self.on_config:
                    listener(head, body)
                return serve.put(body)
        return 404, "Not Found"


def _milliseconds() -> int:
    return int(clock.now().timestamp() * 1000)
