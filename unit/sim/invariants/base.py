"""What all groups of invariants share."""

from abc import ABC, abstractmethod
from collections import defaultdict

from raycontroller.kube.objects import Json
from unit.sim.apiserver import Change
from unit.sim.documents import dig
from unit.sim.faults import LATE
from unit.sim.standin import terminating, uid_of
from unit.sim.world import OPERATOR, RAY_KINDS, World


class Invariants(ABC):
    def __init__(self, world: World) -> None:
        self.world = world
        self.server = world.server
        self._versions: dict[str, list[Json]] = defaultdict(list)
        self.server.listeners.append(self._changed)

    @abstractmethod
    def check(self, change: Change) -> None: ...

    def require(self, holds: object, breach: str) -> None:
        if not holds:
            self.world.violations.append(breach)
            self.world.trace.note(f"VIOLATION {breach}")

    def versions(self, uid: str, since_generation: int = 0) -> list[Json]:
        """Every state of a Ray object from that generation on."""
        return [v for v in self._versions[uid] if v["metadata"]["generation"] >= since_generation]

    def in_view(self, uid: str) -> list[Json]:
        """The states that the operator may be acting on: none older than it has reported on."""
        known = self._versions[uid]
        return self.versions(uid, dig(known, "-1.status.observedGeneration", 0))

    def _changed(self, change: Change) -> None:
        if change.resource.kind in RAY_KINDS:
            self._versions[uid_of(change.item)].append(change.item)
        if change.resource.kind != "Event":
            self.check(change)


def by_operator(change: Change) -> bool:
    return change.actor in (OPERATOR, LATE)


def deletes(change: Change) -> bool:
    """Whether this is the change that dooms the object."""
    alive = change.old and not terminating(change.old)
    return bool(alive) and (not change.new or terminating(change.new))
