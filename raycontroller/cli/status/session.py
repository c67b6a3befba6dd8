"""Fills caches as the operator does, and hands their report to the printer."""

import asyncio
import logging
import shlex
from contextlib import suppress
from dataclasses import replace

import click
import structlog
from rich.console import Console

from raycontroller import __version__
from raycontroller.api import sources
from raycontroller.cli.status.printer import Printer
from raycontroller.cli.status.question import KINDS, Question
from raycontroller.cli.status.report import collect
from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.errors import KubeError
from raycontroller.kube.http import HttpTransport
from raycontroller.runtime.caches import Caches


def run(
    question: Question, kubeconfig: str | None, context: str | None, *, watch: bool, as_json: bool
) -> None:
    # What the caches would log is in the report.
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.CRITICAL))
    flags = {"--kubeconfig": kubeconfig, "--context": context}
    kubectl = shlex.join(["kubectl", *(f"{k}={v}" for k, v in flags.items() if v)])

    async def main() -> None:
        credentials = Credentials(kubeconfig, context)
        default = (await credentials.current()).namespace
        asked = replace(question, namespace=default) if question.namespace is None else question
        async with HttpTransport(credentials, f"raycontroller-status/{__version__}") as transport:
            scope = [asked.namespace] if asked.namespace else []
            caches = Caches(Client(transport), [*KINDS, sources.PODS], scope)
            informers = [asyncio.create_task(informer.run()) for informer in caches]
            try:
                for informer in caches:
                    await informer.tried.wait()
                printer = Printer(asked, Console(highlight=False), as_json=as_json)
                if watch:
                    await printer.follow(lambda: collect(caches, asked, kubectl))
                else:
                    printer.once(collect(caches, asked, kubectl))
            finally:
                for task in informers:
                    task.cancel()
                await asyncio.wait(informers)

    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(main())
    except KubeError as error:
        raise click.ClickException(str(error)) from None
