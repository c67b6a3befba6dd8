"""Decoding the API server's JSON, however deeply it nests.

The API server stores 10,000 levels in any field that a CRD leaves open, and the decoder gives up
when the C stack runs out, even on what it only skips. A stack of 8 MiB is enough. With a small one,
one such object would make its whole list unreadable.
"""

import re
from collections.abc import Callable
from typing import TypeForm

import msgspec

KEPT_LEVELS = 100
"""Of a reply that is too deep to decode. No real field is a third as deep, even in a list."""

type Bytes = bytes | msgspec.Raw

_STRING_OR_BRACKET = re.compile(rb'"(?:[^"\\]++|\\.)*+"|([\[{])|([\]}])')


def decoder[T](shape: TypeForm[T]) -> Callable[[Bytes], T]:
    """The function that it gives fails only with `msgspec.DecodeError`."""
    decode = msgspec.json.Decoder(shape).decode

    def decode_at_any_depth(raw: Bytes) -> T:
        try:
            try:
                return decode(raw)
            except RecursionError:
                return decode(_shallow(bytes(raw)))
        except (RecursionError, UnicodeDecodeError) as error:
            raise msgspec.DecodeError(str(error)) from error

    return decode_at_any_depth


def _shallow(raw: bytes) -> bytes:
    """The same JSON, with the lists and objects at the last kept level emptied."""
    kept, start, level = [], 0, 0
    for token in _STRING_OR_BRACKET.finditer(raw):
        opens, closes = token.groups()
        level += bool(opens)
        if level == KEPT_LEVELS and opens:
            kept.append(raw[start : token.end()])
        elif level == KEPT_LEVELS and closes:
            start = token.start()
        level -= bool(closes)
    return b"".join([*kept, raw[start:]])
