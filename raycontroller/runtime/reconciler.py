"""What a controller must supply: how to observe, and how to plan.

A reconciler is never told what changed. It may assume that

- passes for one object never overlap, and each sees the writes of those before it;
- a change to anything that its last pass read, or looked for in vain, brings another pass.

It may not assume that two caches agree with each other, or that either is current. Before a step
that cannot be undone and rests on something being absent, it should `fetch`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from raycontroller.kube.objects import Document, Object
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.plan import Call, Failure, Plan, Query
from raycontroller.runtime.source import Source


class RemoteError(Exception):
    """A query or a call failed. The text may reach a status, so it holds nothing secret."""


class Remote(Protocol):
    """The world outside Kubernetes. Both methods keep a deadline, and raise `RemoteError`."""

    async def ask(self, query: Query[Any]) -> object: ...

    async def perform(self, call: Call) -> None: ...


@dataclass(frozen=True, slots=True)
class Answer[ValueT]:
    """The latest outcome of a poll: its value, or else its error."""

    value: ValueT | None
    error: RemoteError | None
    asked_at: datetime
    failed_at: datetime | None = None
    """When this poll last ended in an error, if it ever has."""


@dataclass(frozen=True, slots=True)
class Errand:
    """A slow call that this process has begun."""

    call: Call
    ended_at: datetime | None = None
    error: Exception | None = None


class Reader(Protocol):
    """One pass's view of its object's namespace. Lists come in no promised order."""

    def get[ObjectT: Object](self, source: Source[ObjectT], name: str) -> ObjectT | None: ...

    def owned[ObjectT: Object](self, source: Source[ObjectT], owner_uid: str) -> list[ObjectT]:
        """Those whose controlling owner has that UID."""

    def select[ObjectT: Object](self, source: Source[ObjectT], selector: Selector) -> list[ObjectT]:
        """The selector must give one value for a label that the source indexes."""

    def unavailable(self, source: Source[Any]) -> str | None:
        """Why an optional source cannot be read at present. Until it can, it looks empty."""

    def undecided(self, source: Source[Any]) -> bool:
        """Whether an optional source is unavailable only because no list has been answered yet.

        No pass follows by itself if the answer turns out to be a refusal.
        """

    def answer[ValueT](self, query: Query[ValueT]) -> Answer[ValueT] | None:
        """None until a plan has asked for that poll and the first outcome is in."""

    def errand(self, lane: str) -> Errand | None:
        """The last slow call in that lane. Answers are never older than its end."""

    async def fetch[ObjectT: Object](self, source: Source[ObjectT], name: str) -> ObjectT | None:
        """Ask the API server, past the cache and the source's selector. Costs a request."""

    async def fetch_all[ObjectT: Object](
        self, source: Source[ObjectT], selector: Selector
    ) -> list[ObjectT]:
        """Likewise."""


@dataclass(frozen=True, kw_only=True)
class Observed:
    """Base of what a reconciler observes."""

    failures: tuple[Failure, ...] = ()
    """Empty at first. If steps fail, `plan` runs again with them, and only the status, events,
    polls and wake-up of that second plan are used. So a refusal reaches the status without being
    remembered anywhere."""


class Reconciler[ModelT, ObservedT: Observed](Protocol):
    @property
    def name(self) -> str:
        """Names it in events, logs and metrics."""

    @property
    def source(self) -> Source[Document]:
        """The objects that it reconciles."""

    @property
    def reads(self) -> Sequence[Source[Any]]:
        """Every other cache that `observe` reads."""

    def parse(self, document: Document, /) -> ModelT: ...

    async def observe(self, resource: ModelT, read: Reader, /) -> ObservedT: ...

    def plan(self, resource: ModelT, seen: ObservedT, now: datetime, /) -> Plan:
        """Pure: the same arguments give the same plan."""
