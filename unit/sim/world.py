"""A whole cluster in memory, with the real operator running against it.

Everything happens in the namespace `default`, on the virtual clock, and follows from the seed.
"""

import asyncio
import random
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import asynccontextmanager
from unittest.mock import patch

import structlog

from raycontroller.api import labels, sources
from raycontroller.api.settings import Settings
from raycontroller.cli import wiring
from raycontroller.dashboard.client import Dashboards
from raycontroller.dashboard.routes import ProxyRoute
from raycontroller.kube.client import Client
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import EVENT, POD, Resource
from raycontroller.runtime.manager import Manager
from unit.sim import clock
from unit.sim.apiserver import ApiServer, Change
from unit.sim.connection import Connection
from unit.sim.controllers import (
    GATEWAY,
    HTTP_ROUTE,
    EndpointSliceController,
    GatewayController,
    JobController,
)
from unit.sim.faults import Fault, Injector
from unit.sim.kubelet import Container, Kubelet
from unit.sim.ray import Ray
from unit.sim.standin import ended, label_of, terminating
from unit.sim.submitter import submitter
from unit.sim.trace import Trace

OPERATOR = "the operator"
RAY_KINDS = {
    resource.kind: resource
    for resource in (
        sources.RAY_CLUSTER,
        sources.RAY_JOB,
        sources.RAY_CRON_JOB,
        sources.RAY_SERVICE,
    )
}
WORKERS = 3
"""For each controller. Idle ones only cost time to start."""
PATIENCE_SECONDS = 900.0
QUIET_SECONDS = 40.0
"""Longer than the longest back-off, so that a retry loop cannot pass for rest."""


class World:
    def __init__(
        self, tasks: asyncio.TaskGroup, seed: int, faults: Iterable[Fault], settings: Settings
    ) -> None:
        self.settings = settings
        self.server = ApiServer([GATEWAY, HTTP_ROUTE], seed)
        self.trace = Trace(self.server)
        self.kubelet = Kubelet(self.server, tasks, self._program)
        self.ray = Ray(self.kubelet.poke)
        for controller in (JobController, EndpointSliceController, GatewayController):
            controller(self.server)
        self.injector = Injector(faults, tasks, self.crash, self.trace.note)
        self.violations: list[str] = []
        self.rested_at: float | None = None
        """When `settle` last returned."""
        self.connection = Connection(self.server, OPERATOR)
        """That of the operator's latest process."""
        self._tasks = tasks
        self._operator: asyncio.Task[None] | None = None
        self._changed = asyncio.Event()
        self._changed_at = 0.0
        self.server.listeners.append(self._note_change)

    # The operator

    def crash(self, away_seconds: float = 1.0) -> None:
        """As SIGKILL: only what was stored is left. Another process starts after that long."""
        self.trace.note(f"the operator is away for {away_seconds:g} s")
        if self._operator:
            self._operator.cancel()
        self.injector.calm_at = max(self.injector.calm_at, clock.seconds() + away_seconds)
        self._operator = self._tasks.create_task(self._operate(away_seconds))

    async def _operate(self, after_seconds: float) -> None:
        await asyncio.sleep(after_seconds)
        self.connection = connection = Connection(self.server, OPERATOR)
        connection.proxy = self.ray.proxy
        self.injector.attach(connection)
        manager = Manager(
            connection,
            wiring.reconcilers(self.settings),
            Dashboards(ProxyRoute(connection), Client(connection)),
            identity="simulated",
            workers=WORKERS,
            now=clock.now,
        )
        await manager.run(asyncio.Event())

    async def _program(self, container: Container) -> int:
        role = label_of(container.pod, labels.NODE_TYPE)
        first = container.spec is container.pod["spec"]["containers"][0]
        if "RAY_JOB_SUBMISSION_ID" in container.env:
            return await submitter(container, self.server, self.ray)
        if first and role == labels.HEAD:
            return await self.ray.head(container)
        if first and role == labels.WORKER:
            return await self.ray.worker(container)
        if first and role == labels.REDIS_CLEANUP:
            return await self.ray.clean_redis(container)
        return await asyncio.Future()

    # What a user does

    def apply(self, manifest: Json) -> Handle:
        resource = RAY_KINDS[manifest["kind"]]
        return Handle(self, resource, self.server.create(resource, manifest)["metadata"]["name"])

    def pods(self, selector: str = labels.NODE_TYPE) -> list[Json]:
        """Those that are neither terminating nor ended, oldest first."""
        pods = [p for p in self.server.list(POD, selector) if not terminating(p) and not ended(p)]
        return sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])

    # Waiting

    async def until[T](self, condition: Callable[[], T], what: str = "") -> T:
        """Looks again after every change on the API server, and every second."""
        deadline = clock.seconds() + PATIENCE_SECONDS
        while not (value := condition()):
            line = condition.__code__
            assert clock.seconds() < deadline, (
                f"stuck waiting for {what or f'{line.co_qualname}, line {line.co_firstlineno}'}"
            )
            self._changed.clear()
            timer = asyncio.get_running_loop().call_later(1, self._changed.set)
            await self._changed.wait()
            timer.cancel()
        return value

    async def settle(self) -> None:
        """Waits until nothing changes and the operator sends no write, not even one in vain."""
        deadline = clock.seconds() + PATIENCE_SECONDS
        while True:
            writes, began = self.injector.writes, max(clock.seconds(), self.injector.calm_at)
            await asyncio.sleep(began + QUIET_SECONDS / 8 - clock.seconds())
            if self._changed_at <= began:
                await asyncio.sleep(began + QUIET_SECONDS - clock.seconds())
                last = max(self._changed_at, self.injector.calm_at)
                if writes == self.injector.writes and last <= began:
                    self.rested_at = clock.seconds()
                    return
            assert clock.seconds() < deadline, "the writes never end"

    def _note_change(self, change: Change) -> None:
        if change.resource != EVENT:
            self._changed_at = change.seconds
            self._changed.set()


class Handle:
    """A user's object, by name."""

    def __init__(self, world: World, resource: Resource, name: str) -> None:
        self.resource = resource
        self.name = name
        self._world = world

    def get(self) -> Json | None:
        return self._world.server.get(self.resource, self.name)

    @property
    def status(self) -> Json:
        return (self.get() or {}).get("status", {})

    def edit(self, **spec: object) -> None:
        self._world.server.patch(self.resource, self.name, {"spec": spec})

    def set(self, path: str, value: object) -> None:
        """`path` is below the spec, with dots, and may index lists."""
        operation = {"op": "add", "path": "/spec/" + path.replace(".", "/"), "value": value}
        self._world.server.patch(self.resource, self.name, [operation])

    def delete(self, *, foreground: bool = False) -> None:
        self._world.server.delete(self.resource, self.name, foreground=foreground)

    async def gone(self) -> None:
        await self._world.until(lambda: not self.get(), f"{self.name} to go")


class _Over(Exception):
    """Ends the world's tasks."""


@asynccontextmanager
async def world(
    seed: int = 0, faults: Iterable[Fault] = (), settings: Settings | None = None
) -> AsyncGenerator[World]:
    """A running world. Its log lines go to `trace`, not to the process's own log."""
    random.seed(seed)  # Informers take their jitter from there.
    before = structlog.get_config()
    entropy = patch("secrets.token_bytes", random.Random(seed).randbytes)
    entropy.start()
    try:
        async with asyncio.TaskGroup() as tasks:
            made = World(tasks, seed, faults, settings or Settings())
            made.trace.capture_logs()
            made.crash(0)
            yield made
            raise _Over
    except ExceptionGroup as group:
        if causes := [error for error in group.exceptions if not isinstance(error, _Over)]:
            raise causes[0] from None
    finally:
        entropy.stop()
        structlog.configure(**before)
