"""The one reader of YAML, for files and for the YAML embedded in specs.

It gives the JSON that Kubernetes' reader would: `yes` and `off` are booleans, `0o17` and `017` are
octal, dates and `1:30` stay strings, keys become strings, and of a repeated key the last wins.
Values are built straight from the parser's events, so input beyond a limit is refused before it
costs memory or stack. An alias gives the same object as its anchor: copy before changing one.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

# Characters in embedded YAML. etcd stores no object above 1.5 MiB, so this refuses little.
MAX_SIZE = 1024 * 1024
# Levels of nesting, aliases included. Real manifests reach about 15.
MAX_DEPTH = 64
# Values in one document once its aliases are expanded; reading this many takes under a second.
MAX_VALUES = 200_000
# Characters of text in one document once its aliases are expanded.
MAX_EXPANDED_SIZE = 8 * MAX_SIZE

type Path = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
_WORDS: dict[str, bool | None] = {
    spelling: value
    for words, value in (("y yes true on", True), ("n no false off", False), ("~ null", None))
    for word in words.split()
    for spelling in (word, word.capitalize(), word.upper())
} | {"": None}
_INTEGER = re.compile(r"[+-]?(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]*)")
_FLOAT = re.compile(r"[+-]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][+-]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[+-]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
# Characters; longer runs of digits overflow a float, and so stay text.
_MAX_NUMBER_LENGTH = 400


class YamlError(ValueError):
    """The text is not YAML, has no JSON form, or is beyond a limit. It never quotes a value."""

    def __init__(self, problem: str, line: int | None = None) -> None:
        super().__init__(problem if line is None else f"line {line}: {problem}")
        self.problem = problem
        self.line = line


@dataclass(slots=True)
class Document:
    """A value, and where its parts stand in the text. Lines count from 1."""

    value: Any = None
    lines: dict[Path, int] = field(default_factory=dict)
    repeated_keys: list[Path] = field(default_factory=list)

    def line_of(self, path: Path) -> int:
        """The line of that field, or else of the nearest thing around it that is written out."""
        while path not in self.lines:
            path = path[:-1]
        return self.lines[path]


def load(text: str) -> Any:
    """The value of a text that holds one document; None if it holds none."""
    found = [document for document in documents(text) if document.value is not None]
    if len(found) > 1:
        raise YamlError("only one document is expected", found[1].line_of(()))
    return found[0].value if found else None


def load_mapping(text: str) -> dict[str, Any]:
    """As `load`, for a document that must be a mapping or empty."""
    value = load(text)
    if value is not None and not isinstance(value, dict):
        raise YamlError("a mapping of keys to values is expected")
    return value or {}


def documents(
    text: str, *, max_size: int = MAX_SIZE, max_values: int = MAX_VALUES
) -> Iterator[Document]:
    """Each document in turn. An error in one ends the stream."""
    if len(text) > max_size:
        raise YamlError(f"it is longer than the limit of {max_size:,} characters")
    try:
        events = yaml.parse(text, Loader=yaml.CSafeLoader)
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                yield _Builder(events, max_values, max(max_size, MAX_EXPANDED_SIZE)).build()
    except yaml.MarkedYAMLError as error:
        problem = " ".join(filter(None, (error.problem, error.context)))
        mark = error.problem_mark
        raise YamlError(problem, mark.line + 1 if mark else None) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise YamlError("it holds a character that YAML does not allow") from error


def reads_as_text(text: str) -> bool:
    """Whether it is neither a number, a boolean nor null when it stands without quotes."""
    return isinstance(_bare(text), str) and not _NOT_FINITE.fullmatch(text)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _scalar(event: Any) -> Any:
    text: str = event.value
    if event.tag is None:
        if event.style:
            return text
    elif event.tag.removeprefix(_TAG) not in ("null", "bool", "int", "float"):
        return text
    if _NOT_FINITE.fullmatch(text):
        raise YamlError(f"JSON has no {text}; put it in quotes", _line(event))
    return _bare(text)


def _bare(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > _MAX_NUMBER_LENGTH:
        return text
    digits = text.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        integer = int(digits, 8 if match[2] else 0)
        if -(2**63) <= integer < 2**64:
            return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # JSON does not tell 2.0 from 2, so Kubernetes takes either for an integer.
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    return text


@dataclass(frozen=True, slots=True)
class _Anchor:
    """An anchored value, and what each use of it adds to the document."""

    value: Any
    values: int
    size: int
    depth: int


class _Builder:
    """Builds one document, keeping count of what it would be with its aliases expanded."""

    def __init__(self, events: Iterator[Any], max_values: int, max_size: int) -> None:
        self._events = events
        self._max_values = max_values
        self._max_size = max_size
        self._document = Document()
        self._anchors: dict[str, _Anchor] = {}
        self._values = 0
        self._size = 0
        self._deepest = 0

    def build(self) -> Document:
        event = next(self._events)
        self._document.lines[()] = _line(event)
        self._document.value = self._value(event, (), 0)
        return self._document

    def _count(self, event: Any, values: int, size: int, depth: int) -> None:
        self._values += values
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise YamlError(f"it nests deeper than the limit of {MAX_DEPTH} levels", _line(event))
        if self._values > self._max_values or self._size > self._max_size:
            limit = f"{self._max_values:,} values or {self._max_size:,} characters"
            raise YamlError(f"it expands beyond the limit of {limit}", _line(event))

    def _value(self, event: Any, path: Path, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            anchor = self._anchors.get(event.anchor or "")
            if anchor is None:
                raise YamlError("an alias names no anchor that ends before it", _line(event))
            self._count(event, anchor.values, anchor.size, depth + anchor.depth)
            return anchor.value
        if event.anchor is None:
            return self._literal(event, path, depth)
        values, size, deepest = self._values, self._size, self._deepest
        self._deepest = depth
        value = self._literal(event, path, depth)
        self._anchors[event.anchor] = _Anchor(
            value, self._values - values, self._size - size, self._deepest - depth
        )
        self._deepest = max(self._deepest, deepest)
        return value

    def _literal(self, event: Any, path: Path, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent):
            self._count(event, 1, len(event.value), depth)
            return _scalar(event)
        self._count(event, 1, 0, depth)
        if isinstance(event, yaml.SequenceStartEvent):
            return self._sequence(path, depth + 1)
        return self._mapping(path, depth + 1)

    def _sequence(self, path: Path, depth: int) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            item_path = (*path, len(items))
            self._document.lines[item_path] = _line(event)
            items.append(self._value(event, item_path, depth))
        return items

    def _mapping(self, path: Path, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written: set[str] = set()
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._key(event, path, depth)
            if key == "<<" and not getattr(event, "style", None):
                # Unlike in the YAML standard, a merge overrides the keys that stand before it.
                mapping.update(self._merged((*path, key), depth))
                continue
            key_path = (*path, key)
            if key in written:
                self._document.repeated_keys.append(key_path)
            written.add(key)
            self._document.lines[key_path] = _line(event)
            mapping[key] = self._value(next(self._events), key_path, depth)
        return mapping

    def _key(self, event: Any, path: Path, depth: int) -> str:
        key = self._value(event, path, depth)
        if key is None or isinstance(key, dict | list):
            raise YamlError("a key must be a string, a number or a boolean", _line(event))
        return str(key).lower() if isinstance(key, bool) else str(key)

    def _merged(self, path: Path, depth: int) -> dict[str, Any]:
        event = next(self._events)
        value = self._value(event, path, depth)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise YamlError("`<<` takes a mapping or a list of mappings", _line(event))
        return {key: item for source in reversed(sources) for key, item in source.items()}
