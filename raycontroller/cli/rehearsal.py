"""Plays the reconcilers against objects in memory, to see what they would create.

Pods are ready at once, but nothing runs, so it ends where the operator would wait for Ray.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from typing import Any

import msgspec

from raycontroller.api import schedule
from raycontroller.api.cronjob import RayCronJob
from raycontroller.api.kinds import RayObject
from raycontroller.api.meta import format_time
from raycontroller.api.settings import Settings
from raycontroller.cli import wiring
from raycontroller.kube.objects import Json, ObjectT
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.plan import Create, Patch, Plan, Query, ValueT
from raycontroller.runtime.reconciler import Answer, Errand
from raycontroller.runtime.source import Source

ROUNDS = 60
"""A cron job's tick, its job's name and its cluster take a few each; 1,000 Pods take one."""
START = datetime(2000, 1, 1, tzinfo=UTC)
"""Fixed, so that a cron job's first job has the same name each time."""


class Rehearsal:
    """Also the `Reader` of its passes."""

    def __init__(self, resource: RayObject, settings: Settings) -> None:
        self.created: list[Json] = []
        self._reconcilers = wiring.reconcilers(settings)
        self._namespace = resource.metadata.namespace or "default"
        self._objects: dict[str, dict[str, Json]] = {}
        self._serial = count()
        self._now = START
        manifest = resource.dump()
        kept = ("name", "labels", "annotations")
        metadata = {key: value for key, value in manifest["metadata"].items() if key in kept}
        self._store(resource.kind, {"metadata": metadata, "spec": manifest["spec"]})
        if isinstance(resource, RayCronJob):
            ticks = schedule.parse(
                resource.spec.schedule, resource.spec.time_zone, settings.time_zone
            )
            self._now = ticks.next_after(START) or START

    def waits_for(self) -> str | None:
        """Why a cluster got no Pods: it needs something that only a real cluster can give."""
        if "Pod" in self._objects:
            return None
        for cluster in self._objects.get("RayCluster", {}).values():
            for condition in cluster.get("status", {}).get("conditions", ()):
                if condition["type"] == "Ready":
                    return str(condition["message"])
        return None

    async def run(self) -> None:
        for _ in range(ROUNDS):
            changed = False
            for reconciler in self._reconcilers:
                source = reconciler.source
                for item in list(self._objects.get(source.resource.kind, {}).values()):
                    resource = reconciler.parse(source.decode(msgspec.json.encode(item)))
                    seen = await reconciler.observe(resource, self)
                    changed |= self._apply(reconciler.plan(resource, seen, self._now), item)
            if not changed:
                return

    def _apply(self, plan: Plan, owner: Json) -> bool:
        changed = False
        for step in (step for stage in plan.stages for step in stage):
            if isinstance(step, Create):
                typed = {"apiVersion": step.resource.api_version, "kind": step.resource.kind}
                self.created.append(typed | step.body)
                self._store(step.resource.kind, step.body)
                changed = True
            elif isinstance(step, Patch):
                _merge(self._objects[step.resource.kind][step.target.name], step.patch)
                changed = True
        if plan.status and plan.status.value != owner.get("status", {}):
            owner["status"] = plan.status.value
            changed = True
        return changed

    def _store(self, kind: str, body: Json) -> Json:
        serial = next(self._serial)
        item: Json = msgspec.json.decode(msgspec.json.encode(body))
        metadata = item["metadata"]
        metadata.setdefault("name", f"{metadata.get('generateName', 'unnamed-')}{serial:05}")
        metadata |= {
            "namespace": self._namespace,
            "uid": f"00000000-0000-0000-0000-{serial:012}",
            "generation": 1,
            "creationTimestamp": format_time(self._now),
        }
        if kind == "Pod":
            item["status"] = _running(item)
        self._objects.setdefault(kind, {})[metadata["name"]] = item
        return item

    def _all(self, source: Source[ObjectT]) -> Iterator[ObjectT]:
        for item in self._objects.get(source.resource.kind, {}).values():
            if not source.selector or source.selector.matches(item["metadata"].get("labels", {})):
                yield source.decode(msgspec.json.encode(item))

    def get(self, source: Source[ObjectT], name: str) -> ObjectT | None:
        return next((item for item in self._all(source) if item.metadata.name == name), None)

    def owned(self, source: Source[ObjectT], owner_uid: str) -> list[ObjectT]:
        return [item for item in self._all(source) if item.metadata.controller_uid == owner_uid]

    def select(self, source: Source[ObjectT], selector: Selector) -> list[ObjectT]:
        return [item for item in self._all(source) if selector.matches(item.metadata.labels)]

    def unavailable(self, source: Source[Any]) -> str | None:
        """Every optional API is taken to be there, but for OpenShift's, which replaces Ingress."""
        return "this is not OpenShift" if ".openshift.io/" in source.resource.api_version else None

    def undecided(self, source: Source[Any]) -> bool:
        return False

    def answer(self, query: Query[ValueT]) -> Answer[ValueT] | None:
        return None

    def errand(self, lane: str) -> Errand | None:
        return None

    async def fetch(self, source: Source[ObjectT], name: str) -> ObjectT | None:
        return self.get(source, name)

    async def fetch_all(self, source: Source[ObjectT], selector: Selector) -> list[ObjectT]:
        return self.select(source, selector)


def _running(pod: Json) -> Json:
    state = {"ready": True, "state": {"running": {}}}
    return {
        "phase": "Running",
        "podIP": "192.0.2.1",
        "conditions": [{"type": "Ready", "status": "True"}],
        "containerStatuses": [{"name": each["name"]} | state for each in pod["spec"]["containers"]],
    }


def _merge(item: Json, patch: Json) -> None:
    for key, value in patch.items():
        if value is None:
            item.pop(key, None)
        elif isinstance(value, dict):
            _merge(item.setdefault(key, {}), value)
        else:
            item[key] = value
