"""Applies the steps of plans: in stages, concurrently, fairly, and slowly at first.

It is the only code that changes anything on a reconciler's behalf, so it alone knows of
leadership and dry runs. It never repeats a step: that is for the next pass to decide.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

import structlog

from raycontroller.kube.errors import Conflict, KubeError, bare
from raycontroller.kube.objects import Document, Json
from raycontroller.runtime.courtesy import Courtesy
from raycontroller.runtime.dry_run import DryRun
from raycontroller.runtime.plan import Call, Failure, Step
from raycontroller.runtime.pool import FairPool
from raycontroller.runtime.reconciler import Remote, RemoteError
from raycontroller.runtime.writer import Writer

log = structlog.get_logger()

LANE_SECONDS = 10.0
"""Lanes stop after this long and resume in the next pass, so that a status is never far behind."""
SHORT_PLAN_STEPS = 32
"""A plan with no more than this is over in a few round trips, and has the right of way."""

type _Perform = Callable[[Step], Awaitable[bool]]


@dataclass(slots=True)
class Outcome:
    done: list[Step] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    stale: bool = False
    """A write found the world other than the pass saw it."""
    cut_short: bool = False
    called: bool = False
    """A `Call` was tried, so the world outside may have changed."""
    errands: list[Call] = field(default_factory=list)
    """Slow calls whose turn came. The controller has them performed beside the queue."""

    @property
    def may_go_on(self) -> bool:
        failed = any(not failure.step.independent for failure in self.failures)
        return not (failed or self.stale or self.cut_short)


@dataclass(slots=True)
class _Lane:
    """The steps of a stage that share a lane. Those with no name share no fate."""

    name: str
    waiting: deque[Step]
    spare_runners: int
    tasks: asyncio.TaskGroup
    perform: _Perform
    outcome: Outcome
    stop: Callable[[], bool]

    def widen(self) -> None:
        if self.spare_runners and self.waiting:
            self.spare_runners -= 1
            self.tasks.create_task(self._run())

    async def _run(self) -> None:
        while self.waiting:
            if await self.perform(self.waiting.popleft()):
                if self.name and self.waiting and self.stop():
                    self.outcome.cut_short = True
                    self.waiting.clear()
                self.widen()  # Two for each success: the pace doubles every round trip.
            elif self.name:
                self.waiting.clear()


class Executor:
    def __init__(
        self, remote: Remote, fence: Callable[[], Awaitable[None]], *, dry_run: bool = False
    ) -> None:
        self._remote = remote
        self._fence = fence
        self._dry_run = DryRun() if dry_run else None
        self._pool = FairPool()
        self._courtesy = Courtesy()

    async def apply(
        self, stages: Sequence[Sequence[Step]], writer: Writer, superseded: Callable[[], bool]
    ) -> Outcome:
        outcome = Outcome()
        if self._dry_run:
            self._dry_run.steps(writer.owner.uid, stages)
            return outcome
        now = asyncio.get_running_loop().time
        deadline = now() + LANE_SECONDS
        steps = sum(map(len, stages))
        long = steps > SHORT_PLAN_STEPS
        perform = partial(self._step, writer=writer, outcome=outcome, gives_way=long)

        def stop() -> bool:
            return superseded() or now() > deadline

        with self._courtesy.right_of_way() if steps and not long else nullcontext():
            for stage in filter(None, stages):
                if outcome.may_go_on:
                    await self._stage(stage, perform, outcome, stop)
        return outcome

    async def set_status(self, status: Json, before: Json, writer: Writer) -> Document | None:
        """The object as stored, or None in a dry run."""
        if self._dry_run:
            self._dry_run.status(writer.owner.uid, before, status)
            return None
        async with self._pool.slot(writer.owner.uid):
            return await writer.write_status(status)

    async def perform(self, call: Call) -> None:
        # Takes no slot: a hung remote must not cost other objects their writes.
        await self._fence()
        await self._remote.perform(call)

    async def _stage(
        self, steps: Sequence[Step], perform: _Perform, outcome: Outcome, stop: Callable[[], bool]
    ) -> None:
        by_lane: dict[str, deque[Step]] = {}
        for step in steps:
            by_lane.setdefault(step.lane, deque()).append(step)
        async with asyncio.TaskGroup() as tasks:
            for name, waiting in by_lane.items():
                lane = _Lane(name, waiting, self._pool.slots_per_key, tasks, perform, outcome, stop)
                for _ in range(1 if name else min(len(waiting), lane.spare_runners)):
                    lane.widen()

    async def _step(self, step: Step, writer: Writer, outcome: Outcome, gives_way: bool) -> bool:
        if isinstance(step, Call) and step.slow:
            outcome.errands.append(step)
            return True
        try:
            if isinstance(step, Call):
                outcome.called = True
                await self.perform(step)
            else:
                if gives_way:
                    await self._courtesy.give_way()
                async with self._pool.slot(writer.owner.uid):
                    await writer.write(step)
        except Conflict as error:
            log.debug("the pass was out of date", error=str(error))
            outcome.stale = True
        except (KubeError, RemoteError) as error:
            outcome.failures.append(Failure(step, bare(error)))
        else:
            outcome.done.append(step)
            return True
        return False
