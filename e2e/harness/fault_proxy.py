"""An HTTP proxy on loopback, between an operator and the real API server, that can misbehave."""

import asyncio
import socket
import ssl
from collections.abc import Awaitable, Callable, Generator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from aiohttp import web
from yarl import URL

from e2e.harness.api import Api, Json
from e2e.local.control_plane import write_kubeconfig
from e2e.local.relay import on_a_thread

_FORWARDED_HEADERS = ("Accept", "Content-Type", "User-Agent", "X-Ray-Authorization")

type Forward = Callable[[], Awaitable[web.StreamResponse]]


@dataclass(eq=False)
class Exchange:
    method: str
    path: str
    watch: bool
    status: int | None = None
    expired: bool = False
    """The server ended this watch with a 410."""
    silent: bool = False
    """Drop what the server says from now on, even that the watch has ended."""


def refusal(code: int, retry_after: int | None = None) -> web.Response:
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    status = {"kind": "Status", "code": code, "message": "injected"}
    return web.json_response(status, status=code, headers=headers)


class FaultProxy:
    def __init__(self, api: Api, directory: Path, port: int) -> None:
        self.exchanges: list[Exchange] = []
        self.token: str | None = None
        """If set, any other gets a 401."""
        self.intercept: Callable[[Exchange, Forward], Awaitable[web.StreamResponse]] | None = None
        """May answer by itself, forward, or both. It runs on the proxy's thread."""
        self._api = api
        self._file = directory / "proxy.kubeconfig"
        self._port = port

    def kubeconfig(self, user: Json | None = None) -> Path:
        cluster = {"server": f"http://127.0.0.1:{self._port}"}
        return write_kubeconfig(self._file, cluster, user or {"token": "any"})

    def seen(self, method: str, ending: str, *, watch: bool = False) -> list[Exchange]:
        wanted = (method, True, watch)
        return [e for e in self.exchanges if (e.method, e.path.endswith(ending), e.watch) == wanted]

    async def serve(self, listener: socket.socket, stop: asyncio.Event) -> None:
        trust = ssl.create_default_context(cafile=self._api.settings.ssl_ca_cert)
        connector = aiohttp.TCPConnector(ssl=trust, limit=0)
        async with aiohttp.ClientSession(connector=connector) as self._session:
            server = web.Server(self._handle, handler_cancellation=True)
            runner = web.ServerRunner(server, shutdown_timeout=0.01)
            await runner.setup()
            await web.SockSite(runner, listener).start()
            await stop.wait()
            await runner.cleanup()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        exchange = Exchange(request.method, request.path, "watch" in request.query)
        self.exchanges.append(exchange)
        if self.token and request.headers.get("Authorization") != f"Bearer {self.token}":
            reply: web.StreamResponse = refusal(401)
        elif self.intercept:
            reply = await self.intercept(exchange, lambda: self._forward(request, exchange))
        else:
            reply = await self._forward(request, exchange)
        exchange.status = reply.status
        return reply

    async def _forward(self, request: web.BaseRequest, exchange: Exchange) -> web.StreamResponse:
        kept = {
            name: request.headers[name] for name in _FORWARDED_HEADERS if name in request.headers
        }
        with suppress(aiohttp.ClientError, OSError):
            async with self._session.request(
                request.method,
                URL(self._api.settings.host + request.raw_path, encoded=True),
                data=await request.read() or None,
                headers=self._api.headers | kept,
            ) as upstream:
                if not exchange.watch:
                    return web.Response(status=upstream.status, body=await upstream.read())
                reply = web.StreamResponse(status=upstream.status)
                await reply.prepare(request)
                async for chunk in upstream.content.iter_any():
                    exchange.expired |= b'"code":410' in chunk
                    if not exchange.silent:
                        await reply.write(chunk)
                if exchange.silent:
                    await asyncio.Event().wait()  # Until the client gives up.
                return reply
        if request.transport:
            request.transport.abort()
        return refusal(502)


@contextmanager
def fault_proxy(api: Api, directory: Path) -> Generator[FaultProxy]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        proxy = FaultProxy(api, directory, listener.getsockname()[1])
        with on_a_thread(lambda stop: proxy.serve(listener, stop)):
            yield proxy
