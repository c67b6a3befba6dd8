"""Steps that keep an owned object as it is wanted, and an owner's finalizers. All pure.

An object remembers in an annotation what we last asked for. That tells a field that we no longer
want, which goes, from one that the server or somebody else added, which stays.
"""

from typing import Any

import msgspec

from raycontroller.kube.decoding import decoder
from raycontroller.kube.objects import Document, Json
from raycontroller.kube.resources import Resource
from raycontroller.runtime.plan import Create, Delete, Patch, Step, Target

APPLIED = "raycontroller/applied"

_KEPT_METADATA = ("labels", "annotations")
_decode_record = decoder(Json)


def owner_reference(resource: Resource, owner: Target) -> Json:
    return {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "name": owner.name,
        "uid": owner.uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }


def converge(
    resource: Resource,
    wanted: Json | None,
    existing: Document | None,
    owner_uid: str,
    *,
    quiet: bool = False,
) -> list[Step]:
    """The step, if any, that makes `existing` what is `wanted`; None wants it gone.

    An object that the owner does not control is never touched. With `quiet`, a successful creation
    gets no event.
    """

    def about(verb: str, name: str, announce: bool = True) -> Any:
        return {
            "why": f"{verb}d {resource.kind} {name}",
            "event": f"{verb}d{resource.kind}" if announce else "",
            "failure": f"FailedTo{verb}{resource.kind}",
        }

    if existing is None:
        if wanted is None:
            return []
        name = wanted["metadata"]["name"]
        return [Create(resource, _remembering(wanted), **about("Create", name, not quiet))]
    meta = existing.metadata
    if meta.controller_uid != owner_uid or meta.terminating:
        return []
    if wanted is None:
        return [Delete(resource, meta, **about("Delete", meta.name))]
    managed = _managed(wanted)
    patch = merge_patch(_last_applied(existing), managed, existing.json())
    if not patch:
        return []
    patch["metadata"] = _annotated(patch.get("metadata", {}), managed)
    return [Patch(resource, meta, patch, **about("Update", meta.name))]


def merge_patch(before: Json, wanted: Json, live: Json) -> Json:
    """The least merge patch that gives `live` all of `wanted`, and nothing left from `before`."""
    patch: Json = {}
    for key in before | wanted:
        old, new, now = before.get(key), wanted.get(key), live.get(key)
        if isinstance(now, dict) and isinstance(new if key in wanted else old, dict):
            if inner := merge_patch(old if isinstance(old, dict) else {}, new or {}, now):
                # A part that we drop goes whole, unless others keep something in it.
                emptied = key not in wanted and inner == dict.fromkeys(now)
                patch[key] = None if emptied else inner
        elif new is None:
            if now is not None:
                patch[key] = None
        elif not _holds(now, new) or (old is not None and old != new and now != new):
            patch[key] = new
    return patch


def _holds(live: Any, wanted: Any) -> bool:
    """Whether `live` is `wanted` but for defaults filled in and empty values left out."""
    if live is None:
        return not wanted
    if isinstance(wanted, dict):
        return isinstance(live, dict) and all(_holds(live.get(k), v) for k, v in wanted.items())
    if isinstance(wanted, list):
        as_long = isinstance(live, list) and len(live) == len(wanted)
        return as_long and all(map(_holds, live, wanted, strict=True))
    return bool(live == wanted)


def _managed(wanted: Json) -> Json:
    metadata = {key: wanted["metadata"].get(key) or {} for key in _KEPT_METADATA}
    unmanaged = ("apiVersion", "kind", "status")
    return {key: value for key, value in wanted.items() if key not in unmanaged} | {
        "metadata": metadata
    }


def _annotated(metadata: Json, managed: Json) -> Json:
    record = msgspec.json.encode(managed).decode()
    return metadata | {"annotations": (metadata.get("annotations") or {}) | {APPLIED: record}}


def _remembering(wanted: Json) -> Json:
    return wanted | {"metadata": _annotated(wanted["metadata"], _managed(wanted))}


def _last_applied(existing: Document) -> Json:
    try:
        return _decode_record(existing.metadata.annotations.get(APPLIED, "{}").encode())
    except msgspec.DecodeError:
        return {}


def finalizer(resource: Resource, owner: Target, name: str, *, wanted: bool) -> list[Step]:
    """The step, if any, that adds or removes one finalizer and leaves the others."""
    if (name in owner.finalizers) == wanted:
        return []
    others = [other for other in owner.finalizers if other != name]
    patch = {"metadata": {"finalizers": [*others, name] if wanted else others}}
    why = f"{'Added' if wanted else 'Removed'} finalizer {name}"
    return [Patch(resource, owner, patch, why=why)]
