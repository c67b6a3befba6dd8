"""`raycontroller status`. `report` collects one report, and `printer` prints it."""

import click

lazy from raycontroller.cli.status.question import Question
lazy from raycontroller.cli.status.session import run


@click.command("status")
@click.argument("what", metavar="[KIND[/NAME]]", required=False)
@click.argument("name", metavar="[NAME]", required=False)
@click.option("-n", "--namespace", help="The namespace. By default, the context's.")
@click.option("-A", "--all-namespaces", is_flag=True, help="Look in every namespace.")
@click.option("--context", help="The kubeconfig's context to use.")
@click.option("--kubeconfig", metavar="FILE", help="By default KUBECONFIG, or ~/.kube/config.")
@click.option("-w", "--watch", is_flag=True, help="Keep it up to date, until interrupted.")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json"]),
    default="text",
    help="For people, or one JSON object (with --watch, one on each line).",
)
def command(
    what: str | None,
    name: str | None,
    namespace: str | None,
    all_namespaces: bool,
    context: str | None,
    kubeconfig: str | None,
    watch: bool,
    output: str,
) -> None:
    """Show Ray objects, what they hold, and what blocks them.

    Given one object, such as rayjob/train, it draws the tree down to its Pods. It only reads.
    """
    if what and name:
        if "/" in what:
            raise click.UsageError("Name one object, as KIND/NAME or KIND NAME.")
        what = f"{what}/{name}"
    question = Question.parse(what, "" if all_namespaces else namespace or None)
    run(question, kubeconfig, context, watch=watch, as_json=output == "json")
