"""Carries queries and calls to Ray, with a token where Ray wants one.

Ray is asked whether it does, because it refuses a token that it did not want, and a manifest's
`rayVersion` is too often wrong to decide by. Tokens live only here.
"""

from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from raycontroller.api.views import Secret
from raycontroller.dashboard.endpoint import Endpoint, SecretKey
from raycontroller.dashboard.exchange import Ask, NotSent, RayCall, RayQuery, Reply
from raycontroller.dashboard.routes import Route
from raycontroller.kube.client import Client
from raycontroller.kube.decoding import decoder
from raycontroller.kube.errors import KubeError
from raycontroller.kube.objects import Key
from raycontroller.kube.resources import SECRET
from raycontroller.runtime.plan import Call, Query
from raycontroller.runtime.reconciler import RemoteError

REMEMBERED_ENDPOINTS = 8192
"""Forgetting one costs two small requests."""
UNMISTAKABLE_CHARS = 16
"""A shorter token may be a piece of any reply's JSON by chance, and is left in a good one."""

_decode_secret = decoder(Secret)


class _Mode(msgspec.Struct):
    authentication_mode: str = "disabled"


class Dashboards:
    """The runtime's `Remote`. `fence` is awaited last thing before a request that changes Ray.

    The executor's own check is too early: up to three reads come between it and that request.
    """

    def __init__(
        self, route: Route, client: Client, fence: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        self._fence = fence
        self._route = route
        self._client = client
        self._tokens: OrderedDict[Endpoint, str] = OrderedDict()

    async def ask(self, query: Query[Any]) -> object:
        assert isinstance(query, RayQuery)
        return query.read(await self._send(query.endpoint, query.ask()))

    async def perform(self, call: Call) -> None:
        assert isinstance(call, RayCall)
        if required := call.requires():
            query, expected = required
            if await self.ask(query) != expected:
                raise NotSent("Ray has been restarted since it was last asked")
        call.read(await self._send(call.endpoint, call.ask()))

    async def _send(self, endpoint: Endpoint, ask: Ask) -> Reply:
        headers = {} if ask.json is None else {"Content-Type": "application/json"}
        token = await self._token(endpoint)
        if token:
            # Not `Authorization`, which the API server's proxy takes for its own.
            headers["X-Ray-Authorization"] = f"Bearer {token}"
        if self._fence and ask.method != "GET":
            await self._fence()
        reply = await self._route.send(endpoint, ask, headers)
        if reply.status in (401, 403):
            self._tokens.pop(endpoint, None)
        # A job's message quotes its log, where a driver may have printed its environment.
        if token and (reply.status != 200 or len(token) >= UNMISTAKABLE_CHARS):
            return Reply(reply.status, reply.body.replace(token.encode(), b"[token]"))
        return reply

    async def _token(self, endpoint: Endpoint) -> str:
        if endpoint.token is None:
            return ""
        if endpoint not in self._tokens:
            try:
                token = await self._read_token(endpoint) if await self._wants_one(endpoint) else ""
            except (RemoteError, KubeError) as error:
                raise NotSent(str(error)) from error
            self._tokens[endpoint] = token
            if len(self._tokens) > REMEMBERED_ENDPOINTS:
                self._tokens.popitem(last=False)
        self._tokens.move_to_end(endpoint)
        return self._tokens[endpoint]

    async def _wants_one(self, endpoint: Endpoint) -> bool:
        reply = await self._route.send(endpoint, Ask("GET", "/api/authentication_mode"), {})
        # Ray before 2.52 has neither this path nor tokens.
        return reply.status != 404 and reply.decode(_Mode).authentication_mode != "disabled"

    async def _read_token(self, endpoint: Endpoint) -> str:
        source = endpoint.token
        if isinstance(source, SecretKey):
            key = Key(endpoint.namespace, source.name)
            secret = await self._client.get(SECRET, key, _decode_secret)
            if secret is None or source.key not in secret.data:
                raise RemoteError(
                    f"Ray wants a token, and there is no Secret {source.name} with key {source.key}"
                )
            source = secret.data[source.key].decode(errors="replace")
        token = (source or "").strip()
        if not token or not token.isprintable():
            raise RemoteError("Ray wants a token, and the cluster's is empty or is not one line")
        return token
