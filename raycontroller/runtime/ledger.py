"""Read-your-own-writes: the writes of one key that the caches may not show yet.

A pass runs only once its key's ledger is settled. Nothing here need survive a restart, because
caches start from a consistent list. A write in doubt may land even after the read that settles
it; fixed names and preconditions, not this module, are the guard against that.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from raycontroller.kube.client import Client
from raycontroller.kube.objects import Key, Meta, decode_object
from raycontroller.kube.resources import Resource
from raycontroller.kube.selectors import NotALabel, Selector
from raycontroller.runtime.caches import Caches
from raycontroller.runtime.informer import Informer, is_newer
from raycontroller.runtime.plan import Target

SILENT_SECONDS = 5.0
"""A watch that owes us an event and has said nothing for this long is presumed dead."""
OVERDUE_SECONDS = 60.0
"""One that talks, but is this far behind, is better replaced by a list too."""


@dataclass(slots=True)
class _Owed:
    """What one informer has yet to show."""

    since: float
    lists_begun: int = 0
    """Any list begun after the last write shows them all."""
    version: str = ""
    deleted: dict[str, str] = field(default_factory=dict)
    """Names and UIDs, since a delete may return no version."""


class Ledger:
    def __init__(self, namespace: str, caches: Caches, client: Client) -> None:
        self._namespace = namespace
        self._caches = caches
        self._client = client
        self._owed: dict[Informer[Any], _Owed] = {}
        self._doubts: dict[tuple[Resource, str | Selector], None] = {}

    def __bool__(self) -> bool:
        return bool(self._owed or self._doubts)

    def wrote(self, resource: Resource, meta: Meta) -> None:
        for informer in self._caches.holding(resource, self._namespace):
            selector = informer.source.selector
            if not selector or selector.matches(meta.labels) or informer.store.get(meta.key):
                owed = self._owe(informer)
                if not is_newer(owed.version, meta.resource_version):
                    owed.version = meta.resource_version

    def deleted(self, resource: Resource, targets: Iterable[Target]) -> None:
        uids = {target.name: target.uid for target in targets}
        for informer in self._caches.holding(resource, self._namespace):
            self._owe(informer).deleted.update(uids)

    def doubt(self, resource: Resource, which: str | Selector) -> None:
        """A write to that name, or to something with those labels, may or may not have landed."""
        self._doubts[resource, which] = None

    def outdated(self, resource: Resource, name: str, version: str) -> None:
        """The server has said that this version is no longer the object's."""
        for informer in self._caches.holding(resource, self._namespace):
            held = informer.store.get(Key(self._namespace, name))
            if held and not is_newer(held.metadata.resource_version, version):
                self.doubt(resource, name)

    async def settle(self) -> bool:
        """Whether the caches now show every write. Reads live what is in doubt."""
        for resource, which in list(self._doubts):
            with suppress(NotALabel):  # Then the server has refused the object that bore it.
                await self._resolve(resource, which)
            del self._doubts[resource, which]
        now = asyncio.get_running_loop().time()
        for informer, owed in list(self._owed.items()):
            silence = now - max(owed.since, informer.heard_at)
            if self._shows(informer, owed):
                del self._owed[informer]
            elif silence > SILENT_SECONDS or now - owed.since > OVERDUE_SECONDS:
                informer.relist()
        return not self._owed

    def _owe(self, informer: Informer[Any]) -> _Owed:
        if informer not in self._owed:
            self._owed[informer] = _Owed(since=asyncio.get_running_loop().time())
        self._owed[informer].lists_begun = informer.lists_begun
        return self._owed[informer]

    def _shows(self, informer: Informer[Any], owed: _Owed) -> bool:
        if informer.list_held > owed.lists_begun or not informer.synced:
            return True
        if owed.version and not informer.has_reached(owed.version):
            return False
        for name, uid in list(owed.deleted.items()):
            cached = informer.store.get(Key(self._namespace, name))
            if cached and cached.metadata.uid == uid and not cached.metadata.terminating:
                return False
            del owed.deleted[name]
        return True

    async def _resolve(self, resource: Resource, which: str | Selector) -> None:
        informers = self._caches.holding(resource, self._namespace)
        if not informers:
            return
        if isinstance(which, Selector):
            for item in await self._client.list(resource, self._namespace, which, decode_object):
                self.wrote(resource, item.metadata)
            return
        key = Key(self._namespace, which)
        cached = [held.metadata for i in informers if (held := i.store.get(key))]
        if live := await self._client.get(resource, key, decode_object):
            self.wrote(resource, live.metadata)
        else:
            self.deleted(resource, cached)
