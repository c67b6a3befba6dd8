"""All informers of a process: one for each source and watched namespace."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from raycontroller.kube.client import Client
from raycontroller.kube.errors import Forbidden, NotFound, Unauthorized
from raycontroller.kube.objects import Object
from raycontroller.kube.resources import Resource
from raycontroller.runtime.informer import Informer
from raycontroller.runtime.source import Source

SYNC_SECONDS = 120.0
"""As controller-runtime, but counted from the last cache that was filled."""
FIRST_LISTS = 16
"""At once. A hundred namespaces make two thousand caches, whose handshakes would all time out."""
_RECHECK_SECONDS = 0.1
"""Only for a cache whose first list failed, and well below its back-off."""


class CannotSync(Exception):
    """A cache that the operator needs cannot be filled. The text names the cause and the mend."""


class Caches:
    def __init__(
        self, client: Client, sources: Iterable[Source[Any]], namespaces: Sequence[str] = ()
    ) -> None:
        self._informers = {
            source: {name: Informer(client, source, name) for name in namespaces or [""]}
            for source in dict.fromkeys(sources)
        }
        self._sources: dict[Resource, list[Source[Any]]] = {}
        for source in self._informers:
            self._sources.setdefault(source.resource, []).append(source)

    def __iter__(self) -> Iterator[Informer[Any]]:
        for informers in self._informers.values():
            yield from informers.values()

    @property
    def synced(self) -> bool:
        return all(informer.started for informer in self)

    def of[ObjectT: Object](self, source: Source[ObjectT]) -> Iterable[Informer[ObjectT]]:
        return self._informers[source].values()

    def at[ObjectT: Object](self, source: Source[ObjectT], namespace: str) -> Informer[ObjectT]:
        informers = self._informers[source]
        return informers.get("") or informers[namespace]

    def holding(self, resource: Resource, namespace: str) -> list[Informer[Any]]:
        """The informers that a write to that resource there might reach."""
        informers = (self.at(source, namespace) for source in self._sources.get(resource, ()))
        return [informer for informer in informers if informer.synced]

    async def run(self) -> None:
        """Keeps every cache current, for ever."""
        turn = asyncio.Semaphore(FIRST_LISTS)
        async with asyncio.TaskGroup() as tasks:
            for informer in self:
                tasks.create_task(informer.run(turn), name=f"informer {informer.source.resource}")

    async def wait_until_synced(self) -> None:
        now = asyncio.get_running_loop().time
        filled, deadline = 0, now() + SYNC_SECONDS
        for informer in self:
            await informer.tried.wait()
            while not informer.started:
                if (latest := sum(each.synced for each in self)) > filled:
                    filled, deadline = latest, now() + SYNC_SECONDS
                final = isinstance(informer.error, NotFound | Forbidden | Unauthorized)
                if final or now() > deadline:
                    raise CannotSync(why_unavailable(informer))
                await asyncio.sleep(_RECHECK_SECONDS)


def why_unavailable(informer: Informer[Any]) -> str:
    resource = informer.source.resource
    where = f"namespace {informer.namespace}" if informer.namespace else "all namespaces"
    match informer.error:
        case NotFound():
            return f"the server does not serve {resource} ({resource.api_version}); install its CRD"
        case Forbidden():
            return f"not allowed to list and watch {resource} in {where}; grant that permission"
        case Unauthorized():
            return "the API server rejected our credentials; renew them"
        case error:
            return f"cannot list {resource} in {where}: {error}"
