"""Runs one reconciler: turns changes into keys, and keys into passes.

A pass is settle, observe, plan, apply, record. Every way that it can end is turned into a retry
or a wake-up here, and nowhere else. No object's fault reaches another object.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from functools import partial
from itertools import count
from typing import Any, Generic

import structlog

from raycontroller.kube.client import Client
from raycontroller.kube.errors import Conflict, KubeError, NotFound
from raycontroller.kube.objects import Document, Key, Meta, Object
from raycontroller.runtime.backoff import Backoff
from raycontroller.runtime.caches import Caches
from raycontroller.runtime.errands import Errands
from raycontroller.runtime.events import Recorder, events_of
from raycontroller.runtime.executor import Executor
from raycontroller.runtime.informer import Informer
from raycontroller.runtime.ledger import Ledger
from raycontroller.runtime.metrics import PassMeter
from raycontroller.runtime.plan import Event, Failure, Plan
from raycontroller.runtime.poller import Poller
from raycontroller.runtime.reader import Interests, PassReader
from raycontroller.runtime.reconciler import Errand, ModelT, ObservedT, Reconciler, Remote
from raycontroller.runtime.secrecy import conceal
from raycontroller.runtime.status import StatusGate
from raycontroller.runtime.workqueue import Closed, WorkQueue
from raycontroller.runtime.writer import Writer

log = structlog.get_logger()

WORKERS = 128
"""Passes at once. They mostly wait, and the write pool is what bounds the load."""
RETRY = Backoff(first_seconds=0.1, longest_seconds=30.0)
"""Nothing tells us when a quota is raised or a webhook is mended, so never wait long."""
UNSETTLED_SECONDS = 1.0
"""The event that settles a ledger normally wakes its key. This is for when none comes."""
ECHOES = 2
"""How often in a row a failing key's own status may wake it. One fault must not slow the rest of
its work; but a status may quote an error that differs each time, and would then never back off."""
PASS_SECONDS = 300.0
"""Every request has a deadline of its own; this bounds their sum."""


class Result(Enum):
    DONE = "success"
    WAITING = "waiting"
    """For the caches to show the key's own writes."""
    STALE = "conflict"
    FAILED = "error"


@dataclass(frozen=True, slots=True)
class Shared:
    """What all controllers of a process have in common."""

    client: Client
    caches: Caches
    executor: Executor
    recorder: Recorder | None
    """None in a dry run."""
    remote: Remote
    now: Callable[[], datetime]


class Controller(Generic[ModelT, ObservedT]):
    def __init__(self, reconciler: Reconciler[ModelT, ObservedT], shared: Shared) -> None:
        self.reconciler = reconciler
        self.queue: WorkQueue[Key] = WorkQueue(RETRY)
        self._shared = shared
        self._tasks = asyncio.TaskGroup()
        self._poller = Poller(shared.remote, self._tasks, self.queue.add, shared.now)
        self._errands = Errands(shared.executor.perform, self._tasks, shared.now)
        self._interests = Interests()
        self._ledgers: dict[Key, Ledger] = {}
        self._status = StatusGate()
        self._notices: dict[Key, Sequence[Event]] = {}
        self._echoes: Counter[Key] = Counter()
        self._passes = count(1)
        self._meter = PassMeter(reconciler.name, [result.value for result in Result])
        self._stopping = False

    async def run(self, workers: int = WORKERS) -> None:
        """Until `stop`, and then until the running passes have ended. The caches must be synced."""
        reconciler, caches = self.reconciler, self._shared.caches
        for informer in caches.of(reconciler.source):
            informer.listeners.append(self._own_object_changed)
            self._add_all(informer.namespace)
        for source in dict.fromkeys(reconciler.reads):
            for informer in caches.of(source):
                informer.listeners.append(partial(self._other_object_changed, informer))
                informer.availability_listeners.append(partial(self._add_all, informer.namespace))
        async with self._tasks as tasks:
            name = f"{reconciler.name} worker"
            await asyncio.wait([tasks.create_task(self._work(), name=name) for _ in range(workers)])
            self._poller.close()

    def stop(self) -> None:
        self._stopping = True
        self.queue.close()

    def _add_all(self, namespace: str) -> None:
        for document in self._shared.caches.at(self.reconciler.source, namespace).store:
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
                        controller=self.reconciler.name, object=str(key), run=next(self._passes)
                    ):
                        began = now()
                        self._follow_up(key, await self._guarded_pass(key), now() - began)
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
                self.queue.add_after(key, RETRY.first_seconds * 5)
            case Result.FAILED:
                self.queue.retry(key)

    async def _guarded_pass(self, key: Key) -> Result:
        shared = self._shared
        ledger = self._ledgers.pop(key, None) or Ledger(key.namespace, shared.caches, shared.client)
        try:
            async with asyncio.timeout(PASS_SECONDS):
                return await self._pass(key, ledger)
        except KubeError as error:
            conceal(error, (document := self._cached(key)) and document.part("spec"))
            log.warning("the pass failed", error=str(error))
            self._warn(key, "ReconcileFailed", str(error))
        except Exception as error:
            log.exception("the pass crashed")
            self._warn(key, "InternalError", f"{type(error).__name__}; see the operator's log")
        finally:
            if ledger:
                self._ledgers[key] = ledger
        return Result.FAILED

    async def _pass(self, key: Key, ledger: Ledger) -> Result:
        shared, reconciler = self._shared, self.reconciler
        if not await ledger.settle():
            return Result.WAITING
        self._interests.forget(key)
        document = self._cached(key)
        if document is None:
            self._poller.follow(key, ())
            self._errands.forget(key)
            self._status.forget(key)
            self._notices.pop(key, None)
            if shared.recorder:
                shared.recorder.forget(reconciler.source.resource, key)
            return Result.DONE

        resource = reconciler.parse(document)
        reader = PassReader(
            key, shared.caches, shared.client, self._poller, self._errands, self._interests
        )
        seen = await reconciler.observe(resource, reader)
        plan = reconciler.plan(resource, seen, shared.now())

        owner = document.metadata
        writer = Writer(shared.client, ledger, reconciler.source.resource, owner)
        outcome = await shared.executor.apply(plan.stages, writer, partial(self._superseded, owner))
        spec = outcome.failures and document.part("spec")
        for failure in outcome.failures:
            conceal(failure.error, spec, failure.step)
        self._record(owner, events_of(outcome.done, outcome.failures))
        if outcome.done:
            whys = list(dict.fromkeys(step.why for step in outcome.done))
            log.info("applied", steps=len(outcome.done), first=whys[:5])
        for call in outcome.errands:
            self._errands.start(key, call, partial(self._errand_ended, owner))
        if outcome.called:
            self._poller.follow(key, ())
        if outcome.cut_short:
            self.queue.add(key)
        if outcome.failures:
            seen = replace(seen, failures=tuple(outcome.failures))
            plan = reconciler.plan(resource, seen, shared.now())

        self._poller.follow(key, plan.polls)
        self._announce(owner, plan.notices)
        if plan.wake_after_seconds is not None:
            self.queue.add_after(key, plan.wake_after_seconds)
        current = not outcome.stale and await self._write_status(document, plan, writer)
        if plan.rest_seconds:
            await asyncio.sleep(plan.rest_seconds)
        if outcome.failures:
            return Result.FAILED
        return Result.DONE if current else Result.STALE

    def _errand_ended(self, owner: Meta, errand: Errand) -> None:
        if errand.error:
            self._record(owner, events_of([], [Failure(errand.call, errand.error)]))
        else:
            self._record(owner, events_of([errand.call], []))
            log.info("applied", steps=1, first=[errand.call.why])
        self._poller.follow(owner.key, ())
        self.queue.add(owner.key)

    async def _write_status(self, document: Document, plan: Plan, writer: Writer) -> bool:
        """False if the object has moved on, so that the status no longer describes it."""
        key = document.metadata.key
        before = document.part("status") or {}
        due_in = self._status.due_in(key, plan.status, before)
        if plan.status is None or due_in is None:
            return True
        if due_in > 0:
            self.queue.add_after(key, due_in)
            return True
        status = plan.status.value
        if plan.status.stamp:
            status = status | {plan.status.stamp: self._shared.now().strftime("%Y-%m-%dT%H:%M:%SZ")}
        try:
            stored = await self._shared.executor.set_status(status, before, writer)
        except (Conflict, NotFound):
            return False
        if stored is not None:
            self._status.written(key, status, stored.part("status") or {})
            self._record(document.metadata, plan.events)
        return True

    def _cached(self, key: Key) -> Document | None:
        return self._shared.caches.at(self.reconciler.source, key.namespace).store.get(key)

    def _superseded(self, owner: Meta) -> bool:
        latest = self._cached(owner.key)
        # Deletion raises the generation too.
        same = latest and (latest.metadata.uid, latest.metadata.generation) == (
            owner.uid,
            owner.generation,
        )
        return self._stopping or not same

    def _warn(self, key: Key, reason: str, message: str) -> None:
        if document := self._cached(key):
            self._record(document.metadata, [Event(reason, message, warning=True)])

    def _announce(self, about: Meta, notices: Sequence[Event]) -> None:
        known = self._notices.pop(about.key, ())
        if notices:
            self._notices[about.key] = notices
        self._record(about, [notice for notice in notices if notice not in known])

    def _record(self, about: Meta, events: Iterable[Event]) -> None:
        for event in events:
            if event.warning:
                log.warning(event.reason, message=event.message)
            if self._shared.recorder:
                resource = self.reconciler.source.resource
                self._shared.recorder.record(self.reconciler.name, resource, about, event)


def _same_but_status(old: Document, new: Document) -> bool:
    def inputs(meta: Meta) -> object:
        return (meta.uid, meta.generation, meta.labels, meta.annotations, meta.finalizers)

    return inputs(old.metadata) == inputs(new.metadata)
