"""Chooses the one process that writes, by a Lease that client-go's candidates honour too.

A Lease does not fence: a request already in flight can land after the lead has passed on. What
this promises is that no write *begins* later than `RENEW_SECONDS` after the last renewal was sent,
while every rival waits `LEASE_SECONDS` from seeing it. Both are measured on local clocks, which
need only run at about the same rate. The Lease's own timestamps are never trusted.

It needs only the verbs get, create and update. With watch, a release is seen at once.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from datetime import UTC, datetime

import msgspec
import structlog

from raycontroller.kube.client import Client
from raycontroller.kube.decoding import decoder
from raycontroller.kube.errors import (
    AlreadyExists,
    Conflict,
    Forbidden,
    Invalid,
    KubeError,
    NotFound,
    error_from,
    reading_a_reply,
)
from raycontroller.kube.objects import Json, Key
from raycontroller.kube.resources import LEASE
from raycontroller.kube.transport import Pool, Request, Transport

log = structlog.get_logger()

LEASE_SECONDS, RENEW_SECONDS, RETRY_SECONDS = 15, 10.0, 2.0
"""As client-go: how long rivals wait, how long a renewal is good for, and the pace of renewals."""
REQUEST_SECONDS = RENEW_SECONDS / 2 - 1
"""So that one hung request leaves time for another."""
POLL_SECONDS = 0.25
"""For a standby that cannot watch. One small read at this pace is nothing to a server."""
WATCH_SECONDS = 60
"""A silent watch is given up sooner, when the hold last seen runs out."""
RELEASE_SECONDS = 2.0
"""With the manager's drain, within a grace period of 10 s."""

_SCOPE = "raycontroller/leader-serves"
_decode_lease = decoder(Json)


class CannotLead(Exception):
    """The Lease cannot be used, or has been lost. The text names the cause."""


def uptime() -> float:
    """A monotonic clock that also runs while a laptop sleeps, as the rivals' clocks do."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Election:
    """A `Leadership`. `scope` says what this process would serve, for its rivals to compare.

    uvloop reads its clock once a turn, so it would not show a fence that the process was frozen.
    Hence a `clock` of our own.
    """

    def __init__(
        self,
        transport: Transport,
        key: Key,
        identity: str,
        scope: str = "",
        clock: Callable[[], float] = uptime,
    ) -> None:
        self._transport = transport
        self._key = key
        self._identity = identity
        self._scope = scope
        self._clock = clock
        self._lease: Json | None = None
        """As last seen. None if there is none."""
        self._free_at = float("-inf")
        """When the last rival's hold runs out, unless it renews."""
        self._safe_until = float("-inf")
        self._may_watch = True
        self._log = log.bind(lease=str(key))

    @asynccontextmanager
    async def held(self) -> AsyncGenerator[None]:
        try:
            await self._acquire()
            self._log.info("leading", identity=self._identity)
            async with asyncio.TaskGroup() as tasks:
                renewing = tasks.create_task(self._keep(), name="lease")
                yield
                renewing.cancel()
        finally:
            if self._safe_until > self._clock():
                self._safe_until = float("-inf")
                await self._release()

    async def confirm(self) -> None:
        if self._clock() >= self._safe_until:
            await asyncio.Future()  # The lead never comes back, and `_keep` is about to cancel us.

    async def _acquire(self) -> None:
        while True:
            try:
                await self._read()
                if self._holder == self._identity or self._clock() >= self._free_at:
                    return await self._claim()
                await self._wait_for_vacancy()
            except Conflict, AlreadyExists:
                pass  # A rival was quicker.
            except (Forbidden, NotFound, Invalid) as error:
                raise CannotLead(
                    f"cannot use the Lease {self._key}: {error}; grant get, create and update on "
                    "it, or choose another namespace with --leader-election-namespace"
                ) from error
            except KubeError as error:
                self._log.warning("cannot reach the Lease", error=str(error))
                await asyncio.sleep(RETRY_SECONDS)

    async def _wait_for_vacancy(self) -> None:
        """May return sooner. The caller reads afresh, so a silent watch can only delay it."""
        began = self._clock()
        if self._may_watch and self._lease:
            try:
                await self._watch(self._lease["metadata"]["resourceVersion"])
            except KubeError as error:
                self._may_watch = not isinstance(error, Forbidden)
        await asyncio.sleep(max(min(began + POLL_SECONDS, self._free_at) - self._clock(), 0))

    async def _watch(self, since: str) -> None:
        namespace, name = self._key
        events = Client(self._transport).watch(LEASE, namespace, None, since, WATCH_SECONDS, name)
        now = asyncio.get_running_loop().time
        with suppress(TimeoutError):
            async with asyncio.timeout(self._free_at - self._clock()) as expiry, aclosing(events):
                async for event in events:
                    if event.type in ("ADDED", "MODIFIED"):
                        with reading_a_reply():
                            self._saw(_decode_lease(event.object))
                        expiry.reschedule(now() + self._free_at - self._clock())

    async def _keep(self) -> None:
        cause = "this process was stalled"
        while (left := self._safe_until - self._clock()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(left):
                    await asyncio.sleep(RETRY_SECONDS)
                    try:
                        await self._renew()
                    except KubeError as error:
                        cause = str(error)
                        self._log.warning("cannot renew the Lease", error=cause)
        raise CannotLead(f"lost the Lease {self._key}: no renewal in {RENEW_SECONDS:g} s: {cause}")

    async def _renew(self) -> None:
        if self._clock() >= self._safe_until:
            return
        try:
            await self._claim()
        except Conflict, AlreadyExists, NotFound:
            # Our own doubtful write, somebody's edit, a deletion or a rival.
            await self._read()
            if self._lease and self._holder != self._identity:
                self._safe_until = float("-inf")
                raise CannotLead(
                    f"lost the Lease {self._key} to {self._holder or 'nobody'}"
                ) from None
            await self._claim()

    async def _release(self) -> None:
        try:
            async with asyncio.timeout(RELEASE_SECONDS):
                while await self._read() and self._holder == self._identity:
                    with suppress(Conflict):
                        await self._write({"holderIdentity": "", "leaseDurationSeconds": 1})
                        self._log.info("released the Lease")
                        return
        except (KubeError, TimeoutError) as error:
            self._log.warning("the Lease is left to run out", error=str(error) or "no answer")

    async def _claim(self) -> None:
        stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        spec: Json = {"leaseDurationSeconds": LEASE_SECONDS, "renewTime": stamp}
        if self._holder != self._identity:
            transitions = self._spec.get("leaseTransitions", 0) + 1 if self._spec else 0
            spec |= {
                "holderIdentity": self._identity,
                "acquireTime": stamp,
                "leaseTransitions": transitions,
            }
        sent = self._clock()
        await self._write(spec)
        self._safe_until = sent + RENEW_SECONDS

    async def _write(self, changes: Json) -> None:
        """Guarded by the version last seen."""
        metadata: Json = self._lease["metadata"] if self._lease else {"name": self._key.name}
        annotations = metadata.get("annotations", {}) | {_SCOPE: f"{self._identity} {self._scope}"}
        body = {
            "apiVersion": LEASE.api_version,
            "kind": LEASE.kind,
            "metadata": metadata | {"annotations": annotations},
            "spec": self._spec | changes,
        }
        if self._lease:
            self._saw(await self._send("PUT", LEASE.path(*self._key), body))
        else:
            self._saw(await self._send("POST", LEASE.path(self._key.namespace), body))

    async def _read(self) -> Json | None:
        try:
            self._saw(await self._send("GET", LEASE.path(*self._key)))
        except NotFound:
            # Deleting a Lease does not stop its holder, so `_free_at` stands.
            self._lease = None
        return self._lease

    async def _send(self, method: str, path: str, body: Json | None = None) -> Json:
        """Once, on a connection that nothing else uses, past any throttle or fence."""
        headers = {"Content-Type": "application/json"}
        data = msgspec.json.encode(body) if body else None
        request = Request(method, path, {}, headers, data, REQUEST_SECONDS, Pool.LEASE)
        reply = await self._transport.send(request)
        if not 200 <= reply.status < 300:
            raise error_from(reply.status, reply.body)
        with reading_a_reply():
            return _decode_lease(reply.body)

    def _saw(self, lease: Json) -> None:
        spec, holder = self._spec, self._holder
        self._lease = lease
        if not self._holder:
            self._free_at = float("-inf")
        elif self._spec != spec:
            self._free_at = self._clock() + self._spec.get("leaseDurationSeconds", LEASE_SECONDS)
        if self._holder not in ("", holder, self._identity):
            self._announce(lease["metadata"].get("annotations", {}).get(_SCOPE, ""))

    def _announce(self, note: str) -> None:
        self._log.info("standing by", leader=self._holder)
        author, _, scope = note.partition(" ")
        if author == self._holder and scope != self._scope:
            self._log.warning(
                "the leader serves other namespaces; to share out the cluster, give each "
                "operator a --leader-election-id of its own",
                leader_serves=scope,
                we_serve=self._scope,
            )

    @property
    def _spec(self) -> Json:
        return (self._lease or {}).get("spec") or {}

    @property
    def _holder(self) -> str:
        return self._spec.get("holderIdentity") or ""
