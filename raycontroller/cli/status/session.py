"""Fills caches as the operator does, and prints their report once or on every change."""

import asyncio
import logging
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import click
import msgspec
import structlog
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from raycontroller import __version__
from raycontroller.api import sources
from raycontroller.cli.status import text
from raycontroller.cli.status.question import KINDS, Question
from raycontroller.cli.status.report import Report, collect
from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.errors import KubeError
from raycontroller.kube.http import HttpTransport
from raycontroller.runtime.caches import Caches

REFRESH_SECONDS = 1.0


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
                printer = _Printer(asked, as_json=as_json)
                show = printer.follow if watch else printer.once
                await show(lambda: collect(caches, asked, kubectl))
            finally:
                for task in informers:
                    task.cancel()
                await asyncio.wait(informers)

    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(main())
    except KubeError as error:
        raise click.ClickException(str(error)) from None


class _Printer:
    def __init__(self, question: Question, *, as_json: bool) -> None:
        self._question = question
        self._as_json = as_json
        self._console = Console(highlight=False)

    async def once(self, look: Callable[[], Report]) -> None:
        report = look()
        if not report.items and (report.errors or self._question.name):
            raise click.ClickException(next(iter(report.errors), self._nothing()))
        if self._as_json:
            click.echo(msgspec.json.format(msgspec.json.encode(report)))
        else:
            self._print(report)

    async def follow(self, look: Callable[[], Report]) -> None:
        if self._console.is_terminal and not self._as_json:
            with Live(console=self._console, auto_refresh=False) as live:
                while True:
                    live.update(Group(*self._lines(look())), refresh=True)
                    await asyncio.sleep(REFRESH_SECONDS)
        last = None
        while True:
            if (report := look()) != last:
                if self._as_json:
                    click.echo(msgspec.json.encode(report))
                else:
                    self._print(report)
                    click.echo()
            last = report
            await asyncio.sleep(REFRESH_SECONDS)

    def _print(self, report: Report) -> None:
        lines = self._lines(report)
        if not self._console.is_terminal:
            click.echo("\n".join(line.plain for line in lines))
            return
        # The terminal is left to wrap long lines, so that a command can be copied whole.
        self._console.print(Text("\n").join(lines), soft_wrap=True)

    def _lines(self, report: Report) -> list[Text]:
        now = datetime.now(UTC)
        window = self._console.width if self._console.is_terminal else None
        if not report.items:
            lines = [Text(self._nothing())]
        elif self._question.name:
            lines = [line for node in report.items for line in text.detail(node, now)]
        else:
            everywhere = not self._question.namespace
            lines = list(text.listing(report, now, namespaces=everywhere, window=window))
        for line in lines:
            if window and line.no_wrap:
                line.truncate(window, overflow="ellipsis")
        return lines + [Text(f"Not shown: {error}", "yellow") for error in report.errors]

    def _nothing(self) -> str:
        asked = self._question
        what = f"{asked.kind.resource.kind} {asked.name}".strip() if asked.kind else "Ray object"
        where = f"namespace {asked.namespace}" if asked.namespace else "any namespace"
        return f"There is no {what} in {where}."
