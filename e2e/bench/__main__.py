"""`python -m e2e.bench`: runs the measurements, and renders what they saved."""

import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

import click

from e2e.bench import render, results
from e2e.bench.measurements import MEASUREMENTS
from e2e.bench.trial import Contender, Measurement, Series, Trial

results_option = click.option(
    "--results",
    "directory",
    type=click.Path(file_okay=False, path_type=Path),
    default="bench-results",
    show_default=True,
    help="Where each measurement's JSON is kept.",
)


@click.group()
def main() -> None:
    """Benchmarks of the operator, beside KubeRay and beside no operator at all."""


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(MEASUREMENTS)))
@click.option(
    "--peer",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="KubeRay's binary.",
)
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True)
@click.option(
    "--scale",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    help="Multiplies the numbers of Pods, clusters and jobs.",
)
@click.option(
    "--only",
    multiple=True,
    type=click.Choice(get_args(Contender)),
    help="Run this contender, and keep the others' saved runs. May be repeated.",
)
@click.option("--append", is_flag=True, help="Add to the saved runs instead of replacing them.")
@results_option
def run(
    names: tuple[str, ...],
    peer: Path | None,
    runs: int,
    scale: float,
    only: tuple[Contender, ...],
    append: bool,
    directory: Path,
) -> None:
    """Run the named measurements, or all, with the contenders taking turns."""
    if not peer and {"peer", "tuned"} & set(only):
        raise click.UsageError("--only peer and --only tuned need --peer")
    wanted = only or (get_args(Contender) if peer else ("ours", "floor"))
    failures = 0
    for measurement in (MEASUREMENTS[name] for name in names or MEASUREMENTS):
        saved: set[Contender] = set(wanted) if append else set()
        with ExitStack() as cleanup:
            series = Series(peer, scale if measurement.has_size else 1, cleanup)
            for number in range(1, runs + 1):
                for contender in (each for each in measurement.contenders if each in wanted):
                    if values := _attempt(measurement, series, contender, number):
                        first = contender not in saved
                        results.save(
                            directory, measurement, series.scale, contender, values, replace=first
                        )
                        saved.add(contender)
                    else:
                        failures += 1
    click.echo(render.table(_lines(directory)))
    if failures:
        sys.exit(f"error: {failures} of the runs failed, and are not in the table")


def _attempt(
    measurement: Measurement, series: Series, contender: Contender, number: int
) -> dict[str, float] | None:
    """One run. Its failure is shown, and does not cost the runs after it."""
    label, started = f"{measurement.name}, {contender}, run {number}", time.monotonic()
    try:
        with ExitStack() as cleanup:
            values = measurement.run(Trial(series, contender, number, cleanup))
    except Exception:
        click.echo(f"{label} failed:\n{traceback.format_exc()}", err=True)
        return None
    shown = ", ".join(f"{key} {value:.4g}" for key, value in values.items())
    click.echo(f"{label}: {shown} (took {time.monotonic() - started:.0f} s)", err=True)
    return values


@main.command()
@results_option
@click.option("--chart", type=click.Path(dir_okay=False, path_type=Path), help="Write an SVG here.")
def report(directory: Path, chart: Path | None) -> None:
    """Print the saved results as a Markdown table."""
    if not (lines := _lines(directory)):
        raise click.ClickException(f"there are no results in {directory}: run `make bench` first")
    click.echo(render.table(lines))
    if chart:
        chart.write_text(render.chart(lines))


def _lines(directory: Path) -> list[render.Line]:
    return list(render.lines(filter(None, (results.read(directory, n) for n in MEASUREMENTS))))


if __name__ == "__main__":
    main()
