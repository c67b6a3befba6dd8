"""The operator as a process: puts the parts together, runs them, and says why it ended.

A cause that the user can mend ends it with one line. Anything else is a fault, and has a traceback.
"""

import asyncio
import gc
import os
import signal
import socket
import uuid
from collections.abc import Iterator
from contextlib import AsyncExitStack
from urllib.parse import urlsplit

import click
import structlog
import uvloop

from raycontroller import __version__
from raycontroller.cli import endpoints, lease, logs, preflight, webhooks, wiring
from raycontroller.cli.config import Config
from raycontroller.cli.scrape import Scraper
from raycontroller.dashboard.client import Dashboards
from raycontroller.dashboard.routes import DirectRoute, ProxyRoute, Route
from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.errors import KubeError
from raycontroller.kube.http import HttpTransport
from raycontroller.kube.throttle import Throttle
from raycontroller.runtime.caches import CannotSync
from raycontroller.runtime.controller import WORKERS
from raycontroller.runtime.election import CannotLead, Election
from raycontroller.runtime.manager import Manager
from raycontroller.runtime.metrics import MeteredTransport

log = structlog.get_logger()

GC_THRESHOLDS = (50_000, 10, 10)
"""A pass makes thousands of short-lived containers and next to no cycles. At Python's default of
2000, collections would walk those and promote them, and then walk the caches to be rid of them."""

_MENDABLE = (KubeError, CannotLead, CannotSync, click.ClickException)


def run(config: Config) -> None:
    logs.configure(config.options)
    try:
        uvloop.run(_until_signalled(config))
    except Exception as error:
        causes = list(_leaves(error))
        if all(isinstance(cause, _MENDABLE) for cause in causes):
            raise click.ClickException(str(causes[0])) from None
        log.exception("the operator crashed")
        raise click.exceptions.Exit(1) from None


async def _until_signalled(config: Config) -> None:
    """The first signal stops it in order. A second one, or one during start-up, cancels it."""
    stop, started = asyncio.Event(), asyncio.Event()
    task = asyncio.create_task(_operate(config, started, stop))

    def signalled() -> None:
        if stop.is_set() or not started.is_set():
            task.cancel()
        stop.set()

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled)
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


async def _operate(config: Config, started: asyncio.Event, stop: asyncio.Event) -> None:
    options = config.options
    credentials = Credentials(options.kubeconfig, options.context)
    access = await credentials.current()
    identity = f"{socket.gethostname()}_{uuid.uuid4()}"
    async with AsyncExitStack() as stack:
        http = HttpTransport(credentials, f"raycontroller/{__version__}")
        host = urlsplit(access.server).netloc
        transport = MeteredTransport(await stack.enter_async_context(http), host)
        await preflight.check(
            Client(transport), options.watch_namespace, writing=not options.dry_run
        )
        route: Route = ProxyRoute(transport)
        if access.in_cluster and not options.use_kubernetes_proxy:
            route = await stack.enter_async_context(DirectRoute())
        throttle = Throttle(options.qps, options.burst) if options.qps > 0 else None
        scope = ",".join(sorted(options.watch_namespace)) or "all namespaces"
        election = None
        if options.enable_leader_election and not options.dry_run:
            key = await lease.locate(Client(transport), options, access)
            election = Election(transport, key, identity, scope)
        manager = Manager(
            transport,
            wiring.reconcilers(config.settings),
            Dashboards(route, Client(transport, throttle), election.confirm if election else None),
            identity=identity,
            namespaces=options.watch_namespace,
            leadership=election,
            throttle=throttle,
            # KubeRay's chart passes 1, where a worker is a thread's worth of work. Ours mostly
            # wait, and with one of them a large cluster would hold up all the others.
            workers=max(options.reconcile_concurrency, WORKERS),
            dry_run=options.dry_run,
        )
        if options.enable_webhooks and (address := options.webhook_bind_address):
            await stack.enter_async_context(webhooks.serving(address, options.webhook_cert_dir))
        scraper = Scraper(manager, options)
        await stack.enter_async_context(
            endpoints.serving(options, lambda: manager.caches.synced, scraper.scrape)
        )
        log.info(
            "starting a dry run" if options.dry_run else "starting",
            version=__version__,
            pid=os.getpid(),
            server=access.server,
            serving=scope,
        )
        for warning in config.warnings:
            log.warning(warning)
        # What exists by now lives as long as the process, so no collection need walk it again.
        gc.freeze()
        gc.set_threshold(*GC_THRESHOLDS)
        started.set()
        await manager.run(stop)


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
