"""Writes `docs/reference/` from the code. Run by `make generate`."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from raycontroller.api import annotations
from raycontroller.api.kinds import KINDS
from raycontroller.api.kubernetes_types import TYPE_NAME, OpenApi
from raycontroller.api.schema import schema_of
from raycontroller.cli.main import SUBCOMMANDS, load_command

_REFERENCE = Path(__file__).with_name("reference")
_NOTICE = "<!-- Generated from the code by `make generate`. -->"
# Fields that hold another kind's spec or status link to its page, instead of repeating it.
_ELSEWHERE = {
    "rayClusterSpec": "[RayCluster spec](raycluster.md#spec)",
    "rayClusterConfig": "[RayCluster spec](raycluster.md#spec)",
    "rayClusterStatus": "[RayCluster status](raycluster.md#status)",
    "jobTemplate": "[RayJob spec](rayjob.md#spec)",
}

type Row = tuple[str, ...]


def _table(header: Row, rows: Iterable[Row]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(f"| {' | '.join(_cell(text) for text in line)} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _page(title: str, *blocks: str) -> str:
    return "\n\n".join((_NOTICE, f"# {title}", *blocks)) + "\n"


def _literal(value: Any) -> str:
    if value is None or value == "":
        return ""
    if isinstance(value, timedelta):
        return f"`{value.total_seconds():g}s`"
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _type(schema: OpenApi) -> str:
    if TYPE_NAME in schema:
        return f"Kubernetes {schema[TYPE_NAME]}"
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if "additionalProperties" in schema:
        return f"map of {_type(schema['additionalProperties'])}"
    if "enum" in schema:
        return ", ".join(map(_literal, schema["enum"]))
    return "time" if schema.get("format") == "date-time" else str(schema["type"])


def _sections(schema: OpenApi, path: str, level: str = "##") -> Iterator[str]:
    """A table of the object's fields, then a section for each object within it."""
    rows, inner = [], []
    for name, held in schema["properties"].items():
        required = "required" if name in schema["required"] else ""
        kind = _ELSEWHERE.get(name) or _type(held)
        default = _literal(held.get("default")) or required
        rows.append((f"`{name}`", kind, default, held["description"]))
        step = "[]" if "items" in held else ".*" if "additionalProperties" in held else ""
        content = held.get("items") or held.get("additionalProperties") or held
        if "properties" in content and TYPE_NAME not in content and name not in _ELSEWHERE:
            inner.append((content, f"{path}.{name}{step}"))
    yield f"{level} `{path}`"
    yield _table(("Field", "Type", "Default", "Meaning"), rows)
    for content, content_path in inner:
        yield from _sections(content, content_path, "###")


def _kind_page(kind: str) -> str:
    fields = schema_of(KINDS[kind], described=True)["properties"]
    sections = [*_sections(fields["spec"], "spec"), *_sections(fields["status"], "status")]
    return _page(kind, f"{KINDS[kind].__doc__} Its `apiVersion` is `ray.io/v1`.", *sections)


def _annotations_page() -> str:
    rows = [
        (f"`{key}`", ", ".join(option.kinds), option.expects, _literal(option.default), option.doc)
        for key, option in annotations.OPTIONS.items()
    ]
    return _page(
        "Annotations",
        "These options go under `metadata.annotations`, so they work with KubeRay's CRDs too. "
        "Their values are strings: put numbers and booleans in quotes. "
        "A value that cannot be read makes the object invalid.",
        _table(("Annotation", "On", "Values", "Default", "Meaning"), rows),
    )


def _command_section(name: str, title: str) -> Iterator[str]:
    command = load_command(name)
    context = click.Context(command)
    yield f"## `{' '.join([title, *command.collect_usage_pieces(context)])}`"
    for paragraph in (command.help or "").split("\n\n"):
        yield " ".join(paragraph.replace("\b", "").split())
    options = [param for param in command.params if isinstance(param, click.Option)]
    if records := [record for option in options if (record := option.get_help_record(context))]:
        yield _table(("Flag", "Meaning"), [(f"`{flag}`", text) for flag, text in records])


def _flags_page() -> str:
    titles = {"operator": "raycontroller"} | {n: f"raycontroller {n}" for n in sorted(SUBCOMMANDS)}
    sections = [block for name, title in titles.items() for block in _command_section(name, title)]
    return _page("Commands and flags", *sections)


def pages() -> dict[Path, str]:
    texts = {kind.lower(): _kind_page(kind) for kind in KINDS}
    texts |= {"annotations": _annotations_page(), "flags": _flags_page()}
    return {_REFERENCE / f"{name}.md": text for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
