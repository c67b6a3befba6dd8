"""The life of a process: fill the caches, wait to lead, run the controllers, stop cleanly.

Every task belongs to a task group here, so one that dies ends them all.
"""

import asyncio
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

import structlog

from raycontroller.kube.client import Client
from raycontroller.kube.throttle import Throttle
from raycontroller.kube.transport import Transport
from raycontroller.runtime.caches import Caches
from raycontroller.runtime.controller import WORKERS, Controller
from raycontroller.runtime.events import Recorder
from raycontroller.runtime.executor import Executor
from raycontroller.runtime.leadership import Leadership, Unopposed
from raycontroller.runtime.passes import Shared
from raycontroller.runtime.reconciler import Reconciler, Remote

log = structlog.get_logger()

DRAIN_SECONDS = 8.0
"""For running passes to end after a stop; within the shortest usual grace period, 10 s."""


class Manager:
    def __init__(
        self,
        transport: Transport,
        reconcilers: Sequence[Reconciler[Any, Any]],
        remote: Remote,
        *,
        identity: str,
        namespaces: Sequence[str] = (),
        leadership: Leadership | None = None,
        throttle: Throttle | None = None,
        workers: int = WORKERS,
        dry_run: bool = False,
        now: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        self._leadership = leadership or Unopposed()
        client = Client(transport, throttle, fence=self._leadership.confirm)
        sources = [source for r in reconcilers for source in (r.source, *r.reads)]
        self.caches = Caches(client, sources, namespaces)
        self._recorder = Recorder(client, identity, now)
        executor = Executor(remote, self._leadership.confirm, dry_run=dry_run)
        recorder = None if dry_run else self._recorder
        shared = Shared(client, self.caches, executor, recorder, remote, now)
        self.controllers = [Controller(reconciler, shared) for reconciler in reconcilers]
        self.leading = False
        self._workers = workers

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Raises a group holding `CannotSync`, or whatever killed a task."""
        async with asyncio.TaskGroup() as tasks:
            informers = tasks.create_task(self.caches.run(), name="informers")
            lead = tasks.create_task(self._lead(), name="lead")
            await stop.wait()
            log.info("stopping")
            for controller in self.controllers:
                controller.stop()
            if self.leading:
                await asyncio.wait([lead], timeout=DRAIN_SECONDS)
            for task in (lead, informers):
                task.cancel()

    async def _lead(self) -> None:
        await self.caches.wait_until_synced()
        async with self._leadership.held(), asyncio.TaskGroup() as tasks:
            self.leading = True
            log.info("reconciling", controllers=[c.reconciler.name for c in self.controllers])
            events = tasks.create_task(self._recorder.run(), name="events")
            async with asyncio.TaskGroup() as running:
                for controller in self.controllers:
                    running.create_task(controller.run(self._workers))
            await self._recorder.flush()
            events.cancel()
