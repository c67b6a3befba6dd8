"""Describes a namespace to whoever has to find out why something failed in it."""

from collections.abc import Iterator
from contextlib import suppress

import yaml

from e2e.harness.api import ApiError, Json
from e2e.harness.kube import RAY_KINDS, Kube, name_of
from e2e.local.processes import tail

# Enough to see a pattern, and few enough to read.
_MOST_OBJECTS = 8
_MOST_EVENTS = 30


def describe(kube: Kube) -> str:
    return "\n".join(_lines(kube))


def _lines(kube: Kube) -> Iterator[str]:
    for kind in [*RAY_KINDS, "jobs"]:
        with suppress(ApiError):
            for thing in kube.list(kind)[:_MOST_OBJECTS]:
                yield yaml.safe_dump({f"{kind}/{name_of(thing)}": thing.get("status")}, width=200)
    yield tail(kube.kubectl("get", "services,pods"), _MOST_EVENTS)
    for event in sorted(kube.events(), key=_version)[-_MOST_EVENTS:]:
        about = event["involvedObject"].get("name")
        yield f"event {event.get('reason')} {about}: {event.get('message')}"
    for pod in kube.list("pods")[:_MOST_OBJECTS]:
        for container in pod["spec"].get("initContainers", []) + pod["spec"]["containers"]:
            with suppress(ApiError):
                if log := kube.logs(pod, container["name"]):
                    yield f"--- log of {name_of(pod)}/{container['name']}\n{tail(log)}"


def _version(thing: Json) -> int:
    return int(thing["metadata"]["resourceVersion"])
