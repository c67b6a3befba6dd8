"""Prints a report, once or on every change: for a terminal, for a pipe, or as JSON.

A long line is never broken here. The terminal wraps it, so that a command can be copied whole.
"""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime

import click
import msgspec
from rich.console import Console
from rich.text import Text

from raycontroller.cli.status import text
from raycontroller.cli.status.question import Question
from raycontroller.cli.status.report import Report

REFRESH_SECONDS = 1.0
"""The finest unit in which an age is shown."""


class Printer:
    def __init__(self, question: Question, console: Console, *, as_json: bool) -> None:
        self._question = question
        self._console = console
        self._as_json = as_json

    def once(self, report: Report) -> None:
        if not report.items and (report.errors or self._question.name):
            raise click.ClickException(next(iter(report.errors), self._nothing()))
        if self._as_json:
            click.echo(msgspec.json.format(msgspec.json.encode(report)))
        else:
            self._print(self._lines(report))

    async def follow(self, look: Callable[[], Report]) -> None:
        """Until it is cancelled."""
        if self._as_json:
            async for report in _changes(look):
                click.echo(msgspec.json.encode(report))
        elif self._console.is_interactive:
            await self._redraw(look)
        else:
            async for report in _changes(look):
                self._print([*self._lines(report), Text()])

    async def _redraw(self, look: Callable[[], Report]) -> None:
        """Only on a change, since drawing ends a selection. rich's `Live` would break lines."""
        console = self._console
        shown: list[Text] = []
        try:
            with console.screen():
                async for _, lines in _changes(lambda: (console.size, self._screenful(look()))):
                    shown = lines
                    with console:  # One write, so that it does not flicker.
                        console.clear()
                        self._print(shown, end="")
        finally:
            self._print(shown)

    def _screenful(self, report: Report) -> list[Text]:
        """The lines that fit, so that the first, which name the blocker, do not scroll away."""
        width, height = self._console.size
        lines = [part for line in self._lines(report) for part in line.split(allow_blank=True)]
        rows = 0
        for index, line in enumerate(lines):
            rows += max(math.ceil(line.cell_len / width), 1)
            if rows >= height:
                return [*lines[:index], Text("…", "dim")]
        return lines

    def _print(self, lines: list[Text], end: str = "\n") -> None:
        if self._console.is_terminal:
            self._console.print(Text("\n").join(lines), soft_wrap=True, end=end)
        else:
            click.echo("\n".join(line.plain for line in lines))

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


async def _changes[T](look: Callable[[], T]) -> AsyncIterator[T]:
    last = None
    while True:
        if (seen := look()) != last:
            yield seen
        last = seen
        await asyncio.sleep(REFRESH_SECONDS)
