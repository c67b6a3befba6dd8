"""Says what a dry run would have done, once for each change of mind.

Nothing that it plans comes about, so every pass plans the same again, and only the first step of
what would follow is ever seen.
"""

from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from typing import Any

import structlog

from raycontroller.kube.objects import Json
from raycontroller.runtime.plan import Step

log = structlog.get_logger()

REMEMBERED = 100_000
"""Objects, at a few hundred bytes each. Forgetting one only repeats its lines."""


class DryRun:
    def __init__(self) -> None:
        self._said: OrderedDict[tuple[str, str], frozenset[int]] = OrderedDict()

    def steps(self, uid: str, stages: Sequence[Sequence[Step]]) -> None:
        whys = Counter(step.why for stage in stages for step in stage)
        lines = [
            f"would do: {why}" + (f" (x{times})" if times > 1 else "")
            for why, times in whys.items()
        ]
        for line in self._news((uid, "steps"), lines):
            log.info(line)

    def status(self, uid: str, stored: Json, wanted: Json) -> None:
        old, new = dict(_flat(stored)), dict(_flat(wanted))
        changes = [
            f"{path}: {old.get(path, 'unset')} -> {new.get(path, 'unset')}"
            for path in new | old
            if old.get(path) != new.get(path)
        ]
        if news := self._news((uid, "status"), changes):
            log.info("would change the status", changes=news)

    def _news(self, topic: tuple[str, str], lines: list[str]) -> list[str]:
        before = self._said.pop(topic, frozenset())
        self._said[topic] = frozenset(map(hash, lines))
        if len(self._said) > REMEMBERED:
            self._said.popitem(last=False)
        return [line for line in lines if hash(line) not in before]


def _flat(value: Any, path: str = "") -> Iterator[tuple[str, object]]:
    """Leaves by path, with a condition as one leaf. Times are left out: each pass has new ones."""
    if path.endswith("conditions") and isinstance(value, list):
        for condition in value:
            yield f"{path}.{condition['type']}", f"{condition['status']} ({condition['reason']})"
    elif isinstance(value, dict):
        for name, item in value.items():
            if not name.endswith(("Time", "Times")):
                yield from _flat(item, f"{path}.{name}" if path else name)
    else:
        yield path, value
