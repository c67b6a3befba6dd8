"""Kubernetes' verbs over a transport.

A request that the server turned away with `Retry-After` is sent again, and so is a read whose
connection broke. Nothing else is: after a `Doubtful` write only the caller can know what is safe.
"""

import asyncio
import builtins
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from raycontroller.kube.decoding import decoder
from raycontroller.kube.errors import NotFound, Unreachable, error_from, reading_a_reply
from raycontroller.kube.objects import Decode, Json, Key, Meta, Object, View, decode_object
from raycontroller.kube.resources import Resource
from raycontroller.kube.selectors import Selector
from raycontroller.kube.throttle import Throttle
from raycontroller.kube.transport import Pool, Request, Transport

RETRIES = 10
"""As client-go: enough to outlast a burst of 429, and still an end."""
USUAL_RETRY_AFTER_SECONDS, LONGEST_RETRY_AFTER_SECONDS = 1.0, 60.0
"""For a 429 that names no wait, and for one that would hold a write slot for too long."""
PAGE_ITEMS = 250
"""A page of Pods is a megabyte or two. Larger ones only raise the peak of memory."""
LIST_SECONDS = 65.0
"""Just above the server's own limit for a request."""
WATCH_GRACE_SECONDS = 5.0
"""A watch still open this long after the server should have ended it is dead."""

type Propagation = Literal["Background", "Foreground"]

_JSON = "application/json"
# Where only metadata is read, spare the server from encoding the rest.
_METADATA_ONLY = f"{_JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{_JSON}"


class _ListMeta(View, frozen=True):
    resource_version: str
    continue_: str = msgspec.field(default="", name="continue")


class _List(View, frozen=True):
    metadata: _ListMeta
    items: list[msgspec.Raw] | None = None


@dataclass(frozen=True, slots=True)
class Page:
    items: list[msgspec.Raw]
    resource_version: str


class WatchEvent(View, frozen=True):
    type: Literal["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]
    object: msgspec.Raw


_decode_list = decoder(_List)
_decode_event = decoder(WatchEvent)


class Client:
    """`fence` is awaited just before every attempt at a write, and may hold it back for good."""

    def __init__(
        self,
        transport: Transport,
        throttle: Throttle | None = None,
        fence: Callable[[], Awaitable[None]] | None = None,
    ) -> None:
        self._transport = transport
        self._throttle = throttle
        self._fence = fence

    async def get[ObjectT: Object](
        self, resource: Resource, key: Key, decode: Decode[ObjectT]
    ) -> ObjectT | None:
        if not key.name:
            return None
        try:
            with reading_a_reply():
                return decode(await self.call(Request("GET", resource.path(*key))))
        except NotFound:
            return None

    async def pages(
        self,
        resource: Resource,
        namespace: str = "",
        selector: Selector | None = None,
        *,
        paged: bool = True,
    ) -> AsyncGenerator[Page]:
        """A consistent list, never an old one. After `Expired`, discard the pages so far."""
        params = _selecting(selector) | ({"limit": str(PAGE_ITEMS)} if paged else {})
        while True:
            request = Request("GET", resource.path(namespace), params, seconds=LIST_SECONDS)
            with reading_a_reply():
                page = _decode_list(await self.call(request))
            yield Page(page.items or [], page.metadata.resource_version)
            if not page.metadata.continue_:
                return
            params = params | {"continue": page.metadata.continue_}

    async def list[ObjectT: Object](
        self, resource: Resource, namespace: str, selector: Selector | None, decode: Decode[ObjectT]
    ) -> builtins.list[ObjectT]:
        pages = self.pages(resource, namespace, selector)
        with reading_a_reply():
            return [decode(item) async for page in pages for item in page.items]

    async def watch(
        self,
        resource: Resource,
        namespace: str,
        selector: Selector | None,
        since: str,
        seconds: int,
        name: str = "",
    ) -> AsyncGenerator[WatchEvent]:
        """Events after `since`, for `seconds`. An ERROR event is raised; a cut line is dropped."""
        params = _selecting(selector) | {
            "watch": "true",
            "resourceVersion": since,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(seconds),
        }
        if name:
            params["fieldSelector"] = f"metadata.name={name}"
        deadline = seconds + WATCH_GRACE_SECONDS
        request = Request(
            "GET", resource.path(namespace), params, seconds=deadline, pool=Pool.WATCHES
        )
        unfinished = b""
        async with aclosing(self._transport.stream(request)) as chunks:
            async for chunk in chunks:
                *lines, unfinished = (unfinished + chunk).split(b"\n")
                for line in filter(None, lines):
                    with reading_a_reply():
                        event = _decode_event(line)
                    if event.type == "ERROR":
                        raise error_from(500, event.object)
                    yield event

    async def create(self, resource: Resource, namespace: str, body: Json) -> Meta:
        """Create it. A field that the server does not know is an error, and is named."""
        params = {"fieldValidation": "Strict"}
        reply = await self._write("POST", resource.path(namespace), body, params)
        with reading_a_reply():
            return decode_object(reply).metadata

    async def merge_patch(self, resource: Resource, key: Key, patch: Json) -> Meta:
        path, content_type = resource.path(*key), "application/merge-patch+json"
        reply = await self._write("PATCH", path, patch, content_type=content_type)
        with reading_a_reply():
            return decode_object(reply).metadata

    async def replace_status(
        self, resource: Resource, key: Key, version: str, status: Json
    ) -> bytes:
        """Set the whole status, unless the object has left `version`. Returns the object."""
        patch = [
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
            {"op": "add", "path": "/status", "value": status},
        ]
        path, content_type = resource.path(*key, "status"), "application/json-patch+json"
        return await self._write("PATCH", path, patch, content_type=content_type, accept=_JSON)

    async def delete(
        self,
        resource: Resource,
        key: Key,
        *,
        uid: str,
        version: str = "",
        propagation: Propagation = "Background",
    ) -> None:
        """Delete that very object. Success may mean only that it is terminating."""
        preconditions = {"uid": uid} | ({"resourceVersion": version} if version else {})
        options = {"preconditions": preconditions, "propagationPolicy": propagation}
        await self._write("DELETE", resource.path(*key), options)

    async def delete_all(self, resource: Resource, namespace: str, selector: Selector) -> None:
        """Not atomic: it can fail halfway, and misses what is created meanwhile."""
        request = Request(
            "DELETE",
            resource.path(namespace),
            _selecting(selector) | {"propagationPolicy": "Background"},
            {"Accept": _METADATA_ONLY.replace("Metadata;", "MetadataList;")},
            seconds=LIST_SECONDS,
        )
        await self.call(request)

    async def call(self, request: Request) -> bytes:
        """The body of a successful reply to any request."""
        retries = RETRIES
        may_reconnect = request.method == "GET"
        while True:
            if self._throttle:
                await self._throttle.wait()
            if self._fence and request.method != "GET":
                await self._fence()
            try:
                reply = await self._transport.send(request)
            except Unreachable:
                if not may_reconnect:
                    raise
                may_reconnect = False
                continue
            if 200 <= reply.status < 300:
                return reply.body
            # A create that timed out in storage also carries Retry-After, and may have landed.
            repeatable = reply.status >= 500 and request.method != "POST"
            turned_away = reply.status == 429 or (repeatable and reply.retry_after is not None)
            if not turned_away or not retries:
                raise error_from(reply.status, reply.body)
            retries -= 1
            delay = USUAL_RETRY_AFTER_SECONDS if reply.retry_after is None else reply.retry_after
            await asyncio.sleep(min(delay, LONGEST_RETRY_AFTER_SECONDS))

    async def _write(
        self,
        method: str,
        path: str,
        body: Any,
        params: dict[str, str] | None = None,
        *,
        content_type: str = _JSON,
        accept: str = _METADATA_ONLY,
    ) -> bytes:
        headers = {"Content-Type": content_type, "Accept": accept}
        return await self.call(
            Request(method, path, params or {}, headers, msgspec.json.encode(body))
        )


def _selecting(selector: Selector | None) -> dict[str, str]:
    return {"labelSelector": str(selector)} if selector else {}
