"""Nothing is touched that is not ours, and a user's spec is never written."""

from raycontroller.api.meta import MANAGED_BY_MULTIKUEUE
from unit.sim.apiserver import Change
from unit.sim.documents import dig
from unit.sim.invariants.base import Invariants, by_operator
from unit.sim.standin import name_of, owner_of, uid_of
from unit.sim.world import RAY_KINDS, World


class OwnershipInvariants(Invariants):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._ours: set[str] = set()
        self._users: set[str] = set()

    def check(self, change: Change) -> None:
        item, kind = change.item, change.resource.kind
        uid, what = uid_of(item), f"{kind} {name_of(item)}"
        if not change.old:
            if by_operator(change):
                self._ours.add(uid)
                self.require(owner_of(item) in self._ours, f"{what} was made without an owner")
                if kind == "RayJob":  # A cron job's template is a user's spec too.
                    self._users.add(uid)
            elif kind in RAY_KINDS and dig(item, "spec.managedBy") != MANAGED_BY_MULTIKUEUE:
                self._ours.add(uid)
                self._users.add(uid)
        elif by_operator(change):
            self.require(uid in self._ours, f"{what} is not ours, and was touched")
            if uid in self._users:
                self.require(
                    item["spec"] == change.old["spec"], f"a user's spec was written: {what}"
                )
