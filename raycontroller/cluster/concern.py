"""The shape that every part of a cluster's plan has: what it observes, does and blocks.

A concern knows nothing of the others. `concerns.ALL` lists them, and `plan` puts their parts in
order. They are consulted only for a valid spec that is not being deleted.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Any, Self

from raycontroller.api.cluster import RayCluster
from raycontroller.api.settings import Settings
from raycontroller.cluster.census import Census
from raycontroller.runtime.plan import Poll, Step
from raycontroller.runtime.reconciler import Reader
from raycontroller.runtime.source import Source


class Weight(IntEnum):
    """The order in which blockers are told."""

    FAULT = 0
    """Needs somebody to act, or at least to know."""
    PROGRESS = 1
    """Passes by itself."""
    NOTICE = 2
    """Worth telling, but the cluster can be ready in spite of it."""


@dataclass(frozen=True, slots=True)
class Blocker:
    """Something that the `Ready` condition says. A changed message costs a write."""

    reason: str
    message: str
    weight: Weight = Weight.FAULT
    event: str = ""
    """The reason of a warning to send when it first appears."""
    recheck_seconds: float | None = None
    """For a cause whose end no watch may tell us of."""


@dataclass(slots=True)
class Part:
    """One concern's share of a plan."""

    prerequisites: list[Step] = field(default_factory=list)
    """No Pod is created unless these succeed."""
    needed: list[Step] = field(default_factory=list)
    """Pods do not wait for these, but the cluster is not ready while one remains."""
    upkeep: list[Step] = field(default_factory=list)
    """Nothing waits for these."""
    blockers: list[Blocker] = field(default_factory=list)
    holds_pods: bool = False
    """Create no Pod for now. A blocker must say why."""
    polls: list[Poll] = field(default_factory=list)
    deadlines: list[float] = field(default_factory=list)
    """In seconds from now. The earliest brings a pass about."""

    def hold(self, blocker: Blocker) -> Self:
        self.blockers.append(blocker)
        self.holds_pods = True
        return self


@dataclass(frozen=True, slots=True)
class Subject:
    """What every concern is told."""

    cluster: RayCluster
    settings: Settings
    pods: Census


@dataclass(frozen=True, eq=False)
class Concern[FoundT]:
    reads: Sequence[Source[Any]]
    observe: Callable[[Subject, Reader], Awaitable[FoundT]]
    plan: Callable[[Subject, FoundT, datetime], Part]
    """Pure."""
