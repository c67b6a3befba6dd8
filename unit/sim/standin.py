"""What the stand-ins for Kubernetes' own controllers share."""

import asyncio
from abc import ABC, abstractmethod

from raycontroller.kube.objects import Json
from raycontroller.kube.resources import Resource
from unit.sim import clock
from unit.sim.apiserver import ApiServer, Change
from unit.sim.documents import dig

REACTION_SECONDS = 0.1


class StandIn(ABC):
    """Level-triggered too: a moment after any change to its kinds, it looks at everything."""

    kinds: tuple[str, ...]

    def __init__(self, server: ApiServer) -> None:
        self.server = server
        self._due = False
        server.listeners.append(self._changed)

    @abstractmethod
    def sync(self) -> None: ...

    def poke(self) -> None:
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_later(REACTION_SECONDS, self._run)

    def set_status(self, resource: Resource, item: Json, status: Json) -> None:
        if status != item.get("status"):
            self.server.replace(resource, item | {"status": status}, status=True)

    def _changed(self, change: Change) -> None:
        if change.resource.kind in self.kinds:
            self.poke()

    def _run(self) -> None:
        self._due = False
        with self.server.acting_as(type(self).__name__):
            self.sync()


def name_of(item: Json) -> str:
    return item["metadata"]["name"]


def uid_of(item: Json) -> str:
    return item["metadata"]["uid"]


def label_of(item: Json, key: str) -> str | None:
    return item["metadata"].get("labels", {}).get(key)


def owner_of(item: Json) -> str | None:
    owners = item["metadata"].get("ownerReferences", ())
    return next((owner["uid"] for owner in owners if owner.get("controller")), None)


def terminating(item: Json) -> bool:
    return "deletionTimestamp" in item["metadata"]


def ended(pod: Json) -> bool:
    return pod["status"]["phase"] in ("Succeeded", "Failed")


def condition_of(item: Json | None, type: str) -> Json:
    return next((c for c in dig(item, "status.conditions", ()) if c["type"] == type), {})


def is_true(item: Json | None, type: str) -> bool:
    return condition_of(item, type).get("status") == "True"


def condition(item: Json, type: str, holds: bool, **more: object) -> Json:
    """The condition to store on the item, with the time of its last transition kept."""
    old, status = condition_of(item, type), str(holds)
    since = old["lastTransitionTime"] if old.get("status") == status else clock.timestamp()
    return {"type": type, "status": status, "lastTransitionTime": since, **more}
