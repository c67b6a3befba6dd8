"""The `raycontroller` command: a subcommand if the first argument names one, else the operator.

A command's module is imported only when it is needed, so that none pays for another's imports.
"""

from importlib import import_module

import click

from raycontroller import __version__

# Each is the `command` of the module of its name in this package. The summaries stand here so that
# `--help` need not import them.
SUBCOMMANDS: dict[str, str] = {
    "check": "Find the mistakes in manifests, without a cluster.",
    "crds": "Print the CustomResourceDefinitions.",
    "render": "Print the objects that the operator would create from manifests.",
    "status": "Show Ray objects, what they hold, and what blocks them.",
}
_OPERATOR = "operator"
_HELP_FLAGS = ["-h", "--help"]


def load_command(name: str) -> click.Command:
    command: click.Command = import_module(f"raycontroller.cli.{name}").command
    return command


class _Main(click.Group):
    """A group whose own options are the operator's, and which runs that when given no command."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in SUBCOMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own_flags = {*_HELP_FLAGS, "--version"}
        if args and not args[0].startswith("-"):
            return super().parse_args(ctx, args)
        if asked := [arg for arg in args if arg in own_flags]:
            return super().parse_args(ctx, asked)
        operator = load_command(_OPERATOR)
        with operator.make_context(ctx.info_name, args) as operator_ctx:
            operator.invoke(operator_ctx)
        raise click.exceptions.Exit

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted(SUBCOMMANDS.items()))
        options = [*load_command(_OPERATOR).params, *self.get_params(ctx)]
        with formatter.section("Options"):
            formatter.write_dl([row for option in options if (row := option.get_help_record(ctx))])


@click.group(
    "raycontroller",
    cls=_Main,
    options_metavar="[OPTIONS] |",
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": _HELP_FLAGS, "max_content_width": 100},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def main() -> None:
    """Runs Ray on Kubernetes. Without a command, this is the operator."""
