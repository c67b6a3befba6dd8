"""The two ways to reach a Pod: straight to its address, or through the API server."""

from collections.abc import Mapping
from typing import Protocol, Self

import aiohttp
import msgspec
from yarl import URL

from raycontroller.dashboard.endpoint import Endpoint
from raycontroller.dashboard.exchange import Ask, NotSent, Reply
from raycontroller.kube.errors import KubeError, Refused, TooLarge, error_from
from raycontroller.kube.http import read_body
from raycontroller.kube.resources import POD
from raycontroller.kube.transport import Pool, Request, Transport
from raycontroller.runtime.reconciler import RemoteError

REPLY_BYTES = 32 * 2**20
"""Serve's status is the largest reply, at about 1 KB for each replica."""


class Route(Protocol):
    async def send(self, endpoint: Endpoint, ask: Ask, headers: Mapping[str, str]) -> Reply:
        """Raises `RemoteError` unless the Pod itself answered."""


class DirectRoute:
    """For an operator inside the cluster. It shares nothing with the API server's client."""

    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    async def send(self, endpoint: Endpoint, ask: Ask, headers: Mapping[str, str]) -> Reply:
        origin = URL.build(scheme="http", host=endpoint.address, port=endpoint.port)
        where = f"port {endpoint.port} of Pod {endpoint.pod_name}"
        try:
            async with self._session.request(
                ask.method,
                origin.with_path(ask.path, encoded=True),
                params=ask.params,
                data=_body(ask),
                headers=headers,
                timeout=aiohttp.ClientTimeout(total=ask.seconds),
                allow_redirects=False,
            ) as reply:
                return Reply(reply.status, await read_body(reply, REPLY_BYTES))
        except TimeoutError as error:
            raise RemoteError(f"no answer in {ask.seconds:g} s from {where}") from error
        except aiohttp.ClientConnectorError as error:
            raise NotSent(f"cannot connect to {where}") from error
        except (aiohttp.ClientError, OSError, TooLarge) as error:
            cause = error if isinstance(error, TooLarge) else type(error).__name__
            raise RemoteError(f"no usable answer from {where}: {cause}") from error


class ProxyRoute:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def send(self, endpoint: Endpoint, ask: Ask, headers: Mapping[str, str]) -> Reply:
        base = POD.path(endpoint.namespace, f"{endpoint.pod_name}:{endpoint.port}", "proxy")
        request = Request(
            ask.method,
            base + ask.path,
            ask.params,
            headers,
            _body(ask),
            seconds=ask.seconds,
            pool=Pool.PROXY,
            max_bytes=REPLY_BYTES,
        )
        where = f"port {endpoint.port} of Pod {endpoint.pod_name} through the API server"
        try:
            reply = await self._transport.send(request)
            # The API server's 404 for a missing Pod must never pass for Ray's, for a missing job.
            if reply.status >= 400 and _is_status(reply.body):
                raise error_from(reply.status, reply.body)
        except KubeError as error:
            unsent = isinstance(error, Refused) or "connect: connection refused" in str(error)
            raise (NotSent if unsent else RemoteError)(f"cannot reach {where}: {error}") from error
        return Reply(reply.status, reply.body)


class _Typed(msgspec.Struct):
    kind: str


def _is_status(body: bytes) -> bool:
    try:
        return msgspec.json.decode(body, type=_Typed).kind == "Status"
    except ValueError, RecursionError:
        return False


def _body(ask: Ask) -> bytes | None:
    return None if ask.json is None else msgspec.json.encode(ask.json)
