"""The story of one run, for whoever has to find out why it failed. It is put in words only then."""

from collections.abc import Iterator
from typing import Any

import structlog

from raycontroller.kube.objects import Json
from unit.sim import clock
from unit.sim.apiserver import ApiServer, Change
from unit.sim.documents import dig

VALUE_CHARS = 100
_NOISE = ("resourceVersion", "Time", "Times", "rayClusterStatus", "raycontroller/applied", "At")


class Trace:
    def __init__(self, server: ApiServer) -> None:
        self.logs: list[Json] = []
        self._entries: list[tuple[float, str | Change | Json]] = []
        server.listeners.append(lambda change: self._entries.append((change.seconds, change)))

    def note(self, text: str) -> None:
        self._entries.append((clock.seconds(), text))

    def capture_logs(self) -> None:
        def keep(logger: Any, level: str, line: Json) -> None:
            self.logs.append(line := line | {"level": level})
            self._entries.append((clock.seconds(), line))
            raise structlog.DropEvent

        structlog.configure(
            processors=[structlog.processors.format_exc_info, keep],
            wrapper_class=structlog.make_filtering_bound_logger("debug"),
            cache_logger_on_first_use=False,
        )

    def lines(self) -> Iterator[str]:
        for seconds, entry in self._entries:
            if text := _told(entry):
                yield f"{seconds:8.3f} {text}"


def _told(entry: str | Change | Json) -> str:
    if isinstance(entry, str):
        return entry
    if isinstance(entry, dict):
        return "  log: " + " ".join(str(value) for value in entry.values())
    if entry.resource.kind in ("Event", "EndpointSlice"):
        return ""
    subject = f"{entry.actor or 'the test'}: {entry.resource.kind} {entry.item['metadata']['name']}"
    if not (entry.old and entry.new):
        return f"{subject} {'created' if entry.new else 'gone'}"
    if entry.actor == "Kubelet":
        ready = dig(entry.new, "status.conditions.1.status") == "True"
        return f"{subject} {entry.new['status']['phase']}{', ready' if ready else ''}"
    return f"{subject} {', '.join(_differences(entry.old, entry.new))}"


def _differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if old == new or name.endswith(_NOISE):
        return
    if name == "conditions":
        old, new = (
            {c["type"]: f"{c['status']}/{c.get('reason')}" for c in v or ()} for v in (old, new)
        )
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = ({f"{name}[{n}]": item for n, item in enumerate(v)} for v in (old, new))
    if isinstance(new, dict):
        old = old if isinstance(old, dict) else {}
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), key)
    else:
        yield f"{name}={str(new)[:VALUE_CHARS]!r}"
