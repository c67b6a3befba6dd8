"""Keeps a store equal to a recent state of one source in one namespace, or in all.

The store never goes back in time and is updated before listeners hear. Listeners may not assume
that they hear of every change, only of the last: a relist skips whatever came between.
"""

import asyncio
import random
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext

import msgspec
import structlog

from raycontroller.kube.client import Client, WatchEvent
from raycontroller.kube.errors import Expired, Forbidden, KubeError, NotFound, Unreachable
from raycontroller.kube.objects import Object, decode_object
from raycontroller.runtime.backoff import Backoff
from raycontroller.runtime.source import Source
from raycontroller.runtime.store import Store

WATCH_SECONDS = (45, 75)
"""A watch ends by itself within this range. That bounds how long a silent one can fool us, and
resuming costs the server next to nothing."""
SHORTEST_WATCH_SECONDS = 1.0
"""A watch that ends sooner, with nothing said, has failed."""
RECONNECT = Backoff(first_seconds=0.4, longest_seconds=10.0)
"""With up to as much again in jitter. A server that is down hears from us every 15 s or so."""
HEALTHY_SECONDS = 120.0
"""This long without a failure, and the back-off starts over."""

type Listener[ObjectT: Object] = Callable[[ObjectT | None, ObjectT | None], None]
"""Takes an object as it was and as it is. The two may differ in UID."""


class Informer[ObjectT: Object]:
    def __init__(self, client: Client, source: Source[ObjectT], namespace: str = "") -> None:
        self.source = source
        self.namespace = namespace
        self.store: Store[ObjectT] = Store(source.indexed)
        self.version = ""
        """The resourceVersion that the store has reached. Empty while it holds no list."""
        self.error: KubeError | None = None
        """The latest failure, until the server next answers."""
        self.tried = asyncio.Event()
        """Set once the first list has succeeded or failed."""
        self.ever_refused = False
        """Whether the server has said of an optional source that it is missing or forbidden."""
        self.heard_at = 0.0
        """When the server last showed the store to be current, on the event loop's clock."""
        self.lists_begun = 0
        self.list_held = 0
        """The number, among those begun, of the list that the store grew from."""
        self.listeners: list[Listener[ObjectT]] = []
        self.availability_listeners: list[Callable[[], None]] = []
        self._client = client
        self._must_list = True
        self._watching: asyncio.Timeout | None = None
        self._log = structlog.get_logger().bind(resource=str(source.resource), namespace=namespace)

    @property
    def synced(self) -> bool:
        return bool(self.version)

    @property
    def started(self) -> bool:
        """Whether the operator need wait for it no longer."""
        return self.synced or (self.source.optional and self.tried.is_set())

    def has_reached(self, version: str) -> bool:
        return version == self.version or is_newer(self.version, version)

    def relist(self) -> None:
        """Give up on the present watch, and read everything afresh."""
        if self._watching is not None and not self._must_list:
            self._must_list = True
            self._watching.reschedule(0)

    async def run(self, turn: AbstractAsyncContextManager[object] | None = None) -> None:
        """For ever, unless it may list but not watch: then it would pass for synced, and be blind.

        Later refusals are outlasted, since a server that has just restarted gives them too.
        Until it has started, it lists only while it holds `turn`.
        """
        now = asyncio.get_running_loop().time
        failures, failed_at, watches, expired = 0, now(), 0, False
        while True:
            try:
                if self._must_list:
                    async with turn if turn and not self.started else nullcontext():
                        await self._list()
                watches += 1
                await self._watch()
            except KubeError as error:
                needed = self.synced and not self.source.optional
                if watches == 1 and needed and not self._must_list and isinstance(error, Forbidden):
                    raise Forbidden(f"{error}; grant that to the operator") from error
                failures = 1 if now() - failed_at > HEALTHY_SECONDS else failures + 1
                failed_at = now()
                self._failed(error)
                # A server that is back from an outage often says 410 first. Only a repeat waits.
                again, expired = expired and failures > 1, isinstance(error, Expired)
                if again or not expired:
                    await asyncio.sleep(RECONNECT.after(failures) * (1 + random.random()))

    def _failed(self, error: KubeError) -> None:
        is_news = str(error) != str(self.error)
        self.error = error
        self.tried.set()
        if isinstance(error, Expired):
            self._must_list = True
        elif self.source.optional and isinstance(error, NotFound | Forbidden):
            self.ever_refused = True
            if is_news:
                self._log.debug("optional API unavailable", error=str(error))
                self._must_list = True
                self._swap(Store(), "")
        elif self.synced and is_news:
            self._log.warning("watch interrupted", error=str(error))

    async def _list(self) -> None:
        self.lists_begun += 1
        try:
            store, version = await self._read_all(paged=True)
        except Expired:
            # History was compacted between two pages, and under load that would recur.
            store, version = await self._read_all(paged=False)
        self._must_list = False
        self.list_held = self.lists_begun
        self._heard()
        self._swap(store, version)
        self.tried.set()

    async def _read_all(self, *, paged: bool) -> tuple[Store[ObjectT], str]:
        source, version = self.source, ""
        store: Store[ObjectT] = Store(source.indexed)
        pages = self._client.pages(source.resource, self.namespace, source.selector, paged=paged)
        async for page in pages:
            version = page.resource_version
            for item in filter(None, map(self._decode, page.items)):
                # Keep the old copy of what has not changed, or a relist would double our memory.
                old = self.store.get(item.metadata.key)
                same = old and old.metadata.resource_version == item.metadata.resource_version
                store.put(old if old and same and old.metadata.uid == item.metadata.uid else item)
        return store, version

    def _swap(self, store: Store[ObjectT], version: str) -> None:
        before, was_synced = self.store, self.synced
        self.store, self.version = store, version
        for old in before:
            if store.get(old.metadata.key) is None:
                self._notify(old, None)
        for new in store:
            if (previous := before.get(new.metadata.key)) is not new:
                self._notify(previous, new)
        if was_synced != self.synced:
            for listener in self.availability_listeners:
                listener()

    async def _watch(self) -> None:
        now = asyncio.get_running_loop().time
        source, since, began = self.source, self.version, now()
        events = self._client.watch(
            source.resource, self.namespace, source.selector, since, random.randint(*WATCH_SECONDS)
        )
        try:
            async with asyncio.timeout(None) as self._watching, aclosing(events):
                async for event in events:
                    self._apply(event)
        except TimeoutError:
            self._log.warning("the watch has fallen behind our own writes; listing again")
            return
        finally:
            self._watching = None
        if self.version == since and now() - began < SHORTEST_WATCH_SECONDS:
            raise Unreachable("the server closed the watch at once")
        self._heard()

    def _apply(self, event: WatchEvent) -> None:
        self._heard()
        item = self._decode(event.object) if event.type in ("ADDED", "MODIFIED") else None
        try:
            meta = (item or decode_object(event.object)).metadata
        except msgspec.DecodeError as error:
            # Resuming would meet it again, for ever. A list can skip it.
            raise Expired(f"a watch event has garbled metadata: {error}") from error
        self.version = meta.resource_version
        if item is not None:
            self._notify(self.store.put(item), item)
        elif event.type != "BOOKMARK" and (old := self.store.remove(meta.key)):
            self._notify(old, None)

    def _decode(self, raw: msgspec.Raw) -> ObjectT | None:
        try:
            return self.source.decode(raw)
        except msgspec.DecodeError as error:
            self._log.error("ignoring a malformed object", error=str(error))
            return None

    def _heard(self) -> None:
        self.error = None
        self.heard_at = asyncio.get_running_loop().time()

    def _notify(self, old: ObjectT | None, new: ObjectT | None) -> None:
        for listener in self.listeners:
            listener(old, new)


def is_newer(version: str, than: str) -> bool:
    """Versions of one resource are ordered if they are decimal; else they are only ever equal."""
    return version.isdecimal() and than.isdecimal() and int(version) > int(than)
