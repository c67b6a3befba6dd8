"""Kubernetes events, on a best-effort basis: they never block or fail a pass, and may be lost."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

import structlog

from raycontroller.kube.client import Client
from raycontroller.kube.errors import KubeError
from raycontroller.kube.objects import Json, Key, Meta
from raycontroller.kube.resources import EVENT, Resource
from raycontroller.kube.throttle import Bucket
from raycontroller.runtime.plan import Event, Failure, Step, action_of

log = structlog.get_logger()

QUEUED = 2000
"""Events waiting to be sent; more are dropped."""
SENDERS = 4
"""Requests at once: few beside the writes that do the work."""
BURST, REFILL_SECONDS = 25, 300.0
"""As client-go: each object gets this many events of a type, then one in five minutes. That also
bounds what is remembered of it."""
NORMAL_BURST, NORMAL_REFILL_SECONDS = 200, 0.2
"""For all objects together. A flood of good news would slow the work that it tells of, and crowd
warnings out of the queue."""
REPEAT_SECONDS = 60.0
"""A repeat raises the count of the earlier event, at most this often."""
SERIES_SECONDS = 1800.0
"""After this long a repeat is a new event, since the server drops events after an hour."""
NOTE_BYTES, INSTANCE_LENGTH, STEM_LENGTH = 1024, 128, 200
"""The API's limits. A name's stem leaves room for a suffix within 253."""
FLUSH_SECONDS = 2.0
"""On the way out. A successor waits for no event."""


def events_of(done: Iterable[Step], failures: Iterable[Failure]) -> Iterator[Event]:
    """One event for each reason, however many steps had it."""
    notes: dict[tuple[str, bool, str], Counter[str]] = {}
    for step in done:
        if step.event:
            notes.setdefault((step.event, step.warning, action_of(step)), Counter())[step.why] += 1
    for failure in failures:
        notes.setdefault((failure.reason, True, failure.action), Counter())[failure.message] = 1
    for (reason, warning, action), texts in notes.items():
        parts = (text if times == 1 else f"{text} (x{times})" for text, times in texts.items())
        yield Event(reason, "; ".join(parts), warning, action)


@dataclass(slots=True)
class _Series:
    name: str
    began: float
    sent_at: float
    count: int = 1


@dataclass(slots=True)
class _History:
    """Of one object."""

    uid: str
    series: dict[Event, _Series] = field(default_factory=dict)
    normal: Bucket = field(default_factory=lambda: Bucket(BURST, REFILL_SECONDS))
    warnings: Bucket = field(default_factory=lambda: Bucket(BURST, REFILL_SECONDS))


class Recorder:
    def __init__(self, client: Client, identity: str, now: Callable[[], datetime]) -> None:
        self._client = client
        self._identity = identity[:INSTANCE_LENGTH]
        self._now = now
        self._queue: asyncio.Queue[tuple[Key, Json]] = asyncio.Queue(QUEUED)
        self._histories: dict[tuple[Resource, Key], _History] = {}
        self._normal = Bucket(NORMAL_BURST, NORMAL_REFILL_SECONDS)
        self._serial = count()

    def record(self, reporter: str, resource: Resource, about: Meta, event: Event) -> None:
        note = event.message.encode()[:NOTE_BYTES].decode(errors="ignore")
        event = Event(event.reason, note, event.warning, event.action)
        clock, now = asyncio.get_running_loop().time(), self._now()
        when = now.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        history = self._histories.get((resource, about.key))
        if history is None or history.uid != about.uid:
            history = self._histories[resource, about.key] = _History(about.uid)
        recent = history.series.items()
        history.series = {e: each for e, each in recent if clock - each.began < SERIES_SECONDS}
        if series := history.series.get(event):
            series.count += 1
            if clock - series.sent_at >= REPEAT_SECONDS and self._afford(history, event, clock):
                series.sent_at = clock
                patch = {"series": {"count": series.count, "lastObservedTime": when}}
                self._enqueue(Key(about.namespace, series.name), patch)
        elif self._afford(history, event, clock):
            unique = int(now.timestamp() * 1e6) * 1000 + next(self._serial) % 1000
            name = f"{about.name[:STEM_LENGTH].rstrip('.-')}.{unique:x}"
            history.series[event] = _Series(name, began=clock, sent_at=clock)
            body = _body(resource, about, event) | {
                "metadata": {"name": name},
                "eventTime": when,
                "reportingController": reporter,
                "reportingInstance": self._identity,
            }
            self._enqueue(Key(about.namespace, name), body)

    def forget(self, resource: Resource, key: Key) -> None:
        self._histories.pop((resource, key), None)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for _ in range(SENDERS):
                tasks.create_task(self._send())

    async def flush(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._queue.join(), FLUSH_SECONDS)

    def _afford(self, history: _History, event: Event, clock: float) -> bool:
        buckets = (history.warnings,) if event.warning else (history.normal, self._normal)
        if any(each.wait_seconds(clock) for each in buckets):
            return False
        for each in buckets:
            each.spend(clock)
        return True

    def _enqueue(self, key: Key, body: Json) -> None:
        with suppress(asyncio.QueueFull):
            self._queue.put_nowait((key, body))

    async def _send(self) -> None:
        while True:
            key, body = await self._queue.get()
            try:
                if "series" in body:
                    await self._client.merge_patch(EVENT, key, body)
                else:
                    await self._client.create(EVENT, key.namespace, body)
            except KubeError as error:
                log.debug("an event was lost", error=str(error))
            finally:
                self._queue.task_done()


def _body(resource: Resource, about: Meta, event: Event) -> Json:
    return {
        "type": "Warning" if event.warning else "Normal",
        "reason": event.reason,
        "action": event.action,
        "note": event.message,
        "regarding": {
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "namespace": about.namespace,
            "name": about.name,
            "uid": about.uid,
        },
    }
