"""Reads on behalf of passes, and remembers what each key read.

That memory is how changes find their keys. Reading "the Pods owned by this UID" is itself the
subscription to them, so no mapping from objects to owners can be forgotten or wrong.
"""

from collections.abc import Iterable
from typing import Any

from raycontroller.kube.client import Client
from raycontroller.kube.objects import Key, Object
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.caches import Caches, why_unavailable
from raycontroller.runtime.errands import Errands
from raycontroller.runtime.plan import Query
from raycontroller.runtime.poller import Poller
from raycontroller.runtime.reconciler import Answer, Errand
from raycontroller.runtime.source import Source
from raycontroller.runtime.store import NAME, OWNER, Topic

type Lookup = tuple[Source[Any], Topic]


class Interests:
    """Which keys care about which lookups. Both maps always hold the same pairs."""

    def __init__(self) -> None:
        # Lists, not sets: nearly all are short, and there are several for each object.
        self._keys: dict[Lookup, list[Key]] = {}
        self._lookups: dict[Key, list[Lookup]] = {}

    def keys(self, lookup: Lookup) -> Iterable[Key]:
        return self._keys.get(lookup, ())

    def add(self, key: Key, lookup: Lookup) -> None:
        lookups = self._lookups.setdefault(key, [])
        if lookup not in lookups:
            lookups.append(lookup)
            self._keys.setdefault(lookup, []).append(key)

    def forget(self, key: Key) -> None:
        for lookup in self._lookups.pop(key, ()):
            self._keys[lookup].remove(key)
            if not self._keys[lookup]:
                del self._keys[lookup]


class PassReader:
    """The `Reader` of one pass."""

    def __init__(
        self,
        key: Key,
        caches: Caches,
        client: Client,
        poller: Poller,
        errands: Errands,
        interests: Interests,
    ) -> None:
        self._key = key
        self._caches = caches
        self._client = client
        self._poller = poller
        self._errands = errands
        self._interests = interests
        self.consulted: dict[Query[Any], Answer[Any] | None] = {}

    def get[ObjectT: Object](self, source: Source[ObjectT], name: str) -> ObjectT | None:
        return next(iter(self._find(source, NAME, name)), None)

    def owned[ObjectT: Object](self, source: Source[ObjectT], owner_uid: str) -> list[ObjectT]:
        return self._find(source, OWNER, owner_uid)

    def select[ObjectT: Object](self, source: Source[ObjectT], selector: Selector) -> list[ObjectT]:
        for label, values in selector.requirements:
            if label in source.indexed and len(values) == 1:
                found = self._find(source, label, values[0])
                if len(selector.requirements) == 1:
                    return found
                return [item for item in found if selector.matches(item.metadata.labels)]
        raise ValueError(f"{source.resource} has no index for {selector.requirements}")

    def unavailable(self, source: Source[Any]) -> str | None:
        informer = self._caches.at(source, self._key.namespace)
        return None if informer.synced else why_unavailable(informer)

    def undecided(self, source: Source[Any]) -> bool:
        informer = self._caches.at(source, self._key.namespace)
        return not (informer.synced or informer.ever_refused)

    def answer[ValueT](self, query: Query[ValueT]) -> Answer[ValueT] | None:
        answer = self.consulted[query] = self._poller.answer(self._key, query)
        return answer

    def errand(self, lane: str) -> Errand | None:
        return self._errands.latest(self._key, lane)

    async def fetch[ObjectT: Object](self, source: Source[ObjectT], name: str) -> ObjectT | None:
        return await self._client.get(
            source.resource, Key(self._key.namespace, name), source.decode
        )

    async def fetch_all[ObjectT: Object](
        self, source: Source[ObjectT], selector: Selector
    ) -> list[ObjectT]:
        return await self._client.list(
            source.resource, self._key.namespace, selector, source.decode
        )

    def _find[ObjectT: Object](
        self, source: Source[ObjectT], field: str, value: str
    ) -> list[ObjectT]:
        topic = Topic(self._key.namespace, field, value)
        self._interests.add(self._key, (source, topic))
        return self._caches.at(source, self._key.namespace).store.find(topic)
