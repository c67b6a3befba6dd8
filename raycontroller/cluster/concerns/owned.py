"""What concerns share in keeping an object that the cluster owns."""

from collections.abc import Mapping
from contextlib import suppress

from raycontroller.api import labels
from raycontroller.api.cluster import RayCluster
from raycontroller.api.meta import Json
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.cluster.concern import Blocker, Part, Weight
from raycontroller.kube.errors import Forbidden
from raycontroller.kube.objects import Document, Meta, Object, decode_document
from raycontroller.kube.resources import Resource
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.children import converge, owner_reference
from raycontroller.runtime.reconciler import Reader
from raycontroller.runtime.source import Source

RECHECK_SECONDS = 10.0
"""No watch tells us of an object that lacks our labels."""
NOTICE_RECHECK_SECONDS = 60.0
"""Likewise, where nothing waits and the object may well be there to stay."""


def source(resource: Resource) -> Source[Document]:
    """Optional, so that clusters which do not use a feature need no permission for it."""
    return Source(resource, decode_document, Selector.of({labels.CLUSTER: ()}), optional=True)


async def find[ObjectT: Object](read: Reader, where: Source[ObjectT], name: str) -> ObjectT | None:
    """Asks the server if the cache lacks it: somebody else's object need not have our labels."""
    # A missing permission must not end the pass. The refusal to create the object will name it.
    with suppress(Forbidden):
        return read.get(where, name) or await read.fetch(where, name)
    return None


def manifest(
    resource: Resource,
    cluster: RayCluster,
    name: str,
    own_labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
) -> Json:
    """All but the object's content. By default it has the standard labels and the cluster's."""
    meta = cluster.metadata
    metadata = {
        "name": name,
        "namespace": meta.namespace,
        "labels": dict(own_labels or {labels.CLUSTER: meta.name, **labels.STANDARD}),
        **({"annotations": dict(annotations)} if annotations else {}),
        "ownerReferences": [owner_reference(RAY_CLUSTER, meta)],
    }
    return {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": metadata}


def leaving(resource: Resource, meta: Meta, cluster: RayCluster) -> Blocker | None:
    """A blocker if the object is on its way out, as those of an earlier namesake cluster are."""
    ours = cluster.metadata
    inherited = any(
        owner.controller and (owner.kind, owner.name) == (cluster.kind, ours.name)
        for owner in meta.owner_references
        if owner.uid != ours.uid
    )
    if not (inherited or meta.terminating):
        return None
    message = f"Waiting for the old {resource.kind} {meta.name} to be deleted"
    return Blocker("WaitingForDeletion", message, Weight.PROGRESS, recheck_seconds=RECHECK_SECONDS)


def foreign(resource: Resource, existing: Document | None, cluster: RayCluster) -> list[Blocker]:
    """A notice if the name is taken by an object that we must leave alone."""
    if existing is None or existing.metadata.controller_uid == cluster.metadata.uid:
        return []
    message = (
        f"{resource.kind} {existing.metadata.name} is not this cluster's, and is left as it is"
    )
    event = f"FailedToCreate{resource.kind}"
    return [Blocker("NameTaken", message, Weight.NOTICE, event, NOTICE_RECHECK_SECONDS)]


def require(
    resource: Resource, wanted: Json, existing: Document | None, cluster: RayCluster, part: Part
) -> None:
    """Keeps an object that protects the cluster. No Pod is created while it is not ours."""
    uid = cluster.metadata.uid
    if existing is None:
        part.prerequisites += converge(resource, wanted, None, uid, quiet=True)
        return
    blocker = leaving(resource, existing.metadata, cluster)
    if not blocker and existing.metadata.controller_uid != uid:
        message = (
            f"{resource.kind} {existing.metadata.name} is not this cluster's; delete or rename it"
        )
        event = f"FailedToCreate{resource.kind}"
        blocker = Blocker("NameTaken", message, event=event, recheck_seconds=RECHECK_SECONDS)
    if blocker:
        part.hold(blocker)
    else:
        part.upkeep += converge(resource, wanted, existing, uid)
