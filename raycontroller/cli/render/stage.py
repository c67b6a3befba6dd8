"""Stands in for the cluster in a rehearsal: objects in memory, and a Ray in which all goes well.

Pods are ready at once, and Serve runs whatever it is sent. No job is ever answered for, and no
other controller acts.
"""

from collections.abc import Iterator
from datetime import datetime
from itertools import count
from typing import Any, cast

import msgspec

from raycontroller.api.meta import format_time
from raycontroller.dashboard.serve import (
    Application,
    GetApplications,
    ProxyHealth,
    PutApplications,
    Report,
)
from raycontroller.kube.objects import Json, Object
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.plan import Query
from raycontroller.runtime.reconciler import Answer, Errand
from raycontroller.runtime.source import Source


class Stage:
    """A `Reader` of one namespace. Nothing on it is ever deleted, and its clock stands still."""

    def __init__(self, namespace: str, now: datetime) -> None:
        self.now = now
        self._namespace = namespace
        self._objects: dict[str, dict[str, Json]] = {}
        self._serial = count()
        self._deployed: PutApplications | None = None

    def objects(self, kind: str) -> list[Json]:
        """Not copies."""
        return list(self._objects.get(kind, {}).values())

    def create(self, kind: str, body: Json) -> None:
        serial = next(self._serial)
        item: Json = msgspec.json.decode(msgspec.json.encode(body))
        metadata = item["metadata"]
        metadata.setdefault("name", f"{metadata.get('generateName', 'unnamed-')}{serial:05}")
        metadata |= {
            "namespace": self._namespace,
            "uid": f"00000000-0000-0000-0000-{serial:012}",
            "generation": 1,
            "creationTimestamp": format_time(self.now),
        }
        if kind == "Pod":
            item["status"] = _running(item)
        self._objects.setdefault(kind, {})[metadata["name"]] = item

    def patch(self, kind: str, name: str, patch: Json) -> None:
        _merge(self._objects[kind][name], patch)

    def deploy(self, call: PutApplications) -> None:
        self._deployed = call

    def route(self) -> None:
        """Put the Pods that each Service selects behind it."""
        slices = self._objects["EndpointSlice"] = {}
        for service in self.objects("Service"):
            metadata, selected = service["metadata"], service["spec"].get("selector", {}).items()
            labels = metadata.get("labels", {}) | {"kubernetes.io/service-name": metadata["name"]}
            endpoints = [
                {"targetRef": {"uid": pod["metadata"]["uid"]}, "conditions": {"ready": True}}
                for pod in self.objects("Pod")
                if selected <= pod["metadata"]["labels"].items()
            ]
            slices[metadata["name"]] = {"metadata": {"labels": labels}, "endpoints": endpoints}

    def _all[ObjectT: Object](self, source: Source[ObjectT]) -> Iterator[ObjectT]:
        for item in self.objects(source.resource.kind):
            if not source.selector or source.selector.matches(item["metadata"].get("labels", {})):
                yield source.decode(msgspec.json.encode(item))

    def get[ObjectT: Object](self, source: Source[ObjectT], name: str) -> ObjectT | None:
        return next((item for item in self._all(source) if item.metadata.name == name), None)

    def owned[ObjectT: Object](self, source: Source[ObjectT], owner_uid: str) -> list[ObjectT]:
        return [item for item in self._all(source) if item.metadata.controller_uid == owner_uid]

    def select[ObjectT: Object](self, source: Source[ObjectT], selector: Selector) -> list[ObjectT]:
        return [item for item in self._all(source) if selector.matches(item.metadata.labels)]

    def unavailable(self, source: Source[Any]) -> str | None:
        """Every optional API is taken to be there, but for OpenShift's, which replaces Ingress."""
        return "this is not OpenShift" if ".openshift.io/" in source.resource.api_version else None

    def undecided(self, source: Source[Any]) -> bool:
        return False

    def answer[ValueT](self, query: Query[ValueT]) -> Answer[ValueT] | None:
        value: object
        if isinstance(query, GetApplications):
            value = _serving(self._deployed.config) if self._deployed else Report()
        elif isinstance(query, ProxyHealth):
            value = True
        else:
            return None
        return Answer(cast(ValueT, value), None, self.now)

    def errand(self, lane: str) -> Errand | None:
        call = self._deployed
        return Errand(call, self.now) if call and call.lane == lane else None

    async def fetch[ObjectT: Object](self, source: Source[ObjectT], name: str) -> ObjectT | None:
        return self.get(source, name)

    async def fetch_all[ObjectT: Object](
        self, source: Source[ObjectT], selector: Selector
    ) -> list[ObjectT]:
        return self.select(source, selector)


def _running(pod: Json) -> Json:
    state = {"ready": True, "state": {"running": {}}}
    return {
        "phase": "Running",
        "podIP": "192.0.2.1",
        "conditions": [{"type": "Ready", "status": "True"}],
        "containerStatuses": [{"name": each["name"]} | state for each in pod["spec"]["containers"]],
    }


def _serving(config: Json) -> Report:
    applications = tuple(
        Application(str(each.get("name", "default")), "RUNNING", config=each)
        for each in config["applications"]
    )
    return Report(applications, target_capacity=config.get("target_capacity"))


def _merge(item: Json, patch: Json) -> None:
    for key, value in patch.items():
        if value is None:
            item.pop(key, None)
        elif isinstance(value, dict):
            _merge(item.setdefault(key, {}), value)
        else:
            item[key] = value
