"""One thing wrong with an object, and the wording that all rules share."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

type Path = tuple[str | int, ...]

# Problems that a condition or an event spells out; `raycontroller check` lists them all.
_SUMMARISED = 5
# Characters of a user's text that a message repeats: enough for any name.
_QUOTED = 80


@dataclass(frozen=True, slots=True)
class Problem:
    """Its text goes into statuses and events, so it never quotes a value that could be secret."""

    path: Path
    message: str
    mend: str

    @property
    def field(self) -> str:
        """The path as people write it: `spec.workerGroupSpecs[0].labels["ray.io/a"]`."""
        return "".join(map(_step, self.path)).removeprefix(".")

    def __str__(self) -> str:
        return f"{self.field}: {self.message}; {self.mend}"


type Problems = Iterator[Problem]


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    plain = len(step) <= _QUOTED and step.replace("-", "_").isidentifier()
    return f".{step}" if plain else f"[{quoted(step)}]"


def quoted(text: str) -> str:
    """A user's text, made short and safe to print on one line."""
    return json.dumps(text if len(text) <= _QUOTED else text[:_QUOTED] + "...")


def summary(problems: Sequence[Problem]) -> str:
    """One message for a condition or an event."""
    told = [str(problem) for problem in problems[:_SUMMARISED]]
    if len(problems) > _SUMMARISED:
        told.append(f"And {len(problems) - _SUMMARISED} more: `raycontroller check` lists them")
    return ". ".join(told)


def closest(text: str, names: Collection[str]) -> str | None:
    """The name that the text is probably a slip for."""
    by_folded = {_fold(name): name for name in names}
    matches = get_close_matches(_fold(text[:_QUOTED]), by_folded, n=1, cutoff=0.75)
    return by_folded[matches[0]] if matches else None


def _fold(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def one_of(path: Path, value: str | None, choices: Collection[str]) -> Problems:
    if value is not None and value not in choices:
        near = closest(value, choices)
        mend = f"did you mean {near}?" if near else f"use one of {', '.join(choices)}"
        yield Problem(path, f"{quoted(value)} is not a known value", mend)


def at_least(path: Path, value: int | None, minimum: int) -> Problems:
    if value is not None and value < minimum:
        yield Problem(path, f"is {value}", f"use {minimum} or more")
