"""The volume claim that holds the head's state under the `rocksdb` backend.

It is created or adopted, and never resized or deleted: its owner reference decides its fate.
"""

from datetime import datetime

import msgspec

from raycontroller.api import labels, names, quantity
from raycontroller.api.cluster import RayCluster
from raycontroller.api.cluster_options import GcsStorage
from raycontroller.api.meta import Json
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject, Weight
from raycontroller.cluster.concerns import owned
from raycontroller.kube.objects import Document
from raycontroller.kube.resources import VOLUME_CLAIM
from raycontroller.runtime.plan import Create, Patch
from raycontroller.runtime.reconciler import Reader

CLAIMS = owned.source(VOLUME_CLAIM)
_DEFAULT_SIZE = "1Gi"
_FAILURE = "FailedToCreatePVC"


def _storage(cluster: RayCluster) -> GcsStorage | None:
    """None unless the claim is ours to make."""
    options = cluster.spec.gcs_fault_tolerance_options
    if not options or options.backend != "rocksdb":
        return None
    storage = options.storage or GcsStorage()
    return None if storage.claim_name else storage


def _name(cluster: RayCluster) -> str:
    return names.gcs_claim(cluster.metadata.name)


def _claim(cluster: RayCluster, storage: GcsStorage) -> Json:
    body = owned.manifest(
        VOLUME_CLAIM, cluster, _name(cluster), {labels.CLUSTER: cluster.metadata.name}
    )
    if storage.deletion_policy == "Retain":
        del body["metadata"]["ownerReferences"]
    body["spec"] = {
        "accessModes": storage.access_modes or ["ReadWriteOnce"],
        "resources": {"requests": {"storage": str(storage.size or _DEFAULT_SIZE)}},
    }
    if storage.storage_class_name is not None:
        body["spec"]["storageClassName"] = storage.storage_class_name
    return body


def _differs(wanted: Json, live: Json) -> bool:
    def size(spec: Json) -> object:
        return quantity.parse(spec["resources"]["requests"]["storage"])

    others = (key for key in wanted if key != "resources")
    return size(wanted) != size(live) or any(wanted[key] != live.get(key) for key in others)


async def _observe(subject: Subject, read: Reader) -> Document | None:
    cluster = subject.cluster
    return await owned.find(read, CLAIMS, _name(cluster)) if _storage(cluster) else None


def _plan(subject: Subject, claim: Document | None, now: datetime) -> Part:
    cluster, part = subject.cluster, Part()
    if not (storage := _storage(cluster)):
        return part
    name, uid, wanted = _name(cluster), cluster.metadata.uid, _claim(cluster, storage)
    if claim is None:
        why = f"Created PersistentVolumeClaim {name}"
        step = Create(
            VOLUME_CLAIM, wanted, reuse=True, why=why, event="CreatedPVC", failure=_FAILURE
        )
        return Part(prerequisites=[step])
    meta = claim.metadata
    if blocker := owned.leaving(VOLUME_CLAIM, meta, cluster):
        return Part(blockers=[blocker], holds_pods=not subject.pods.head.all)
    if meta.controller_uid not in (uid, None):
        return Part(blockers=owned.foreign(VOLUME_CLAIM, claim, cluster))

    ours = wanted["metadata"].get("ownerReferences", [])
    if bool(ours) != (meta.controller_uid == uid):
        others = msgspec.to_builtins([owner for owner in meta.owner_references if owner.uid != uid])
        metadata = {"ownerReferences": others + ours, "labels": wanted["metadata"]["labels"]}
        why = f"Set PersistentVolumeClaim {name} to {'go with' if ours else 'outlive'} the cluster"
        part.upkeep.append(Patch(VOLUME_CLAIM, meta, {"metadata": metadata}, why=why))
    if _differs(wanted["spec"], claim.part("spec")):
        message = (
            f"PersistentVolumeClaim {name} keeps its size, class and access modes; edit it yourself"
        )
        part.blockers.append(Blocker("ClaimDiffers", message, Weight.NOTICE, event=_FAILURE))
    return part


CONCERN = Concern((CLAIMS,), _observe, _plan)
