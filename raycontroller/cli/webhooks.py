"""Serves the optional validating webhooks, on a standby as on the leader.

They read nothing from the cluster, so they answer before the caches are filled.
"""

import asyncio
import ssl
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager
from pathlib import Path

import click
import msgspec
import structlog
from aiohttp import web

from raycontroller.api.kinds import KINDS
from raycontroller.api.validation.admission import review
from raycontroller.cli import endpoints
from raycontroller.cli.values import Address
from raycontroller.kube.objects import decode_json

log = structlog.get_logger()

REVIEW_BYTES = 7 * 2**20
"""An old and a new object, each of the 3 MiB that an API server takes, and their envelope."""
_SHUTDOWN_SECONDS = 2.0
"""A review that is cut off fails somebody's `kubectl apply`."""
_FILES = ("tls.crt", "tls.key")


class Certificate:
    """The pair in a directory, read again by the first handshake after either file changes."""

    def __init__(self, directory: Path) -> None:
        self._files = [directory / name for name in _FILES]
        self._version = self._stamp()
        self._latest = self._load()
        self.context = self._latest
        self.context.sni_callback = self._choose

    def _stamp(self) -> list[tuple[int, int]]:
        return [(stat.st_ino, stat.st_mtime_ns) for stat in map(Path.stat, self._files)]

    def _load(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certfile=self._files[0], keyfile=self._files[1])
        return context

    def _choose(self, connection: ssl.SSLObject | ssl.SSLSocket, *_: object) -> None:
        try:
            if (version := self._stamp()) != self._version:
                self._version = version
                self._latest = self._load()
        except OSError as error:  # As when only one of the two has been replaced yet.
            log.warning("the webhooks keep their old certificate", error=str(error))
        connection.context = self._latest


async def _answer(request: web.Request) -> web.Response:
    try:
        asked = decode_json(await request.read())["request"]
        uid, new, old = asked["uid"], asked["object"], asked.get("oldObject")
        if not (isinstance(new, dict) and isinstance(old, dict | None)):
            raise TypeError
    except msgspec.DecodeError, LookupError, TypeError:
        raise web.HTTPBadRequest(text="this is no AdmissionReview of a create or update") from None
    # A large object takes long enough to delay the Lease's renewal.
    response = await asyncio.to_thread(review, new, old)
    envelope = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"}
    return web.json_response(envelope | {"response": {"uid": uid, **response}})


@asynccontextmanager
async def serving(address: Address, directory: str) -> AsyncGenerator[None]:
    try:
        certificate = Certificate(Path(directory))
    except OSError as error:
        cause = "they are no certificate and its key" if isinstance(error, ssl.SSLError) else None
        raise click.ClickException(
            f"the webhooks cannot use {' and '.join(_FILES)} in {directory}: "
            f"{cause or error.strerror}; mount them there, or unset ENABLE_WEBHOOKS"
        ) from None
    application = web.Application(client_max_size=REVIEW_BYTES)
    application.add_routes(web.post(f"/validate-ray-io-v1-{k.lower()}", _answer) for k in KINDS)
    flag, tls = "--webhook-bind-address", certificate.context
    async with endpoints.listening(application, address, flag, _SHUTDOWN_SECONDS, tls):
        yield
