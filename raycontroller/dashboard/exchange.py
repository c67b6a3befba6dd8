"""The base of every question and command for Ray: how to ask it, and how to read the reply."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import msgspec

from raycontroller.dashboard.endpoint import Endpoint
from raycontroller.runtime.plan import Call, Query
from raycontroller.runtime.reconciler import RemoteError

QUERY_SECONDS = 10.0
"""A busy dashboard takes seconds, and nothing but the object itself waits for it."""
QUOTED_CHARS = 1000
"""Of a reply, in an error. The end is kept, since Ray sends tracebacks."""


@dataclass(frozen=True, slots=True)
class Ask:
    method: str
    path: str
    """Already escaped."""
    params: dict[str, str] = field(default_factory=dict)
    json: Any = field(default=None, repr=False)
    seconds: float = QUERY_SECONDS


class Rejected(RemoteError):
    """Ray itself answered, and the answer was no."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(f"Ray answered {status}: {text}")
        self.status = status


class NotSent(RemoteError):
    """The request certainly never reached Ray."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What Ray itself said; an error of a proxy on the way is never one of these."""

    status: int
    body: bytes = field(repr=False)

    def require_success(self) -> None:
        if self.status != 200:
            raise Rejected(self.status, self.body.decode(errors="replace").strip()[-QUOTED_CHARS:])

    def decode[T](self, view: type[T]) -> T:
        self.require_success()
        try:
            return msgspec.json.decode(self.body, type=view)
        except (ValueError, RecursionError) as error:
            raise RemoteError(f"Ray's reply is garbled: {error}") from error


@dataclass(frozen=True, slots=True)
class RayQuery[ValueT](Query[ValueT], ABC):
    endpoint: Endpoint

    @abstractmethod
    def ask(self) -> Ask: ...

    @abstractmethod
    def read(self, reply: Reply) -> ValueT:
        """Keep only what decisions need: every change in the value costs a pass."""


@dataclass(frozen=True, slots=True)
class RayCall(Call, ABC):
    endpoint: Endpoint

    @abstractmethod
    def ask(self) -> Ask: ...

    def requires(self) -> tuple[RayQuery[Any], object] | None:
        """A question that is put just before the call, and the answer without which it is off."""
        return None

    def read(self, reply: Reply) -> None:
        reply.require_success()
