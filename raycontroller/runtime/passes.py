"""A pass over one object: settle, observe, plan, apply, record.

A pass never raises, so no object's fault reaches another. What is kept between passes is lost with
the process, and dropped with the object. The caller must not run two passes for one key at once.
"""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from functools import partial

import structlog

from raycontroller.kube.client import Client
from raycontroller.kube.errors import Conflict, KubeError, NotFound
from raycontroller.kube.objects import Document, Key, Meta
from raycontroller.runtime.caches import Caches
from raycontroller.runtime.errands import Errands
from raycontroller.runtime.events import Recorder, events_of
from raycontroller.runtime.executor import Executor
from raycontroller.runtime.ledger import Ledger
from raycontroller.runtime.plan import Create, Event, Failure, Plan, Step
from raycontroller.runtime.poller import Poller
from raycontroller.runtime.reader import Interests, PassReader
from raycontroller.runtime.reconciler import Errand, Observed, Reconciler, Remote
from raycontroller.runtime.secrecy import conceal
from raycontroller.runtime.status import StatusGate
from raycontroller.runtime.workqueue import WorkQueue
from raycontroller.runtime.writer import Writer

log = structlog.get_logger()

PASS_SECONDS = 300.0
"""Every request has a deadline of its own; this bounds their sum."""
LOGGED_STEPS = 5
"""Enough to show what a pass was about, in a line that stays readable."""


class Result(Enum):
    DONE = "success"
    WAITING = "waiting"
    """For the caches to show the key's own writes; or, after a failure, for a poll's answer."""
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


class Passes[ModelT, ObservedT: Observed]:
    def __init__(
        self,
        reconciler: Reconciler[ModelT, ObservedT],
        shared: Shared,
        queue: WorkQueue[Key],
        interests: Interests,
        tasks: asyncio.TaskGroup,
    ) -> None:
        self._reconciler = reconciler
        self._resource = reconciler.source.resource
        self._shared = shared
        self._queue = queue
        self._interests = interests
        self._poller = Poller(shared.remote, tasks, self._answered, shared.now)
        self._errands = Errands(shared.executor.perform, tasks, shared.now)
        self._status = StatusGate()
        self._ledgers: dict[Key, Ledger] = {}
        self._notices: dict[Key, Sequence[Event]] = {}
        self._uids: dict[Key, str] = {}
        self._created_from: dict[Key, str] = {}

    async def run(self, key: Key) -> Result:
        shared = self._shared
        ledger = self._ledgers.pop(key, None) or Ledger(key.namespace, shared.caches, shared.client)
        try:
            async with asyncio.timeout(PASS_SECONDS):
                if not await ledger.settle():
                    return Result.WAITING
                document = self._begin(key)
                return await self._reconcile(document, ledger) if document else Result.DONE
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

    def close(self) -> None:
        """Ends the polls. Errands may still finish."""
        self._poller.close()

    def _begin(self, key: Key) -> Document | None:
        """The object, if it exists. One that has taken another's name inherits nothing from it."""
        self._interests.forget(key)
        document, known = self._cached(key), self._uids.pop(key, None)
        if document is None or known not in (None, document.metadata.uid):
            self._poller.follow(key, ())
            self._errands.forget(key)
            self._status.forget(key)
            self._notices.pop(key, None)
            self._created_from.pop(key, None)
            if self._shared.recorder:
                self._shared.recorder.forget(self._resource, key)
        if document:
            self._uids[key] = document.metadata.uid
        return document

    async def _reconcile(self, document: Document, ledger: Ledger) -> Result:
        shared, reconciler, owner = self._shared, self._reconciler, document.metadata
        key = owner.key
        resource = reconciler.parse(document)
        reader = PassReader(
            key, shared.caches, shared.client, self._poller, self._errands, self._interests
        )
        seen = await reconciler.observe(resource, reader)
        plan = reconciler.plan(resource, seen, shared.now())

        writer = Writer(shared.client, ledger, self._resource, owner)
        outcome = await shared.executor.apply(plan.stages, writer, partial(self._superseded, owner))
        self._report(document, outcome.done, outcome.failures)
        if any(isinstance(step, Create) for step in outcome.done):
            self._check_on_a_repeat(owner, ledger)
        for call in outcome.errands:
            self._errands.start(key, call, partial(self._errand_ended, document))
        if outcome.called:
            self._poller.ask_again(key)
        if outcome.cut_short:
            self._queue.add(key)
        if outcome.failures:
            seen = replace(seen, failures=tuple(outcome.failures))
            plan = reconciler.plan(resource, seen, shared.now())

        # The answers behind this pass are kept until it has succeeded. Otherwise a refused write
        # would alternate with a pass that only waits for them, and never back off.
        kept = (poll for poll in self._poller.running(key) if poll.query in reader.consulted)
        self._poller.follow(key, [*kept, *plan.polls])
        self._announce(owner, plan.notices)
        if plan.wake_after_seconds is not None:
            self._queue.add_after(key, plan.wake_after_seconds)
        current = not outcome.stale and await self._write_status(document, plan, writer)
        if not outcome.failures:
            self._poller.follow(key, plan.polls)
        if plan.rest_seconds:
            await asyncio.sleep(plan.rest_seconds)
        if outcome.failures:
            return Result.FAILED
        missed = {query for query, answer in reader.consulted.items() if answer is None}
        unanswered = any(poll.query in missed for poll in plan.polls)
        if current and unanswered and self._queue.is_failing(key):
            return Result.WAITING  # Not yet a success, which would reset the backoff.
        return Result.DONE if current else Result.STALE

    def _check_on_a_repeat(self, owner: Meta, ledger: Ledger) -> None:
        """A second creation from one version of an owner costs a live read of it. It may have gone,
        and we would make its objects as fast as they are collected, while the cache lags."""
        if self._created_from.get(owner.key) == owner.resource_version:
            ledger.doubt(self._resource, owner.name)
        self._created_from[owner.key] = owner.resource_version

    def _answered(self, key: Key, is_news: bool) -> None:
        # The same answer would lead to the same failed call, as fast as the remote replies.
        if is_news or not self._queue.is_failing(key):
            self._queue.add(key)

    def _errand_ended(self, document: Document, errand: Errand) -> None:
        if errand.error:
            self._report(document, [], [Failure(errand.call, errand.error)])
        else:
            self._report(document, [errand.call], [])
        self._poller.follow(document.metadata.key, ())
        self._queue.add(document.metadata.key)

    async def _write_status(self, document: Document, plan: Plan, writer: Writer) -> bool:
        """False if the object has moved on, so that the status no longer describes it."""
        key = document.metadata.key
        before = document.part("status") or {}
        due_in = self._status.due_in(key, plan.status, before)
        if plan.status is None or due_in is None:
            return True
        if due_in > 0:
            self._queue.add_after(key, due_in)
            return True
        status = plan.status.value
        if plan.status.stamp:
            status = status | {plan.status.stamp: self._shared.now().strftime("%Y-%m-%dT%H:%M:%SZ")}
        try:
            stored = await self._shared.executor.set_status(status, before, writer)
        except Conflict, NotFound:
            return False
        if stored is not None:
            self._status.written(key, status, stored.part("status") or {})
            self._record(document.metadata, plan.events)
        return True

    def _cached(self, key: Key) -> Document | None:
        return self._shared.caches.at(self._reconciler.source, key.namespace).store.get(key)

    def _superseded(self, owner: Meta) -> bool:
        latest = self._cached(owner.key)
        if self._queue.closed or latest is None:
            return True
        # Deletion raises the generation too.
        return latest.metadata.uid != owner.uid or latest.metadata.generation != owner.generation

    def _report(self, document: Document, done: list[Step], failures: list[Failure]) -> None:
        """Also conceals the secrets in each error, in place, before any plan can quote it."""
        spec = failures and document.part("spec")
        for failure in failures:
            conceal(failure.error, spec, failure.step)
        self._record(document.metadata, events_of(done, failures))
        if done:
            whys = list(dict.fromkeys(step.why for step in done))
            log.info("applied", steps=len(done), first=whys[:LOGGED_STEPS])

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
                self._shared.recorder.record(self._reconciler.name, self._resource, about, event)
