"""`python -m unit.sim`: runs numbered schedules, or tells the story of one."""

import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import click

from unit.sim import schedules
from unit.sim.lifecycles import LIFE_CYCLES
from unit.sim.schedules import Breach

BATCH = 20
"""Schedules handed to a process at a time: a second or two of work."""
PROGRESS_EVERY = 1000


@click.group()
def main() -> None:
    """Simulate the operator under faults."""


@main.command()
@click.option("--count", default=100_000, show_default=True, help="How many numbers to go through.")
@click.option("--first", default=0, show_default=True, help="The number to start from.")
@click.option("--only", default="", help="Skip schedules whose subject does not start with this.")
@click.option("--processes", default=os.cpu_count(), help="By default, one for each core.")
def run(count: int, first: int, only: str, processes: int) -> None:
    """Run schedules, and print the number of each that breaks a promise."""
    numbers = [n for n in range(first, first + count) if schedules.subject_of(n).startswith(only)]
    tally: Counter[str] = Counter()
    with ProcessPoolExecutor(processes, get_context("spawn"), schedules.collect_seldom) as pool:
        breaches = pool.map(schedules.breach_in, numbers, chunksize=BATCH)
        for number, breach in zip(numbers, breaches, strict=True):
            tally["failed" if breach else "passed"] += 1
            if breach:
                click.echo(f"{number} ({schedules.subject_of(number)}): {breach}")
            if tally.total() % PROGRESS_EVERY == 0:
                click.echo(f"{tally.total()} of {len(numbers)}", err=True)
    click.echo(f"{tally['passed']} passed, {tally['failed']} failed")
    sys.exit(bool(tally["failed"]))


@main.command()
@click.argument("schedule")
def replay(schedule: str) -> None:
    """Tell every write and log line of SCHEDULE: a number, or a life cycle to run undisturbed."""
    if not schedule.isdecimal() and schedule not in LIFE_CYCLES:
        raise click.BadParameter(f"give a number, or one of: {', '.join(LIFE_CYCLES)}")
    try:
        numbered = schedule.isdecimal()
        result = (
            schedules.run_numbered(int(schedule)) if numbered else schedules.undisturbed(schedule)
        )
    except Breach as breach:
        click.echo("\n".join(breach.story()))
        raise click.ClickException(str(breach)) from None
    click.echo("\n".join([*result.story(), "", *result.outcome]))


if __name__ == "__main__":
    main()
