"""The in-memory API server's garbage collector: what has lost its owners goes, a moment later.

It deletes in the background or the foreground, and never orphans.
"""

import asyncio
from collections.abc import Iterable
from typing import TYPE_CHECKING

from raycontroller.kube.objects import Json

if TYPE_CHECKING:
    from unit.sim.apiserver import ApiServer, Change

FOREGROUND = "foregroundDeletion"
REACTION_SECONDS = 0.05


def owners(item: Json | None) -> list[str]:
    return [owner["uid"] for owner in item["metadata"].get("ownerReferences", ())] if item else []


class Collector:
    def __init__(self, server: ApiServer) -> None:
        self._server = server

    def notice(self, change: Change) -> None:
        uid, suspects = change.item["metadata"]["uid"], []
        if not change.new or _awaits_dependents(change.new):
            dependents = (item["metadata"]["uid"] for _, item in self._server.dependents(uid))
            suspects = [*dependents, uid, *owners(change.old)]
        elif not all(map(self._holds_dependents, owners(change.new))):
            suspects = [uid]
        if suspects:
            asyncio.get_running_loop().call_later(REACTION_SECONDS, self._collect, suspects)

    def _holds_dependents(self, uid: str) -> bool:
        owner = self._server.by_uid(uid)
        return bool(owner) and not _awaits_dependents(owner)

    def _collect(self, uids: Iterable[str]) -> None:
        server = self._server
        with server.acting_as("garbage collector"):
            for item in filter(None, map(server.by_uid, uids)):
                meta, holders = item["metadata"], owners(item)
                where = server.resource_of(meta["uid"]), meta["name"]
                dependents = [child for _, child in server.dependents(meta["uid"])]
                if _awaits_dependents(item):
                    if not any(map(_blocks, dependents)):
                        rest = [f for f in meta["finalizers"] if f != FOREGROUND]
                        server.patch(*where, {"metadata": {"finalizers": rest}}, meta["namespace"])
                elif holders and not any(map(self._holds_dependents, holders)):
                    cascade = bool(dependents) and any(map(server.by_uid, holders))
                    server.delete(*where, meta["namespace"], foreground=cascade)


def _awaits_dependents(item: Json) -> bool:
    return FOREGROUND in item["metadata"].get("finalizers", ())


def _blocks(child: Json) -> bool:
    return any(owner.get("blockOwnerDeletion") for owner in child["metadata"]["ownerReferences"])
