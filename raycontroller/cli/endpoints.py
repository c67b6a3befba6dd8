"""Serves `/healthz`, `/readyz` and `/metrics`, on a standby as on the leader."""

import os
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from ssl import SSLContext

import click
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from raycontroller.cli.config import Options
from raycontroller.cli.values import Address

_SHUTDOWN_SECONDS = 0.1
"""A scrape under way is not worth keeping the process for."""


@asynccontextmanager
async def serving(
    options: Options, ready: Callable[[], bool], scrape: Callable[[], Awaitable[bytes]]
) -> AsyncGenerator[None]:
    async def healthz(_: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def readyz(_: web.Request) -> web.Response:
        if ready():
            return web.Response(text="ok")
        return web.Response(status=503, text="the caches are not filled yet")

    async def metrics(_: web.Request) -> web.Response:
        return web.Response(body=await scrape(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    probes = [web.get("/healthz", healthz), web.get("/readyz", readyz)]
    wanted = [
        ("--health-probe-bind-address", options.probe_addr, probes),
        ("--metrics-addr", options.metrics_addr, [web.get("/metrics", metrics)]),
    ]
    servers: dict[Address, tuple[str, web.Application]] = {}
    for flag, address, routes in wanted:
        if address:
            servers.setdefault(address, (flag, web.Application()))[1].add_routes(routes)
    async with AsyncExitStack() as stack:
        for address, (flag, application) in servers.items():
            await stack.enter_async_context(
                listening(application, address, flag, _SHUTDOWN_SECONDS)
            )
        yield


@asynccontextmanager
async def listening(
    application: web.Application,
    address: Address,
    flag: str,
    shutdown_seconds: float,
    tls: SSLContext | None = None,
) -> AsyncGenerator[None]:
    """`flag` is the one that moves the address, should it be taken."""
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=shutdown_seconds)
    await runner.setup()
    try:
        site = web.TCPSite(runner, address.host or None, address.port, ssl_context=tls)
        await _start(site, address, flag)
        yield
    finally:
        await runner.cleanup()


async def _start(site: web.TCPSite, address: Address, flag: str) -> None:
    try:
        await site.start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise click.ClickException(
            f"cannot listen on {address}: {cause}; choose another address with {flag}"
        ) from None
