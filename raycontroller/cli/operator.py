"""The operator's flags, which are KubeRay's. `config` gives them meaning, and `process` runs.

Nothing heavy is imported until the flags have been parsed, so that `--help` is quick.
"""

import os
from collections.abc import Callable
from typing import Any

import click

lazy from raycontroller.cli import config as configuration
lazy from raycontroller.cli import process

_ENCODERS = click.Choice(["json", "console"])


class _GoCommand(click.Command):
    """Takes `-flag` for `--flag`, as Go programs do, and reports a bad flag in one line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for param in self.params for name in param.opts}
        spelt = [f"-{arg}" if f"-{arg.partition('=')[0]}" in known else arg for arg in args]
        try:
            return super().parse_args(ctx, spelt)
        except click.UsageError as error:
            raise _BadFlag(f"{error.format_message().rstrip('.')} (see --help)") from None


class _BadFlag(click.ClickException):
    exit_code = 2


def _switch[Function: Callable[..., Any]](
    name: str, **options: Any
) -> Callable[[Function], Function]:
    """`--name` or `--name=false`."""
    return click.option(
        name, type=bool, is_flag=False, flag_value=True, metavar="[=false]", **options
    )


def _ignored[Function: Callable[..., Any]](name: str) -> Callable[[Function], Function]:
    return click.option(name, is_flag=False, flag_value="", hidden=True, expose_value=False)


@click.command("operator", cls=_GoCommand)
@click.option(
    "--kubeconfig",
    metavar="FILE",
    help="Default: the Pod's service account, else KUBECONFIG or ~/.kube/config.",
)
@click.option("--context", metavar="NAME", help="A kubeconfig context other than the current one.")
@click.option(
    "--config", metavar="FILE", help="A configuration file. What it sets wins over flags."
)
@click.option("--watch-namespace", metavar="A,B", help="Serve only these namespaces. Default: all.")
@_switch("--dry-run", help="Take no Lease, write nothing, and log what would be done.")
@_switch("--enable-leader-election", help="Act only while holding the Lease. Default: true.")
@click.option(
    "--leader-election-namespace",
    metavar="NAME",
    help="Where the Lease is. Default: wherever it already exists, else the operator's own "
    "namespace or the context's. A Pod with --watch-namespace always uses its own.",
)
@click.option(
    "--leader-election-id",
    metavar="NAME",
    help="The Lease's name. Operators that share out namespaces need one each. "
    "Default: ray-operator-leader, which is KubeRay's.",
)
@click.option("--metrics-addr", metavar="[HOST]:PORT", help="For /metrics, or 0. Default: :8080.")
@click.option(
    "--health-probe-bind-address",
    "probe_addr",
    metavar="[HOST]:PORT",
    help="For /healthz and /readyz, or 0. Default: :8082.",
)
@click.option(
    "--webhook-bind-address",
    metavar="[HOST]:PORT",
    help="For the validating webhooks, if ENABLE_WEBHOOKS is true. Default: :9443.",
)
@click.option(
    "--webhook-cert-dir",
    metavar="DIRECTORY",
    help="Holds their tls.crt and tls.key. Default: /tmp/k8s-webhook-server/serving-certs.",
)
@_switch("--enable-metrics", help="Export series for each object too. Default: true.")
@_switch(
    "--use-kubernetes-proxy",
    help="Reach Ray through the API server. Always so from outside the cluster.",
)
@click.option(
    "--batch-scheduler",
    metavar="NAME",
    help="volcano, yunikorn, kai-scheduler or scheduler-plugins.",
)
@_switch("--enable-batch-scheduler", hidden=True)
@click.option(
    "--feature-gates",
    metavar="A=true,B=false",
    multiple=True,
    help="KubernetesWAS selects that scheduler. Other features are on when a spec asks for them.",
)
@click.option("--qps", type=float, help="Requests a second to the API server. Default: no limit.")
@click.option("--burst", type=int, help="Requests that may go at once under --qps. Default: 200.")
@click.option(
    "--reconcile-concurrency",
    type=int,
    help="Objects of a kind in progress at once. It can only raise the default, 128.",
)
@click.option(
    "--log-level",
    "--zap-log-level",
    metavar="LEVEL",
    help="debug, info, warning or error. Default: info.",
)
@click.option(
    "--log-stdout-encoder",
    "--zap-encoder",
    type=_ENCODERS,
    help="Default: console at a terminal and in a dry run, else json.",
)
@click.option("--log-file-path", "log_file", metavar="FILE", help="Keep a rotated copy of the log.")
@click.option("--log-file-encoder", type=_ENCODERS, help="Default: json.")
@_ignored("--forced-cluster-upgrade")
@_ignored("--zap-devel")
@_ignored("--zap-stacktrace-level")
@_ignored("--zap-time-encoding")
def command(config: str | None, **flags: Any) -> None:
    """Run the operator."""
    given = {name: value for name, value in flags.items() if value is not None}
    process.run(configuration.load(given, config, os.environ))
