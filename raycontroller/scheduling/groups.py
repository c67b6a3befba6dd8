"""Keeps a scheduler's objects as it wants them, for a RayCluster and for a RayJob alike.

Each object may refer to those before it, so a pass creates or deletes one at most.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from raycontroller.api.meta import Json
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.kube.objects import Document
from raycontroller.runtime.children import finalizer, merge_patch, owner_reference
from raycontroller.runtime.plan import Create, Delete, Patch, Step
from raycontroller.runtime.reconciler import Reader
from raycontroller.scheduling.gang import Gang
from raycontroller.scheduling.scheduler import GANG, BadLabel, Group, Scheduler

RECHECK_SECONDS = 10.0
"""No watch tells us when somebody else's object gives up its name."""


@dataclass(frozen=True, slots=True)
class Hold:
    """Why no Pod may be created yet."""

    reason: str
    message: str
    passes: bool = False
    """By itself, and soon."""


@dataclass(frozen=True, slots=True)
class Found:
    groups: Sequence[tuple[Group, Document | None]] = ()
    hold: Hold | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    steps: Sequence[Step] = ()
    """No Pod may be created unless these succeed."""
    hold: Hold | None = None


async def observe(scheduler: Scheduler, gang: Gang, read: Reader) -> Found:
    try:
        groups = scheduler.groups(gang)
    except BadLabel as error:
        return Found(hold=Hold("InvalidSchedulingLabel", str(error)))
    found = []
    for group in groups:
        existing = read.get(group.source, group.name)
        if existing is None and group.size is not None and not gang.idle:
            if why := read.unavailable(group.source):
                return Found(hold=Hold("SchedulerUnavailable", f"Cannot make its gang: {why}"))
            # KubeRay's lack our label, and so do other people's.
            existing = await read.fetch(group.source, group.name)
        found.append((group, existing))
    return Found(found)


def plan(gang: Gang, found: Found) -> Outcome:
    if found.hold:
        return Outcome(hold=None if gang.idle else found.hold)
    ours = []
    for group, existing in found.groups:
        if existing and _is_owned(existing, gang):
            ours.append((group, existing))
        elif existing and group.size is not None:
            return Outcome(hold=_taken(group, existing, gang))
    wanted = [group for group, _ in found.groups if group.size is not None]
    if any(_must_go(group, existing) for group, existing in ours):
        group, existing = ours[-1]
        return Outcome(_removal(group, existing), _waiting(group) if wanted else None)
    steps = [step for group, existing in ours for step in _upkeep(group, existing, gang)]
    missing = [group for group, existing in found.groups if not existing and group in wanted]
    if not missing or gang.idle:
        return Outcome(steps)
    first, *later = missing
    return Outcome([*steps, _creation(first, gang)], _waiting(later[0]) if later else None)


def _title(group: Group) -> str:
    return f"{group.source.resource.kind} {group.name}"


def _waiting(group: Group) -> Hold:
    return Hold("WaitingForGang", f"Waiting for a new {_title(group)}", passes=True)


def _is_owned(existing: Document, gang: Gang) -> bool:
    return any(owner.uid == gang.owner.metadata.uid for owner in existing.metadata.owner_references)


def _taken(group: Group, existing: Document, gang: Gang) -> Hold:
    owners = [(owner.kind, owner.name) for owner in existing.metadata.owner_references]
    if (gang.owner.kind, gang.owner.metadata.name) in owners:  # An earlier one of the same name.
        return _waiting(group)
    message = f"{_title(group)} is not this {gang.owner.kind}'s; delete it, or choose another name"
    return Hold("NameTaken", message)


def _resizing(group: Group, existing: Document) -> Json:
    size, live = group.size or {}, existing.part("spec") or {}
    # Resources that are no longer asked for must go. Elsewhere the server may have added defaults.
    before = {key: live[key] for key in size.keys() & live.keys() & {"minResources"}}
    return merge_patch(before, size, live)


def _must_go(group: Group, existing: Document) -> bool:
    is_stale = group.immutable and bool(_resizing(group, existing))
    return group.size is None or is_stale or existing.metadata.terminating


def _removal(group: Group, existing: Document) -> list[Step]:
    resource, meta = group.source.resource, existing.metadata
    if meta.terminating:
        return finalizer(resource, meta, group.finalizer, wanted=False)
    return [Delete(resource, meta, why=f"Deleted {_title(group)}: it no longer fits the gang")]


def _upkeep(group: Group, existing: Document, gang: Gang) -> list[Step]:
    patch: Json = {}
    if resizing := _resizing(group, existing):
        patch["spec"] = resizing
    if GANG not in existing.metadata.labels:
        patch["metadata"] = {"labels": {GANG: gang.owner.metadata.name}}
    why = f"Updated {_title(group)}"
    step = Patch(group.source.resource, existing.metadata, patch, guarded=False, why=why)
    return [step] if patch else []


def _creation(group: Group, gang: Gang) -> Step:
    resource, meta = group.source.resource, gang.owner.metadata
    owner = owner_reference(RAY_JOB if gang.owner.kind == RAY_JOB.kind else RAY_CLUSTER, meta)
    metadata = {"name": group.name, "namespace": meta.namespace, "ownerReferences": [owner]}
    metadata |= group.metadata
    metadata["labels"] = group.metadata.get("labels", {}) | {GANG: meta.name}
    body = {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "metadata": metadata,
        "spec": group.fixed | (group.size or {}),
    }
    return Create(resource, body, why=f"Created {_title(group)}")
