"""Label selectors: one value that both filters a cache and goes into a request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_KEY = re.compile(rf"([a-z0-9]([-a-z0-9.]{{0,251}}[a-z0-9])?/)?{_NAME}")
_VALUE = re.compile(f"({_NAME})?")


class NotALabel(ValueError):
    """No object can carry that label."""


@dataclass(frozen=True, slots=True)
class Selector:
    """Every named label is present and, where values are given, has one of them.

    It cannot be empty, because the API server takes an empty selector to mean everything.
    """

    requirements: tuple[tuple[str, tuple[str, ...]], ...]

    def __post_init__(self) -> None:
        if not self.requirements:
            raise ValueError("a selector needs at least one label")

    @classmethod
    def of(cls, labels: Mapping[str, str | tuple[str, ...]]) -> Selector:
        """Map each label to its value, to a tuple of allowed values, or to () for any value."""
        return cls(tuple((k, (v,) if isinstance(v, str) else v) for k, v in labels.items()))

    def matches(self, labels: Mapping[str, str]) -> bool:
        for key, values in self.requirements:
            value = labels.get(key)
            if value is None or (values and value not in values):
                return False
        return True

    def __str__(self) -> str:
        """The wire form. It has no escapes, so text that is not a label is refused here."""
        return ",".join(_term(key, values) for key, values in self.requirements)


def _term(key: str, values: tuple[str, ...]) -> str:
    if not _KEY.fullmatch(key) or not all(_VALUE.fullmatch(value) for value in values):
        raise NotALabel(f"not a valid label: {key!r} with {values!r}")
    if not values:
        return key
    return f"{key}={values[0]}" if len(values) == 1 else f"{key} in ({','.join(values)})"
