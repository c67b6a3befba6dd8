"""Performs slow calls beside the queue, so that their objects are still reconciled meanwhile.

What is remembered here is lost with the process. It may spare a reconciler a repeated call or
explain a failure, but whether a call had its effect must be asked of the remote.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

import structlog

from raycontroller.kube.errors import KubeError, bare
from raycontroller.kube.objects import Key
from raycontroller.runtime.plan import Call
from raycontroller.runtime.reconciler import Errand, RemoteError

log = structlog.get_logger()

LANES_KEPT = 4
"""For each key. Lanes are named after things that come and go, and only the newest matter."""


@dataclass(slots=True)
class _Lane:
    errand: Errand
    task: asyncio.Task[None]


class Errands:
    def __init__(
        self,
        perform: Callable[[Call], Awaitable[None]],
        tasks: asyncio.TaskGroup,
        now: Callable[[], datetime],
    ) -> None:
        self._perform = perform
        self._tasks = tasks
        self._now = now
        self._lanes: dict[Key, dict[str, _Lane]] = {}

    def latest(self, key: Key, lane: str) -> Errand | None:
        found = self._lanes.get(key, {}).get(lane)
        return found.errand if found else None

    def start(self, key: Key, call: Call, ended: Callable[[Errand], None]) -> None:
        """One that is still under way in the same lane is no longer waited for."""

        async def run() -> None:
            error: Exception | None = None
            try:
                await self._perform(call)
            except (KubeError, RemoteError) as failure:
                error = bare(failure)
            except Exception as crash:  # One strange reply must cost only its own object.
                log.exception("a call crashed", call=type(call).__name__)
                error = RemoteError(f"internal error: {type(crash).__name__}")
            lane.errand = Errand(call, self._now(), error)
            ended(lane.errand)

        lanes = self._lanes.setdefault(key, {})
        if call.lane in lanes or len(lanes) == LANES_KEPT:
            lanes.pop(call.lane if call.lane in lanes else next(iter(lanes))).task.cancel()
        task = self._tasks.create_task(run(), name=f"errand {key}")
        lane = lanes[call.lane] = _Lane(Errand(call), task)

    def forget(self, key: Key) -> None:
        for lane in self._lanes.pop(key, {}).values():
            lane.task.cancel()
