"""An attempt's names, and the record that keeps it from running twice.

Before anything is submitted, the attempt is bound to one life of one head. Whatever could start
the job is then sent only to that life, where Ray refuses a second job of the same id. A head that
has forgotten the job is another life, and gets nothing. The record is an annotation because
KubeRay's CRDs would prune a status field.
"""

from datetime import datetime
from hashlib import blake2b

import msgspec

from raycontroller.api import labels
from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.api.names import spell
from raycontroller.api.sources import RAY_JOB
from raycontroller.runtime.plan import Patch

BINDING = "raycontroller/attempt"


class Binding(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    attempt: str
    since: datetime
    pod_uid: str = ""
    restarts: int = 0
    session: str | None = None
    """Ray's own name for that life. It outlasts the Pod under GCS fault tolerance."""
    spent: bool = False
    """Another operator may have run the attempt on an earlier head: follow it, never start it."""
    called_at: datetime | None = None
    """Written before each call to Ray, to keep calls apart."""
    stops: int = 0
    """How many of those calls asked Ray to stop the job."""
    cluster: str | None = None
    job_id: str | None = None
    """With `cluster`, a spare copy of the names in the status."""


def names(job: RayJob) -> tuple[str, str | None]:
    """The next attempt's cluster and submission id. A retry or a resumption changes both."""
    meta, spec = job.metadata, job.spec
    suffix = spell(_hash(meta.uid, meta.generation, job.status.failed))
    cluster = spec.cluster_selector.get(labels.CLUSTER) or f"{meta.name}-{suffix[:5]}"
    if spec.submission_mode == SubmissionMode.INTERACTIVE:
        return cluster, None
    return cluster, spec.job_id or f"{meta.name}-{suffix[5:]}"


def key(job: RayJob, job_id: str | None = None) -> str:
    """Tells this attempt from all others, also those of a copy of the RayJob."""
    status = job.status
    return _hash(job.metadata.uid, status.ray_cluster_name, job_id or status.job_id).hex()


def binding_of(job: RayJob) -> Binding | None:
    found = _stored(job)
    return found if found and found.attempt == key(job) else None


def bound_names(job: RayJob) -> tuple[str | None, str | None] | None:
    """This attempt's cluster and submission id, without the help of those in the status."""
    found, began = _stored(job), job.status.start_time
    if found and began and found.since >= began:
        recorded = found.cluster, found.job_id
        return recorded if found.attempt == _hash(job.metadata.uid, *recorded).hex() else None
    return None


def record(job: RayJob, binding: Binding | None, why: str) -> Patch:
    text = binding and msgspec.json.encode(binding).decode()
    return Patch(RAY_JOB, job.metadata, {"metadata": {"annotations": {BINDING: text}}}, why=why)


def _stored(job: RayJob) -> Binding | None:
    """It may be an earlier attempt's, or have been copied from another RayJob."""
    try:
        found = msgspec.json.decode(job.metadata.annotations[BINDING], type=Binding)
    except KeyError, ValueError, RecursionError:
        return None
    return found if found.since.tzinfo else None


def _hash(*parts: object) -> bytes:
    return blake2b(msgspec.json.encode(parts), digest_size=10).digest()
