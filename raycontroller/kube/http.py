"""The transport over aiohttp: credentials, connection pools and deadlines. It never retries,
except once with fresh credentials after a 401."""

import socket
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from typing import Self
from urllib.parse import urlencode

import aiohttp
from yarl import URL

from raycontroller.kube.credentials import Access, Credentials
from raycontroller.kube.errors import TooLarge, Unreachable, error_from
from raycontroller.kube.transport import Pool, Request, Response

CONNECT_SECONDS = 10.0
"""A server that drops packets is reported long before a watch's deadline."""

# HTTP/1.1 has no pings, so a watch on a dead peer looks idle. These find it in 30 s.
_KEEPALIVE = {"TCP_KEEPIDLE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 3}


class HttpTransport:
    def __init__(self, credentials: Credentials, user_agent: str) -> None:
        self._credentials = credentials
        self._sessions = {
            pool: aiohttp.ClientSession(
                # Callers bound their own concurrency; a limit here would hide a queue.
                connector=aiohttp.TCPConnector(limit=0, socket_factory=_keepalive_socket),
                headers={"User-Agent": user_agent},
                cookie_jar=aiohttp.DummyCookieJar(),
            )
            for pool in Pool
        }

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for session in self._sessions.values():
            await session.close()

    async def send(self, request: Request) -> Response:
        async with self._open(request) as reply:
            body = await read_body(reply, request.max_bytes)
            delay = reply.headers.get("Retry-After", "")
            return Response(reply.status, body, float(delay) if delay.isdecimal() else None)

    async def stream(self, request: Request) -> AsyncGenerator[bytes]:
        async with self._open(request) as reply:
            if reply.status != 200:
                raise error_from(reply.status, await reply.read())
            async for chunk in reply.content.iter_any():
                yield chunk

    @asynccontextmanager
    async def _open(self, request: Request) -> AsyncGenerator[aiohttp.ClientResponse]:
        # A slow credential plugin must not cost the lead. The watches see to renewals.
        access = await self._credentials.current(hurried=request.pool is Pool.LEASE)
        try:
            reply = await self._start(request, access)
            # Through the proxy, a 401 is most likely the word of the server behind it.
            if reply.status == 401 and request.pool is not Pool.PROXY:
                newer = await self._credentials.replace(access)
                if newer is not access:
                    reply.release()
                    reply = await self._start(request, newer)
            async with reply:
                yield reply
        except TimeoutError as error:
            raise Unreachable(f"no answer in time from {access.server}") from error
        except (aiohttp.ClientError, OSError) as error:
            cause = getattr(error, "certificate_error", None) or getattr(error, "os_error", error)
            raise Unreachable(f"cannot reach {access.server}: {cause}") from error

    async def _start(self, request: Request, access: Access) -> aiohttp.ClientResponse:
        query = f"?{urlencode(request.params)}" if request.params else ""
        return await self._sessions[request.pool].request(
            request.method,
            URL(f"{access.server}{request.path}{query}", encoded=True),
            data=request.body,
            headers={**request.headers, **access.headers},
            timeout=aiohttp.ClientTimeout(total=request.seconds, sock_connect=CONNECT_SECONDS),
            allow_redirects=False,
            ssl=access.tls,
            server_hostname=access.tls_name,
            proxy=access.proxy,
        )


async def read_body(reply: aiohttp.ClientResponse, max_bytes: int | None) -> bytes:
    """The whole body, or `TooLarge` as soon as it passes the limit."""
    if max_bytes is None:
        return await reply.read()
    body = bytearray()
    async for chunk in reply.content.iter_any():
        body += chunk
        if len(body) > max_bytes:
            raise TooLarge(f"the reply is longer than the limit of {max_bytes} bytes")
    return bytes(body)


def _keepalive_socket(address: aiohttp.AddrInfoType) -> socket.socket:
    sock = socket.socket(*address[:3])
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in _KEEPALIVE.items():
        if hasattr(socket, name):  # macOS lacks the first.
            sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
    return sock
