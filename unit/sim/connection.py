"""One client's way to the in-memory API server: a `Transport`, with a hook for every fault."""

import asyncio
import re
from bisect import bisect_right
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from raycontroller.kube.errors import Unreachable, error_from
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import Resource
from raycontroller.kube.transport import Request, Response
from unit.sim import clock
from unit.sim.apiserver import ApiServer, Change
from unit.sim.documents import ApiError, matcher

type Forward = Callable[[Request], Awaitable[Response]]

_PATH = re.compile(
    r"/apis?/(v1|[^/]+/[^/]+)(?:/namespaces/([^/]+))?/([^/]+)(?:/([^/]+))?(?:/([^/]+))?(.*)"
)


class Address(NamedTuple):
    api_version: str
    namespace: str
    plural: str
    name: str
    subresource: str
    rest: str
    """What follows `proxy`, still escaped."""


@lru_cache(maxsize=1024)
def address_of(path: str) -> Address:
    *parts, rest = _PATH.fullmatch(path).groups("")
    return Address(*map(unquote, parts), rest)


def refusal(code: int, reason: str = "", message: str = "injected") -> Response:
    return Response(code, msgspec.json.encode(ApiError(code, reason, message).status))


@dataclass(eq=False)
class Watch:
    """An open watch."""

    resource: Resource
    request: Request
    silent: bool = False
    """Says nothing more, and does not end, as when its packets are dropped."""
    cut: bool = False
    _woken: asyncio.Future[None] | None = None

    def disconnect(self) -> None:
        self.cut = True
        self.wake()

    def wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)

    async def wait(self, deadline: float) -> None:
        loop = asyncio.get_running_loop()
        self._woken, timer = loop.create_future(), loop.call_at(deadline, self.wake)
        try:
            await self._woken
        finally:
            timer.cancel()


class Connection:
    def __init__(self, server: ApiServer, actor: str = "operator") -> None:
        self.server = server
        self.actor = actor
        self.requests: list[Request] = []
        """All that were sent, watches too."""
        self.watches: list[Watch] = []
        self.latency_seconds = 0.002
        """Each way."""
        self.intercept: Callable[[Request, Forward], Awaitable[Response]] | None = None
        """Stands between client and server, and may answer, raise `Unreachable`, wait or forward.
        The request's deadline applies. Forwarding a watch yields an empty 200 and opens it."""
        self.lag: Callable[[Watch], float] = lambda watch: 0.0
        """How many seconds after a change that watch tells of it."""
        self.proxy: Callable[[Json, int, str, Request], Awaitable[Response]] | None = None
        """Answers for a Pod. Takes the Pod, the port, the path and the request."""
        self._listed: dict[str, tuple[int, list[Change]]] = {}

    @property
    def writes(self) -> list[Request]:
        return [request for request in self.requests if request.method != "GET"]

    async def send(self, request: Request) -> Response:
        self.requests.append(request)
        try:
            async with asyncio.timeout(request.seconds):
                if self.intercept:
                    return await self.intercept(request, self.forward)
                return await self.forward(request)
        except TimeoutError as error:
            raise Unreachable("no answer in time from the API server") from error

    async def forward(self, request: Request) -> Response:
        await asyncio.sleep(self.latency_seconds)
        at = address_of(request.path)
        if at.subresource == "proxy" and self.proxy:
            name, _, port = at.name.partition(":")
            if pod := self.server.get(self._resource(at), name, at.namespace):
                return await self.proxy(pod, int(port), at.rest, request)
        response = self.handle(request)
        await asyncio.sleep(self.latency_seconds)
        return response

    def handle(self, request: Request) -> Response:
        """What the server does, at once. Call it later to have a write land late."""
        try:
            with self.server.acting_as(self.actor):
                body = self._answer(request, address_of(request.path))
        except ApiError as error:
            return Response(error.code, msgspec.json.encode(error.status))
        return Response(201 if request.method == "POST" else 200, msgspec.json.encode(body))

    def _resource(self, at: Address) -> Resource:
        if resource := self.server.served.get((at.api_version, at.plural)):
            return resource
        raise ApiError(404, "NotFound", "the server could not find the requested resource")

    def _answer(self, request: Request, at: Address) -> Json:
        server, resource = self.server, self._resource(at)
        body = msgspec.json.decode(request.body) if request.body else {}
        if at.subresource == "proxy":
            raise ApiError(404, "NotFound", f'{resource} "{at.name.partition(":")[0]}" not found')
        status = at.subresource == "status"
        match request.method, at.name:
            case "GET", "":
                return {} if "watch" in request.params else self._page(resource, at, request)
            case "GET", name:
                return server.require(resource, name, at.namespace)
            case "POST", "":
                return server.create(resource, body, at.namespace)
            case "PUT", _:
                body["metadata"]["namespace"] = at.namespace
                return server.replace(resource, body, status=status)
            case "PATCH", name:
                return server.patch(resource, name, body, at.namespace, status=status)
            case "DELETE", "":
                items = server.list(resource, request.params.get("labelSelector", ""), at.namespace)
                for item in items:
                    server.delete(resource, item["metadata"]["name"], at.namespace)
                return {"metadata": {}, "items": items}
            case "DELETE", name:
                return server.delete(
                    resource,
                    name,
                    at.namespace,
                    preconditions=body.get("preconditions"),
                    foreground=body.get("propagationPolicy") == "Foreground",
                    now=body.get("gracePeriodSeconds") == 0,
                )
        raise ApiError(404, "NotFound", f'{resource} "{at.name}" not found')

    def _page(self, resource: Resource, at: Address, request: Request) -> Json:
        params, server = request.params, self.server
        if "continue" in params:
            version, items = self._listed.get(params["continue"], (-1, []))
            if version < server.compacted:
                raise ApiError(410, "Expired", "The provided continue parameter is too old")
        else:
            version = server.version
            items = list(server.latest(resource, params.get("labelSelector", ""), at.namespace))
        limit = int(params.get("limit", 0)) or len(items)
        meta = {"resourceVersion": str(version)}
        if items[limit:]:
            meta["continue"] = f"page-{len(self._listed)}"
            self._listed[meta["continue"]] = version, items[limit:]
        return {"metadata": meta, "items": [msgspec.Raw(item.raw) for item in items[:limit]]}

    async def stream(self, request: Request) -> AsyncGenerator[bytes]:
        began = clock.seconds()
        opened = await self.send(request)
        if opened.status != 200:
            raise error_from(opened.status, opened.body)
        at, params, server = address_of(request.path), request.params, self.server
        since = int(params["resourceVersion"])
        if since < server.compacted:
            yield _event("ERROR", refusal(410, "Expired", "too old resource version").body)
            return
        watch = Watch(self._resource(at), request)
        history, matches = server.history[watch.resource], matcher(params.get("labelSelector", ""))
        position = bisect_right(history, since, key=lambda change: change.version)
        ends = began + int(params["timeoutSeconds"])

        self.watches.append(watch)
        server.watchers[watch.resource].append(watch.wake)
        try:
            while not watch.cut and not watch.silent:
                change = history[position] if position < len(history) else None
                due = min(change.seconds + self.lag(watch), ends) if change else ends
                if due > clock.seconds() + 1e-6:
                    await watch.wait(due)
                elif due == ends:
                    if not change:
                        yield _event("BOOKMARK", _at_version(server.version))
                    return
                else:
                    position += 1
                    was, now = matches(change.old), matches(change.new)
                    if (was or now) and at.namespace in ("", change.item["metadata"]["namespace"]):
                        kind = "DELETED" if not now else "MODIFIED" if was else "ADDED"
                        yield _event(kind, change.raw)
            while not watch.cut and clock.seconds() + 1e-6 < began + request.seconds:
                await watch.wait(began + request.seconds)
            raise Unreachable("the watch's connection broke")
        finally:
            server.watchers[watch.resource].remove(watch.wake)
            self.watches.remove(watch)


def _event(kind: str, raw: bytes) -> bytes:
    return b'{"type":"%b","object":%b}\n' % (kind.encode(), raw)


def _at_version(version: int) -> bytes:
    return b'{"metadata":{"resourceVersion":"%d"}}' % version
