"""What an attempt needs before it can run, and what is keeping it from running."""

from collections import Counter
from datetime import datetime, timedelta

from raycontroller.api import annotations, conditions, labels, names, stable_service
from raycontroller.api.cluster import RayCluster
from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.api.validation import summary, validate_cluster
from raycontroller.job import build, cleanup, submitter
from raycontroller.job.observed import Seen
from raycontroller.job.status import Move, Reason, tell
from raycontroller.kube.resources import JOB
from raycontroller.runtime.children import APPLIED
from raycontroller.runtime.plan import Create, Event, Step

SLOW_HEAD = timedelta(seconds=5)
"""The submitter normally follows the head's address, since DNS caches a name's absence for longer
than Ray takes to start. A head that is this slow is pulling its image, as the submitter should."""

_REPLACING = "Waiting for the last submitter to go"
# Only one Service can have these, and the cluster's own does.
_FIXED_ADDRESSES = ("externalIPs", "loadBalancerIP")


def prepare(job: RayJob, seen: Seen, now: datetime, settings: Settings) -> Move:
    strays = Move(stages=[cleanup.strays(job, seen)])
    if seen.cluster is None and seen.selected:
        message = f"RayCluster {job.status.ray_cluster_name} does not exist"
        return strays + Move(events=[Event("RayClusterNotFound", message, True, "Validate")])
    if seen.cluster is None:
        if seen.problems or seen.gang.hold or not job.spec.ray_cluster_spec:
            return strays
        why = f"Created RayCluster {job.status.ray_cluster_name}"
        step = Create(RAY_CLUSTER, build.cluster(job, settings), why=why, event="CreatedRayCluster")
        return strays + Move(stages=[[step]])
    move = strays + service(job, seen)
    if not _usable(seen):
        return move
    if seen.mode == SubmissionMode.K8S_JOB and not seen.problems:
        move += _submitter(job, seen, now, settings)
    if not blocker(job, seen):
        move += Move(status={"dashboard_url": submitter.dashboard_url(seen.cluster, settings)})
    return move


def service(job: RayJob, seen: Seen) -> Move:
    meta, original = job.metadata, seen.cluster_service
    if original is None or original.metadata.name == names.default_head_service(meta.name):
        return Move()
    # They may be what keeps a load balancer private.
    marks = {key: value for key, value in original.metadata.annotations.items() if key != APPLIED}
    steps = stable_service.head(RAY_JOB, meta, original, seen.service, marks, _FIXED_ADDRESSES)
    return Move(stages=[[cleanup.independent(step) for step in steps]])


def create_submitter(job: RayJob, cluster: RayCluster, settings: Settings) -> Step:
    return Create(
        JOB,
        submitter.batch_job(job, cluster, settings),
        why=f"Created Kubernetes Job {job.metadata.name}",
        event="CreatedRayJobSubmitter",
        failure="FailedToCreateRayJobSubmitter",
    )


def blocker(job: RayJob, seen: Seen) -> str | None:
    """Why the attempt cannot leave `Initializing` in this pass."""
    if refused := [each for each in seen.failures if not each.step.independent]:
        return f"{refused[0].reason}: {refused[0].message}"
    needs_submitter = seen.mode == SubmissionMode.K8S_JOB and seen.submitter is None
    if seen.problems and (seen.cluster is None or needs_submitter):
        return summary(seen.problems)
    if seen.cluster is None and seen.gang.hold:
        return seen.gang.hold.message
    if cause := _cluster_blocker(job, seen):
        return cause
    if seen.submitter and seen.submitter.metadata.terminating:
        return _REPLACING
    # Only a submitter that is seen proves that a missing one, later, was deleted.
    return "Creating the submitter" if needs_submitter else None


def dead_end(seen: Seen) -> tuple[Reason, str] | None:
    """Why waiting is pointless."""
    if seen.mode == SubmissionMode.SIDECAR and seen.cluster and seen.head is None:
        found = seen.cluster.status.conditions
        if seen.cluster.status.state == "ready" and conditions.is_true(
            found, "RayClusterProvisioned"
        ):
            return Reason.APP_FAILED, "The head Pod was lost, and SidecarMode does not replace it"
    return None


def _usable(seen: Seen) -> bool:
    """Whether the cluster's spec can be built on. Ours passed as part of the job's."""
    cluster = seen.cluster
    assert cluster
    edited = seen.selected or cluster.metadata.generation > 1
    return seen.endpoint is not None or not (edited and validate_cluster(cluster))


def _submitter(job: RayJob, seen: Seen, now: datetime, settings: Settings) -> Move:
    assert seen.cluster
    if existing := seen.submitter:
        if _has_done_nothing(job, seen):
            wanted = submitter.batch_job(job, seen.cluster, settings)["metadata"]["annotations"]
            edited = existing.metadata.annotations[submitter.DIGEST] != wanted[submitter.DIGEST]
            # Evictions during a long wait for workers must not cost the attempt.
            worn_out = existing.true_condition("Failed") and not _cluster_blocker(job, seen)
            if edited or worn_out:
                return Move(stages=[cleanup.delete_submitter(seen)]) + tell(_REPLACING)
        return Move()
    created = seen.head and seen.head.metadata.creation_timestamp
    due = created + SLOW_HEAD if created else None
    early = seen.endpoint is not None or (due is not None and due <= now)
    if _cluster_blocker(job, seen) and not (early and submitter.may_start_early(job, settings)):
        return Move(wake_at=[due])
    return Move(stages=[[create_submitter(job, seen.cluster, settings)]])


def _has_done_nothing(job: RayJob, seen: Seen) -> bool:
    """Whether the submitter has yet to get its permit, and so is safe to replace."""
    existing = seen.submitter
    return existing is not None and seen.binding is None and submitter.obeys_permit(job, existing)


def _cluster_blocker(job: RayJob, seen: Seen) -> str | None:
    cluster, name = seen.cluster, job.status.ray_cluster_name
    if cluster is None:
        return f"RayCluster {name} does not exist" if seen.selected else "Creating the RayCluster"
    if cluster.metadata.deletion_timestamp:
        return f"RayCluster {name} is being deleted"
    has_submitter = seen.mode == SubmissionMode.SIDECAR or seen.submitter is not None
    if (
        seen.endpoint
        and has_submitter
        and seen.submitter_ended
        and not _has_done_nothing(job, seen)
    ):
        return None  # It has failed, or it is KubeRay's and did not wait. Ray will tell which.
    ready = conditions.find(cluster.status.conditions, "Ready")
    head = seen.head
    if head and head.ready and seen.endpoint and not head.metadata.terminating:
        # A shared cluster may be scaling at any time.
        whole = seen.selected or ready is None or ready.status == "True"
        if cluster.status.state == "ready" and whole:
            return None
        start_when = annotations.START_WHEN.read(job.metadata.annotations)
        if start_when == "min-replicas" and _has_minimum(cluster, seen):
            return None
    cause = f": {ready.message}" if ready and ready.status != "True" and ready.message else ""
    return f"Waiting for RayCluster {name}{cause}"


def _has_minimum(cluster: RayCluster, seen: Seen) -> bool:
    ready = Counter(
        pod.metadata.labels.get(labels.GROUP)
        for pod in seen.pods
        if pod.ready and not pod.metadata.terminating
    )
    return all(
        group.suspend or ready[group.group_name] >= group.min_replicas * group.num_of_hosts
        for group in cluster.spec.worker_group_specs
    )
