"""Finds the Ray objects in files, folders and standard input, and judges each.

Input is taken as kubectl takes it: YAML or JSON, many documents, lists, and other kinds mixed in.
Nothing here raises on bad input: what cannot be read becomes a finding, and the rest is still read.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import click

from raycontroller.api import yaml
from raycontroller.api.kinds import RayObject
from raycontroller.api.meta import Json
from raycontroller.api.validation.manifest import is_ray_object, judge
from raycontroller.api.validation.problem import Path, Problem, quoted
from raycontroller.cli import documents

STDIN = "-"
# Bytes in one file: room for `kubectl get -A -o yaml` of some thousand objects.
MAX_FILE_SIZE = 64 * 1024 * 1024

_SUFFIXES = (".yaml", ".yml", ".json")

type Severity = Literal["error", "warning"]


@dataclass(frozen=True, slots=True)
class Finding:
    severity: Severity
    file: str
    line: int | None
    object: str | None  # As `RayCluster/name`.
    field: str | None
    message: str
    mend: str

    @property
    def place(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"

    @property
    def text(self) -> str:
        subject = "".join(f"{part}: " for part in (self.object, self.field) if part)
        return f"{subject}{self.message}; {self.mend}"

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.text}"


@dataclass(slots=True)
class Report:
    resources: list[RayObject] = field(default_factory=list)  # Those without errors.
    findings: list[Finding] = field(default_factory=list)
    objects: int = 0  # Ray objects, valid or not.
    files: int = 0

    def with_severity(self, severity: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == severity]

    def unreadable(self, file: str, line: int | None, message: str, mend: str) -> None:
        self.findings.append(Finding("error", file, line, None, None, message, mend))

    def skipped(self, file: str, message: str, mend: str) -> None:
        self.findings.append(Finding("warning", file, None, None, None, message, mend))


def read(paths: Sequence[str]) -> Report:
    """Each path is a file, a folder to search, or `-`. With none, what is piped in is read."""
    if not paths and sys.stdin.isatty():
        raise click.UsageError("Name a file or a folder, or pipe manifests in.")
    report = Report()
    files = [file for given in paths or [STDIN] for file in _files(given, report)]
    for path in dict.fromkeys(files):
        name = "<stdin>" if path == STDIN else path
        report.files += 1
        try:
            content = _content(path)
            if len(content) > MAX_FILE_SIZE:
                message = f"is larger than the limit of {MAX_FILE_SIZE >> 20} MiB"
                report.unreadable(name, None, message, "split it")
            elif not content.strip():
                report.skipped(name, "is empty", "see whether the command that wrote it failed")
            else:
                _read_text(content.decode("utf-8-sig"), name, report)
        except OSError as error:
            report.unreadable(name, None, f"cannot be read: {error.strerror}", "check the path")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            report.unreadable(name, line, "is not UTF-8 text", "save it as UTF-8")
    return report


def _files(path: str, report: Report) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        report.unreadable(error.filename, None, f"cannot be read: {error.strerror}", "check it")

    if path == STDIN or not os.path.isdir(path):
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=refuse):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        if "Chart.yaml" in names and "templates" in subfolders:
            subfolders.remove("templates")
            templates = os.path.join(folder, "templates")
            report.skipped(templates, "is not checked", "check the output of `helm template`")
        for name in sorted(names):
            if name.lower().endswith(_SUFFIXES) and not name.startswith("."):
                yield os.path.join(folder, name)


def _content(path: str) -> bytes:
    if path == STDIN:
        return sys.stdin.buffer.read(MAX_FILE_SIZE + 1)
    with open(path, "rb") as file:
        return file.read(MAX_FILE_SIZE + 1)


def _read_text(text: str, file: str, report: Report) -> None:
    lines_before = 0
    for piece in documents.split(text):
        # Without aliases a document has fewer values than characters.
        max_values = max(yaml.MAX_VALUES, len(piece))
        try:
            for document in yaml.documents(piece, max_size=MAX_FILE_SIZE, max_values=max_values):
                for path, manifest in _ray_objects(document.value, ()):
                    _judge(manifest, _Origin(file, lines_before, document, path), report)
        except yaml.YamlError as error:
            line = error.line or 1
            mend = documents.syntax_mend(piece, line)
            report.unreadable(file, lines_before + line, error.problem, mend)
        lines_before += piece.count("\n")


def _ray_objects(value: Any, path: Path) -> Iterator[tuple[Path, Json]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _ray_objects(item, (*path, index))
    elif isinstance(value, dict) and str(value.get("kind")).endswith("List"):
        yield from _ray_objects(value.get("items"), (*path, "items"))
    elif isinstance(value, dict) and is_ray_object(value):
        yield path, value


@dataclass(frozen=True, slots=True)
class _Origin:
    """Where an object stands: its document in the file, and its path in that document."""

    file: str
    lines_before: int
    document: yaml.Document
    path: Path

    def line_of(self, path: Path) -> int:
        return self.lines_before + self.document.line_of((*self.path, *path))

    def repeated_keys(self) -> Iterator[Problem]:
        depth = len(self.path)
        for path in self.document.repeated_keys:
            if path[:depth] == self.path:
                yield Problem(path[depth:], "is given twice, and only this one counts", "keep one")


def _judge(manifest: Json, origin: _Origin, report: Report) -> None:
    verdict = judge(manifest)
    report.objects += 1
    if verdict.resource:
        report.resources.append(verdict.resource)
    problems: dict[Severity, list[Problem]] = {
        "error": verdict.errors,
        "warning": [*verdict.warnings, *origin.repeated_keys()],
    }
    title = _title(manifest)
    findings = [
        Finding(severity, origin.file, origin.line_of(p.path), title, p.field, p.message, p.mend)
        for severity in problems
        for p in problems[severity]
    ]
    report.findings += sorted(findings, key=lambda finding: finding.line or 0)


def _title(manifest: Json) -> str | None:
    metadata = manifest.get("metadata")
    name = isinstance(metadata, dict) and (metadata.get("name") or metadata.get("generateName"))
    parts = [part for part in (manifest.get("kind"), name) if part and isinstance(part, str)]
    return quoted("/".join(parts))[1:-1] or None
