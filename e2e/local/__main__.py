"""`python -m e2e.local`: keeps a cluster up between runs. Tests attach to it by themselves."""

import subprocess
import sys
from typing import get_args

import click

from e2e.local import kept
from e2e.local.kept import Flavour
from e2e.local.processes import SetupError

flavour_argument = click.argument("flavour", type=click.Choice(get_args(Flavour)))


@click.group()
def main() -> None:
    """Local Kubernetes. `control` is a bare control plane; `ray` also runs Pods."""


@main.command()
@flavour_argument
def up(flavour: Flavour) -> None:
    """Start a cluster that stays until `down`, and print the path of its kubeconfig."""
    click.echo(kept.up(flavour).kubeconfig)


@main.command(context_settings={"allow_interspersed_args": False})
@flavour_argument
@click.argument("command", nargs=-1, required=True)
def run(flavour: Flavour, command: tuple[str, ...]) -> None:
    """Run COMMAND with KUBECONFIG and kubectl set up, on the kept cluster or else a new one."""
    with kept.cluster(flavour) as cluster:
        sys.exit(subprocess.call(command, env=cluster.environment()))


@main.command()
@flavour_argument
def down(flavour: Flavour) -> None:
    """End the kept cluster."""
    kept.down(flavour)


@main.command(hidden=True)
@flavour_argument
def keep(flavour: Flavour) -> None:
    kept.keep(flavour)


if __name__ == "__main__":
    try:
        main()
    except (SetupError, FileNotFoundError) as error:
        sys.exit(f"error: {error}")
