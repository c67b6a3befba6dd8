"""`raycontroller render`. `rehearsal` plays the reconcilers, and `text` prints what they made."""

import os
import sys

import click

lazy from raycontroller.cli import config, manifests
lazy from raycontroller.cli.render.text import documents


@click.command("render")
@click.argument("paths", metavar="FILE...", nargs=-1, type=click.Path(readable=False))
@click.option("--config", "config_file", metavar="FILE", help="The operator's configuration file.")
def command(paths: tuple[str, ...], config_file: str | None) -> None:
    """Print the objects that the operator would create, as YAML documents. Needs no cluster.

    FILE is read as by `check`. The operator's environment variables and Pod hooks apply. UIDs,
    generated names and the token are placeholders.
    """
    report = manifests.read(paths)
    for finding in report.findings:
        click.echo(str(finding), err=True)
    if report.with_severity("error"):
        sys.exit(1)
    if not report.resources:
        raise click.ClickException("there is no Ray object in that input")
    settings = config.load({}, config_file, os.environ).settings
    for resource in report.resources:
        for document in documents(resource, settings):
            click.echo(document, nl=False)
