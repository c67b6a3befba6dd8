"""Typed errors, so that no caller compares status codes."""

from collections.abc import Generator
from contextlib import contextmanager

import msgspec

from raycontroller.kube.decoding import Bytes, decoder

MESSAGE_CHARS = 2000
"""Kept of a reply that is not a Status, such as a proxy's HTML page."""


class KubeError(Exception):
    """A request failed."""


class BadCredentials(KubeError):
    """The kubeconfig, the service account or a credential plugin is unusable."""


class Doubtful(KubeError):
    """Nobody knows whether the request took effect, and it still may."""


class Unreachable(Doubtful):
    """No whole answer came: the connection failed, or the deadline passed."""


class ServerError(Doubtful):
    """A 5xx, or a garbled reply. A failing admission webhook also looks like this."""


class TooLarge(KubeError):
    """The reply is longer than the request allowed."""


class Refused(KubeError):
    """The server understood the request and did nothing."""


class Invalid(Refused):
    """The object or the request is malformed."""


class Unauthorized(Refused):
    """The server does not know who we are."""


class Forbidden(Refused):
    """RBAC, a quota or an admission policy said no."""


class NotFound(Refused):
    """No such object, or no such resource."""


class AlreadyExists(Refused):
    """The name is in use."""


class Conflict(Refused):
    """The object is not as the request assumed. Read again and decide again."""


class Expired(Refused):
    """The server's history does not hold that resourceVersion. List again."""


class Throttled(Refused):
    """A 429 that outlasted our retries."""


class _Cause(msgspec.Struct):
    reason: str = ""


class _Details(msgspec.Struct):
    causes: list[_Cause] = []


class _Status(msgspec.Struct):
    message: str
    code: int = 0
    reason: str = ""
    details: _Details = msgspec.field(default_factory=_Details)


_decode_status = decoder(_Status)

_BY_CODE: dict[int, type[KubeError]] = {
    400: Invalid,
    401: Unauthorized,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    410: Expired,
    413: Invalid,
    422: Invalid,
    429: Throttled,
}


def bare[ErrorT: Exception](error: ErrorT) -> ErrorT:
    """Fit to be kept as a value. Its frames hold the request, and lead back to whatever keeps it,
    so that only the garbage collector, which seldom runs, could free them."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)


@contextmanager
def reading_a_reply() -> Generator[None]:
    """A proxy on the way can answer 200 with anything. That is one more failed request."""
    try:
        yield
    except msgspec.DecodeError as error:
        raise ServerError(f"garbled reply: {error}") from error


def error_from(code: int, body: Bytes) -> KubeError:
    """The error that a failed reply, or a watch's ERROR event, stands for."""
    try:
        status = _decode_status(body)
    except msgspec.DecodeError:
        text = bytes(body)[:MESSAGE_CHARS].decode(errors="replace")
        status = _Status(f"HTTP {code}: {' '.join(text.split())}")
    code = status.code or code
    if status.reason == "AlreadyExists":
        return AlreadyExists(status.message)
    if any(cause.reason == "ResourceVersionTooLarge" for cause in status.details.causes):
        return Expired(status.message)
    return _BY_CODE.get(code, ServerError if code >= 500 else Refused)(status.message)
