"""`raycontroller check`: prints what `cli.manifests` finds."""

import json
import sys
from dataclasses import asdict

import click

from raycontroller.cli import manifests

_COLOURS = {"error": "red", "warning": "yellow"}


@click.command("check")
@click.argument("paths", metavar="FILE...", nargs=-1, type=click.Path(readable=False))
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json"]),
    default="text",
    help="A line for each finding, or one JSON object.",
)
def command(paths: tuple[str, ...], output: str) -> None:
    """Find the mistakes in Ray manifests. Needs no cluster.

    Each FILE is YAML or JSON, a folder to search for those, or - for standard input. Objects of
    other kinds are skipped. Exits with 1 if there is an error, and with 0 on warnings alone.
    """
    report = manifests.read(paths)
    if output == "json":
        _print_json(report)
    else:
        _print_text(report)
    sys.exit(1 if report.with_severity("error") else 0)


def _print_json(report: manifests.Report) -> None:
    result = {
        "files": report.files,
        "objects": report.objects,
        "errors": len(report.with_severity("error")),
        "warnings": len(report.with_severity("warning")),
        "findings": [asdict(finding) for finding in report.findings],
    }
    click.echo(json.dumps(result, indent=2))


def _print_text(report: manifests.Report) -> None:
    for finding in report.findings:
        place = click.style(click.format_filename(finding.place), bold=True)
        severity = click.style(finding.severity, fg=_COLOURS[finding.severity], bold=True)
        click.echo(f"{place}: {severity}: {finding.text}")
    errors, warnings = report.with_severity("error"), report.with_severity("warning")
    click.echo(
        f"Checked {_count(report.objects, 'Ray object')} in {_count(report.files, 'file')}: "
        f"{_count(len(errors), 'error')}, {_count(len(warnings), 'warning')}."
    )


def _count(number: int, noun: str) -> str:
    return f"{number or 'no'} {noun}{'' if number == 1 else 's'}"
