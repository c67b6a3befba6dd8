"""Decides whether a status is worth a write, and when."""

import asyncio
from collections.abc import Iterator
from typing import Any

from raycontroller.kube.objects import Json, Key
from raycontroller.runtime.plan import Status

CROWD = 5
"""When more statuses than this are waiting, patience grows in proportion. So reports of progress
take a few writes a second however many objects are in flux, and leave the server to the work."""
LONGEST_WAIT_SECONDS = 30.0
"""However large the crowd."""

type _Path = tuple[str, ...]


class StatusGate:
    """For one kind. What it remembers only saves writes; none of it is needed to be right."""

    def __init__(self) -> None:
        self._due: dict[Key, float] = {}
        # Fields that this kind's CRD drops, as another operator's CRD drops those that we added.
        # They are always sent, but count as no difference, or we would write for ever.
        self._pruned: set[_Path] = set()

    def due_in(self, key: Key, wanted: Status | None, stored: Json) -> float | None:
        """Seconds until the status should be written; None if there is nothing to write."""
        if wanted is None or not self._differs(wanted, stored):
            self.forget(key)
            return None
        stretch = max(len(self._due) / CROWD, 1)
        patience = min(wanted.patience_seconds * stretch, LONGEST_WAIT_SECONDS)
        now = asyncio.get_running_loop().time()
        due = now + patience
        self._due[key] = min(self._due.get(key, due), due)
        return max(self._due[key] - now, 0)

    def written(self, key: Key, sent: Json, stored: Json) -> None:
        self.forget(key)
        self._pruned = {path for path in self._pruned if not _has(stored, path)}
        self._pruned.update(_missing(sent, stored))

    def forget(self, key: Key) -> None:
        self._due.pop(key, None)

    def _differs(self, wanted: Status, stored: Json) -> bool:
        ours = wanted.value
        for path in (*self._pruned, (wanted.stamp,)):
            ours, stored = _without(ours, path), _without(stored, path)
        return ours != stored


def _missing(sent: Json, stored: Json, path: _Path = ()) -> Iterator[_Path]:
    for name, value in sent.items():
        if name not in stored:
            yield (*path, name)
        elif isinstance(value, dict) and isinstance(stored[name], dict):
            yield from _missing(value, stored[name], (*path, name))


def _has(value: Any, path: _Path) -> bool:
    return not path or (
        isinstance(value, dict) and path[0] in value and _has(value[path[0]], path[1:])
    )


def _without(value: Json, path: _Path) -> Json:
    if not _has(value, path):
        return value
    if len(path) > 1:
        return value | {path[0]: _without(value[path[0]], path[1:])}
    return {name: item for name, item in value.items() if name != path[0]}
