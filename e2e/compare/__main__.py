"""`make compare`. Exits 1 if there is a difference that `docs/differences.md` does not state."""

import sys
from collections import Counter, defaultdict
from pathlib import Path

import click

from e2e.compare.known import explain
from e2e.compare.objects import differences
from e2e.compare.run import run_both
from e2e.local.processes import SetupError

_WIDTH = 300  # Characters of a value that are shown.


@click.command()
@click.argument("peer", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("manifests", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--crds",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A file of a scheduler's or cert-manager's CRDs, whose objects are then compared too.",
)
@click.option("--batch-scheduler", default="", help="For both operators.")
def main(
    peer: Path, manifests: tuple[Path, ...], crds: tuple[Path, ...], batch_scheduler: str
) -> None:
    """Compare with KubeRay's binary PEER, over MANIFESTS: files, or folders of YAML files."""
    files = [
        file
        for path in manifests
        for file in (sorted(path.rglob("*.y*ml")) if path.is_dir() else [path])
    ]
    try:
        outcomes = run_both(peer.resolve(), files, crds, batch_scheduler)
    except SetupError as error:
        sys.exit(f"error: {error}")
    explained: Counter[str] = Counter()
    unexplained = defaultdict(list)
    for outcome in outcomes:
        if not outcome.peers:
            click.echo(f"Not compared, as KubeRay creates nothing for it: {outcome.file}")
            continue
        headings = set()
        for difference in differences(outcome.ours, outcome.peers):
            if heading := explain(difference):
                headings.add(heading)
            else:
                unexplained[difference.field].append((outcome.file, difference))
        explained.update(headings)
    for heading, count in explained.most_common():
        click.echo(f"{count:4} manifests: {heading}")
    for field, found in unexplained.items():
        file, first = found[0]
        others = len({file for file, _ in found}) - 1
        click.echo(f"\n{field}\n  in {first.name} of {file.name}, and {others} more manifests")
        click.echo(f"  ours:    {first.ours!r:.{_WIDTH}}\n  KubeRay: {first.peers!r:.{_WIDTH}}")
    objects = sum(len(outcome.peers) for outcome in outcomes)
    click.echo(f"\n{len(outcomes)} manifests, {objects} objects, {len(unexplained)} unexplained")
    sys.exit(bool(unexplained) or not objects)


if __name__ == "__main__":
    main()
