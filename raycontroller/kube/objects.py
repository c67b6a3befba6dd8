"""Slim, immutable views of API objects, decoded straight from bytes.

A view names only the fields that decisions need; the decoder skips the rest without building
them. Views are shared between passes, so nothing may change the maps inside one.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from raycontroller.kube.decoding import Bytes, decoder

type Json = dict[str, Any]


class Key(NamedTuple):
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


class View(msgspec.Struct, frozen=True, gc=False, rename="camel", omit_defaults=True):
    """Base of every view. Views hold no cycles, so the garbage collector need not walk them.

    Subclasses repeat `frozen=True`, for the type checker's sake.
    """


class Owner(View, frozen=True):
    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool = False
    block_owner_deletion: bool = False


class Meta(View, frozen=True):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    finalizers: tuple[str, ...] = ()
    owner_references: tuple[Owner, ...] = ()

    @property
    def key(self) -> Key:
        return Key(self.namespace, self.name)

    @property
    def terminating(self) -> bool:
        return self.deletion_timestamp is not None

    @property
    def controller_uid(self) -> str | None:
        for owner in self.owner_references:
            if owner.controller:
                return owner.uid
        return None


class Object(View, frozen=True):
    """The least view: metadata alone."""

    metadata: Meta


type Decode[ObjectT: Object] = Callable[[Bytes], ObjectT]


class Document(Object, frozen=True, eq=False):
    """A whole object but for `managedFields`, kept as bytes: a tenth of the size of its dicts.

    Documents compare and hash by identity, so what is parsed from one can be cached cheaply.
    """

    parts: dict[str, bytes]

    def part(self, name: str) -> Any:
        """A fresh copy of one top-level field, such as `spec`; None if it is absent."""
        return decode_json(self.parts[name]) if name in self.parts else None

    def json(self) -> Json:
        """A fresh copy of the whole object."""
        parts = self.parts | {"metadata": msgspec.json.encode(self.metadata)}
        return {name: decode_json(raw) for name, raw in parts.items()}


decode_object = decoder(Object)
decode_json: Callable[[Bytes], Any] = decoder(object)
_decode_parts = decoder(dict[str, msgspec.Raw])
_decode_meta = decoder(Meta)


def decode_document(raw: Bytes) -> Document:
    parts = _decode_parts(raw)
    metadata = _decode_meta(parts.pop("metadata", b"{}"))
    # Lists of built-in kinds omit the type from their items, so no caller may count on it.
    kept = {name: bytes(part) for name, part in parts.items() if name not in ("apiVersion", "kind")}
    return Document(metadata, kept)
