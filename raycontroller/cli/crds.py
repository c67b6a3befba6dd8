"""`raycontroller crds`."""

import click

from raycontroller.api import crd
from raycontroller.api.kinds import KINDS


@click.command("crds")
def command() -> None:
    """Print the four CustomResourceDefinitions.

    Install them with `raycontroller crds | kubectl apply -f -`.
    """
    for kind in KINDS:
        click.echo(crd.as_yaml(kind), nl=False)
