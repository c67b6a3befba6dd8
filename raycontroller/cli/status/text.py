"""A report for people. Text from objects is never read as markup or as terminal codes."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from rich.text import Text

from raycontroller.cli.status.report import Node, Report

SHOWN_CHILDREN = {"Group": 4, "RayCronJob": 5}
"""Under a node of that kind. The rest are counted, and all are in the JSON."""
BLOCKER_CHARS = 160
"""In a list, and beside a Pod. An object's own blocker is given whole."""
MIN_BLOCKER_COLUMNS = 60
"""With less room beside its row, a blocker's cause would be cut off, so it goes underneath."""

_STYLES = {"good": "green", "waiting": "yellow", "bad": "red", "idle": "dim"}
_TITLES = {"good": "Notice", "bad": "Blocked"}


def listing(
    report: Report, now: datetime, *, namespaces: bool, window: int | None = None
) -> Iterator[Text]:
    """`window` is a terminal's width, and None for a pipe, which gets one line an object.

    Aligned by hand: a table that measures each cell takes seconds for thousands of rows.
    """
    header = ("NAMESPACE", "NAME", "STATE", "ACCELERATORS", "AGE", "BLOCKER")
    rows = [
        (
            node.namespace or "",
            f"{node.kind.lower()}/{node.name}",
            node.state,
            _held(node) or "-",
            _age(node, now),
            _brief(node),
        )
        for node in report.items
    ]
    widths = [max(map(len, column)) + 3 for column in zip(header, *rows, strict=True)]
    columns = range(0 if namespaces else 1, len(header) - 1)
    beside = window is None or window - sum(widths[i] for i in columns) >= MIN_BLOCKER_COLUMNS
    styles = ["", *(_STYLES[node.health] for node in report.items)]
    for row, style in zip([header, *rows], styles, strict=True):
        line = Text(no_wrap=True, style="" if style else "bold")
        for index in columns:
            line.append(row[index].ljust(widths[index]), style if index == 2 else "")
        line.append(row[-1] if beside else "")
        line.rstrip()
        yield line
        if not beside and row is not header and row[-1]:
            yield Text(f"  {row[-1]}", "dim")


def detail(node: Node, now: datetime) -> Iterator[Text]:
    if blocker := node.blocker:
        title = "Failed" if node.state == "Failed" else _TITLES.get(node.health, "Waiting")
        yield _labelled(title, _printable(blocker.message) or blocker.reason, _STYLES[node.health])
        if blocker.advice:
            yield _labelled("To do", blocker.advice)
        yield Text()
    yield from _tree(node, now, "", "")
    reachable = [each for each in node.walk() if each.dashboard and each.role != "retiring"]
    chosen = next(
        (each for each in reachable if each.role == "active"), next(iter(reachable), None)
    )
    if chosen and (dashboard := chosen.dashboard):
        yield Text()
        yield _labelled("Dashboard", f"{dashboard.url}, after")
        yield Text(f"  {dashboard.forward}")
        if dashboard.token:
            yield _labelled("Token", "if it asks for one")
            yield Text(f"  {dashboard.token}")


def _tree(node: Node, now: datetime, lead: str, indent: str) -> Iterator[Text]:
    name = node.name if node.kind in ("Group", "Pod") else f"{node.kind} {node.name}"
    line = Text.assemble(
        (lead, "dim"),
        (_printable(name), "" if node.kind == "Pod" else "bold"),
        "  ",
        (node.state, _STYLES[node.health]),
        no_wrap=True,
    )
    # The root's blocker stands above the tree, and it is often that of a child that is not ready.
    untold = node.kind == "Pod" or (lead and node.health == "good")
    details = (node.role, _held(node), _age(node, now), _brief(node) if untold else "")
    yield line.append("".join(f"  {each}" for each in details if each), "dim")
    shown = SHOWN_CHILDREN.get(node.kind, len(node.children))
    if len(node.children) == shown + 1:
        shown += 1  # A line that counts one child might as well show it.
    hidden = node.children[shown:]
    for index, child in enumerate(node.children[:shown]):
        last = index == len(node.children) - 1
        branch, below = ("└─ ", "   ") if last else ("├─ ", "│  ")
        yield from _tree(child, now, indent + branch, indent + below)
    if hidden:
        states = Counter(child.state for child in hidden).most_common()
        counts = ", ".join(f"{count:,} {state}" for state, count in states)
        yield Text(f"{indent}└─ {len(hidden):,} more: {counts}", "dim", no_wrap=True)


def _labelled(label: str, text: str, style: str = "") -> Text:
    return Text.assemble((f"{label}: ", f"bold {style}"), text)


def _brief(node: Node) -> str:
    text = " ".join(_printable(node.blocker.message).split()) if node.blocker else ""
    return text if len(text) <= BLOCKER_CHARS else f"{text[: BLOCKER_CHARS - 1]}…"


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).strip()


def _held(node: Node) -> str:
    held = sorted(node.accelerators.items())
    return ", ".join(f"{count:,} {name.rpartition('/')[2]}" for name, count in held)


def _age(node: Node, now: datetime) -> str:
    if node.created is None:
        return ""
    seconds = max(int((now - node.created).total_seconds()), 0)
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length}{unit}"
    return f"{seconds}s"
