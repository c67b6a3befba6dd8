"""Keeps secrets out of errors, which reach logs, events and statuses.

A refusal can quote any part of the request, and so can a webhook's. A secret is known by its name,
so one under a name that does not suggest it is not concealed.
"""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from raycontroller.kube.resources import SECRET
from raycontroller.runtime.plan import Call, Create, Patch, Step

MASK = "[concealed]"
SHORT_CHARS = 8
"""A shorter secret is concealed only as a whole word, or it would shred the message."""

_NAME = r"password|token|secret|(?:access|api|secret)[-_]?key"
_IS_SECRET = re.compile(rf"(?:{_NAME})$", re.IGNORECASE).search
_WITHIN_TEXT = re.compile(
    rf"""(?:{_NAME})["']?(?:=|: *)["']?([^\s"'$][^\s"']*)|://[^\s/:@]{{0,256}}:([^\s/@]+)@""",
    re.IGNORECASE,
)


def conceal(error: Exception, spec: Any, step: Step | None = None) -> None:
    """Rewrites the error without the secrets of the owner's spec, or of the step that failed."""
    found = {*_secrets(spec), *_sent(step)}
    spellings = found | {json.dumps(secret, ensure_ascii=False)[1:-1] for secret in found}
    text = str(error)
    for secret in sorted(filter(None, spellings), key=len, reverse=True):
        if len(secret) >= SHORT_CHARS:
            text = text.replace(secret, MASK)
        elif secret.lower() not in ("true", "false"):
            text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, text)
    error.args = (text,)


def _sent(step: Step | None) -> Iterator[str]:
    if isinstance(step, Call):
        yield from _secrets([getattr(step, field.name) for field in fields(step)])
    elif isinstance(step, Create | Patch):
        body = step.body if isinstance(step, Create) else step.patch
        yield from _secrets(body)
        for encoded in body.get("data", {}).values() if step.resource == SECRET else ():
            yield from (encoded, b64decode(encoded).decode(errors="replace"))


def _secrets(value: Any) -> Iterator[str]:
    # No recursion: a template may be nested as deeply as the API server allows.
    waiting: list[tuple[Any, Any]] = [("", value)]
    while waiting:
        name, item = waiting.pop()
        if isinstance(item, dict):
            # As in `{name: REDIS_PASSWORD, value: x}`, and in `redisPassword: {value: x}`.
            waiting += ((item.get("name", name) if k == "value" else k, v) for k, v in item.items())
        elif isinstance(item, list):
            waiting += (("", each) for each in item)
        elif isinstance(item, str):
            if isinstance(name, str) and _IS_SECRET(name):
                yield item
            yield from (match[1] or match[2] for match in _WITHIN_TEXT.finditer(item))
