"""Runs one reconciler: turns changes into keys, and hands each key to a worker.

What a worker does with it is in `passes`. How a pass ended is turned into a retry here, and
nowhere else.
"""

import asyncio
from collections import Counter
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any, assert_never

import structlog

from raycontroller.kube.objects import Document, Key, Meta, Object
from raycontroller.runtime.backoff import Backoff
from raycontroller.runtime.informer import Informer
from raycontroller.runtime.metrics import PassMeter
from raycontroller.runtime.passes import Passes, Result, Shared
from raycontroller.runtime.reader import Interests
from raycontroller.runtime.reconciler import Observed, Reconciler
from raycontroller.runtime.workqueue import Closed, WorkQueue

WORKERS = 128
"""Passes at once. They mostly wait, and the write pool is what bounds the load."""
RETRY = Backoff(first_seconds=0.1, longest_seconds=30.0)
"""Nothing tells us when a quota is raised or a webhook is mended, so never wait long."""
UNSETTLED_SECONDS = 1.0
"""The event that settles a ledger normally wakes its key. This is for when none comes."""
STALE_SECONDS = 0.5
"""Likewise for the change that a pass conflicted with."""
ECHOES = 2
"""How often in a row a failing key's own status may wake it. One fault must not slow the rest of
its work; but a status may quote an error that differs each time, and would then never back off."""


class Controller[ModelT, ObservedT: Observed]:
    def __init__(self, reconciler: Reconciler[ModelT, ObservedT], shared: Shared) -> None:
        self.reconciler = reconciler
        self.queue: WorkQueue[Key] = WorkQueue(RETRY)
        self._caches = shared.caches
        self._tasks = asyncio.TaskGroup()
        self._interests = Interests()
        self._passes = Passes(reconciler, shared, self.queue, self._interests, self._tasks)
        self._echoes: Counter[Key] = Counter()
        self._serial = count(1)
        self._meter = PassMeter(reconciler.name, [result.value for result in Result])

    async def run(self, workers: int = WORKERS) -> None:
        """Until `stop`, and then until the running passes have ended. The caches must be synced."""
        reconciler = self.reconciler
        for informer in self._caches.of(reconciler.source):
            informer.listeners.append(self._own_object_changed)
            self._add_all(informer.namespace)
        for source in dict.fromkeys(reconciler.reads):
            for informer in self._caches.of(source):
                informer.listeners.append(partial(self._other_object_changed, informer))
                informer.availability_listeners.append(partial(self._add_all, informer.namespace))
        async with self._tasks as tasks:
            name = f"{reconciler.name} worker"
            await asyncio.wait([tasks.create_task(self._work(), name=name) for _ in range(workers)])
            self._passes.close()

    def stop(self) -> None:
        self.queue.close()

    def _add_all(self, namespace: str) -> None:
        for document in self._caches.at(self.reconciler.source, namespace).store:
            self.queue.add(document.metadata.key, idle=True)

    def _own_object_changed(self, old: Document | None, new: Document | None) -> None:
        for key in {document.metadata.key for document in (old, new) if document}:
            if not (old and new and self.queue.is_failing(key) and _same_but_status(old, new)):
                self._changed(key)
            elif self._echoes[key] < ECHOES:
                self._echoes[key] += 1
                self.queue.add(key)

    def _other_object_changed(self, informer: Informer[Any], *versions: Object | None) -> None:
        for item in filter(None, versions):
            for topic in informer.store.topics(item):
                for key in self._interests.keys((informer.source, topic)):
                    self._changed(key)

    def _changed(self, key: Key) -> None:
        self._echoes.pop(key, None)
        self.queue.add(key)

    async def _work(self) -> None:
        now = asyncio.get_running_loop().time
        with suppress(Closed):
            while True:
                async with self.queue.next() as key:
                    with structlog.contextvars.bound_contextvars(
                        controller=self.reconciler.name, object=str(key), run=next(self._serial)
                    ):
                        began = now()
                        self._follow_up(key, await self._passes.run(key), now() - began)
                # A pass with nothing to write never waits, and a long queue of them would keep
                # watches and the Lease from being served.
                await asyncio.sleep(0)

    def _follow_up(self, key: Key, result: Result, seconds: float) -> None:
        self._meter.record(result.value, seconds, failed=result is Result.FAILED)
        match result:
            case Result.DONE:
                if self.queue.is_failing(key):
                    self._changed(key)  # The status that it wrote meanwhile may not have woken it.
                self.queue.forget(key)
            case Result.WAITING:
                self.queue.add_after(key, UNSETTLED_SECONDS)
            case Result.STALE:
                self.queue.add_after(key, STALE_SECONDS)
            case Result.FAILED:
                self.queue.retry(key)
            case _:
                assert_never(result)


def _same_but_status(old: Document, new: Document) -> bool:
    def inputs(meta: Meta) -> object:
        return (meta.uid, meta.generation, meta.labels, meta.annotations, meta.finalizers)

    return inputs(old.metadata) == inputs(new.metadata)
