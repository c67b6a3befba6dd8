"""A cache of the world outside Kubernetes, filled by polling beside the queue.

No pass ever waits for a poll. An answer is only as new as its `asked_at`, but is never older than
its key's last `Call`.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import structlog

from raycontroller.kube.errors import bare
from raycontroller.kube.objects import Key
from raycontroller.runtime.plan import Poll, Query
from raycontroller.runtime.reconciler import Answer, Remote, RemoteError

log = structlog.get_logger()

HEALTHY_IN_FLIGHT = 256
"""Polls whose last outcome was good. Wide, since any of them may be about to hang."""
FAILING_IN_FLIGHT = 128
"""Polls whose last outcome was an error wait apart, so that they never hold up the others."""
STEADY_SECONDS = 1.0
"""A poll that is due more often than this is in a hurry."""
HURRIED_AT_FULL_PACE = 10
"""When more are in a hurry they slow in proportion, down to steady. A burst of new objects would
otherwise spend on questions the time that it needs to get going."""


@dataclass(slots=True, eq=False)
class _Following:
    every_seconds: float
    answer: Answer[Any] | None = None
    gist: object = None
    """Of the latest answer, even of one that a call has made too old to give out."""
    pace_changed: asyncio.Event = field(default_factory=asyncio.Event)
    task: asyncio.Task[None] = field(init=False)


class Poller:
    def __init__(
        self,
        remote: Remote,
        tasks: asyncio.TaskGroup,
        wake: Callable[[Key, bool], None],
        now: Callable[[], datetime],
    ) -> None:
        """`wake` is told whether the answer is news, or only says again what it did before."""
        self._remote = remote
        self._tasks = tasks
        self._wake = wake
        self._now = now
        self._following: dict[Key, dict[Query[Any], _Following]] = {}
        self._hurried: set[_Following] = set()
        self._healthy = asyncio.Semaphore(HEALTHY_IN_FLIGHT)
        self._failing = asyncio.Semaphore(FAILING_IN_FLIGHT)

    def answer[ValueT](self, key: Key, query: Query[ValueT]) -> Answer[ValueT] | None:
        following = self._following.get(key, {}).get(query)
        return following.answer if following else None

    def follow(self, key: Key, polls: Sequence[Poll]) -> None:
        """Poll exactly these for the key from now on, keeping the answers of those that stay."""
        before = self._following.pop(key, {})
        for query, seconds in {poll.query: poll.every_seconds for poll in polls}.items():
            following = before.pop(query, None)
            if following is None:
                following = _Following(seconds)
                self._start(key, query, following)
            elif following.every_seconds != seconds:
                following.every_seconds = seconds
                following.pace_changed.set()
            self._following.setdefault(key, {})[query] = following
            (self._hurried.add if seconds < STEADY_SECONDS else self._hurried.discard)(following)
        for following in before.values():
            self._hurried.discard(following)
            following.task.cancel()
            del following.task  # Its traceback leads back here, and a cycle is freed only late.

    def running(self, key: Key) -> list[Poll]:
        return [Poll(q, each.every_seconds) for q, each in self._following.get(key, {}).items()]

    def ask_again(self, key: Key) -> None:
        """Drops the key's answers, and those on their way."""
        for query, following in self._following.get(key, {}).items():
            following.task.cancel()
            following.answer = None
            self._start(key, query, following)

    def close(self) -> None:
        for key in list(self._following):
            self.follow(key, ())

    def _start(self, key: Key, query: Query[Any], following: _Following) -> None:
        poll = self._poll(key, query, following)
        following.task = self._tasks.create_task(poll, name=f"poll {key}")

    async def _poll(self, key: Key, query: Query[Any], following: _Following) -> None:
        now = asyncio.get_running_loop().time
        while True:
            last = following.answer
            async with self._failing if last and last.error else self._healthy:
                new = await self._ask(query)
            failed_at = self._now() if new.error else last.failed_at if last else None
            following.answer = replace(new, failed_at=failed_at)
            before, following.gist = following.gist, (new.value, str(new.error))
            if (is_news := before != following.gist) or last is None:
                self._wake(key, is_news)
            answered = now()
            with suppress(TimeoutError):
                while True:
                    following.pace_changed.clear()
                    async with asyncio.timeout_at(answered + self._pause(following)):
                        await following.pace_changed.wait()

    def _pause(self, following: _Following) -> float:
        slowed = following.every_seconds * len(self._hurried) / HURRIED_AT_FULL_PACE
        return max(following.every_seconds, min(slowed, STEADY_SECONDS))

    async def _ask(self, query: Query[Any]) -> Answer[Any]:
        asked_at = self._now()
        try:
            return Answer(await self._remote.ask(query), None, asked_at)
        except RemoteError as error:
            return Answer(None, bare(error), asked_at)
        except Exception as error:  # One strange reply must cost only its own object.
            log.exception("a poll crashed", query=type(query).__name__)
            return Answer(None, RemoteError(f"internal error: {type(error).__name__}"), asked_at)
