"""Finds an attempt's names again when somebody has erased them from the status.

Without them its cluster would pass for a stray, and its job for one that has yet to run. An id is
made up only while nothing can have been submitted.
"""

from raycontroller.api import labels, names, sources
from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.job import attempt
from raycontroller.job.status import FINISHED
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.reconciler import Reader

_UNDER_WAY = (State.INITIALIZING, State.WAITING, State.RUNNING, State.SUSPENDING, State.RETRYING)
_SUBMITTING = (SubmissionMode.K8S_JOB, SubmissionMode.HTTP, SubmissionMode.SIDECAR)


async def erased_names(job: RayJob, read: Reader) -> dict[str, str]:
    """The fields of the status to write before anything else is decided. Nearly always none."""
    status, state = job.status, job.status.job_deployment_status
    if (status.ray_cluster_name and status.job_id) or state not in (*_UNDER_WAY, *FINISHED):
        return {}
    cluster, job_id = attempt.bound_names(job) or await _unbound_names(job, read)
    found = {"ray_cluster_name": cluster, "job_id": job_id}
    return {field: name for field, name in found.items() if name and name != getattr(status, field)}


async def _unbound_names(job: RayJob, read: Reader) -> tuple[str | None, str | None]:
    status = job.status
    lacks_id = not status.job_id and job.spec.submission_mode in _SUBMITTING
    if lacks_id and status.job_deployment_status == State.INITIALIZING:
        return attempt.names(job)  # Both, as a sidecar has its id built into the cluster.
    return status.ray_cluster_name or await _cluster_name(job, read), status.job_id


async def _cluster_name(job: RayJob, read: Reader) -> str | None:
    meta, finished = job.metadata, job.status.job_deployment_status in FINISHED
    clusters = read.owned(sources.RAY_CLUSTERS, meta.uid)
    if not clusters and not finished:
        origin = Selector.of(labels.origin(job.kind, names.clip63(meta.name)))
        clusters = await read.fetch_all(sources.RAY_CLUSTERS, origin)
    owned = [each.metadata for each in clusters if each.metadata.controller_uid == meta.uid]
    if owned:  # Any other is a stray, and is on its way out.
        return min(owned, key=lambda each: (each.terminating, each.name)).name
    return job.spec.cluster_selector.get(labels.CLUSTER) if finished else attempt.names(job)[0]
