"""The one exit for requests to the API server.

`kube.http` implements it over the network. Tests put a server of their own behind it, so that
everything above runs unchanged.
"""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

REQUEST_SECONDS = 35.0
"""Just above the 30 s that an admission webhook may take, so that we hear its verdict."""


class Pool(Enum):
    """Each has its own connections, so that none can starve another."""

    REQUESTS = auto()
    WATCHES = auto()
    LEASE = auto()
    PROXY = auto()


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str
    """Already escaped."""
    params: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)
    seconds: float = REQUEST_SECONDS
    """The deadline, from connecting to the last byte."""
    pool: Pool = Pool.REQUESTS
    max_bytes: int | None = None


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes = field(repr=False)
    retry_after: float | None = None


class Transport(Protocol):
    async def send(self, request: Request) -> Response:
        """The reply, whatever its status. Raises `Unreachable` if none came whole."""

    def stream(self, request: Request) -> AsyncGenerator[bytes]:
        """The body of a 200 reply, in chunks of any size. Raises a `KubeError` otherwise."""
