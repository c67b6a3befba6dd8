"""A cluster that is being deleted. The garbage collector removes its objects; finalizers are ours.

Redis' keys are removed by a Job, once no head can write them again. Whatever goes wrong with
that, the deletion goes on after a time limit. An operator that was away still makes one try.
"""

from dataclasses import replace
from datetime import datetime

from raycontroller.api import conditions, names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.sources import JOBS, RAY_CLUSTER
from raycontroller.association import AssociationOptions
from raycontroller.cluster import census, marks, pod, refusals, removal, status
from raycontroller.cluster.concern import Blocker, Part, Subject
from raycontroller.cluster.concerns import redis
from raycontroller.cluster.observed import Seen
from raycontroller.kube.resources import JOB
from raycontroller.runtime import children
from raycontroller.runtime.plan import Create, Plan
from raycontroller.runtime.reconciler import Reader

IDLE_FINALIZER = "ray.io/idle-termination-cleanup-finalizer"
"""Ray's autoscaler adds it just before it deletes an idle cluster, so that the cause is known."""
TIMEOUT = "ray.io/gcs-ft-deletion-timeout"
DEFAULT_TIMEOUT_SECONDS = 300
TRY_SECONDS = 60
"""What the head's end and the Job each get beyond the timeout, unless that is shorter."""
_TIMEOUT_DIGITS = 9
"""Thirty years. More is a slip, and would overflow a timer."""
_NAMESPACE_IS_GOING = "because it is being terminated"
"""In the refusal of the Job, which the last pass put in the status."""
_JOB_IS_BUILT_FROM = ("headGroupSpec", "gcsFaultToleranceOptions")


async def observe(cluster: RayCluster, seen: Seen, read: Reader) -> Seen:
    meta = cluster.metadata
    if redis.FINALIZER not in meta.finalizers:
        return seen
    job = read.get(JOBS, names.redis_cleanup_job(meta.name))
    if job and job.metadata.controller_uid == meta.uid:
        return replace(seen, cleanup_job=job)
    if not seen.pods.head.all and (heads := await AssociationOptions.head(meta).live(read)):
        return replace(seen, pods=census.take([*heads, *seen.pods.workers()], meta))
    return seen


def plan(subject: Subject, seen: Seen, now: datetime) -> Plan:
    cluster = subject.cluster
    finalizers = cluster.metadata.finalizers
    if IDLE_FINALIZER in finalizers:
        why = "The autoscaler deleted the cluster: it had no driver for timeoutSeconds"
        return _release(cluster, IDLE_FINALIZER, "DeletedIdleCluster", why)
    if redis.FINALIZER not in finalizers:
        return _waiting(subject, seen, Part(), "The cluster is being deleted", now)
    if not redis.needs_cleanup(subject) or "orphan" in finalizers:
        return _release(cluster, redis.FINALIZER)

    job = seen.cleanup_job
    if job and job.true_condition("Complete"):
        return _release(cluster, redis.FINALIZER)
    if job and (job.true_condition("Failed") or job.true_condition("FailureTarget")):
        return _give_up(cluster, "RedisCleanupFailed", f"Job {job.metadata.name} failed")
    ready = conditions.find(cluster.status.conditions, marks.READY)
    if ready and _NAMESPACE_IS_GOING in ready.message:
        return _give_up(cluster, "RedisCleanupFailed", "no Job can run in a deleted namespace")
    for problem in seen.problems:
        if any(field in problem.path for field in _JOB_IS_BUILT_FROM):
            return _give_up(cluster, "RedisCleanupFailed", f"{problem.field} is invalid")
    limit = _timeout_seconds(cluster)
    left = limit - (now - (cluster.metadata.deletion_timestamp or now)).total_seconds()
    if left <= 0 and (left := _rest_of_try(cluster, seen, min(limit, TRY_SECONDS), now)) <= 0:
        return _give_up(cluster, "ForceDeletedStuckCluster", f"it took more than {limit} s")

    part = Part(upkeep=removal.delete_all(subject, "it is being deleted"), deadlines=[left])
    if seen.pods.head.all:
        return _waiting(subject, seen, part, "Redis' clean-up waits for the head Pod to go", now)
    # Until then the garbage collector would delete the Job as soon as it was created.
    if not job and "foregroundDeletion" not in finalizers:
        body = pod.redis_cleanup_job(cluster, subject.settings)
        part.upkeep.append(
            Create(
                JOB,
                body,
                why=f"Created Job {body['metadata']['name']} to remove its keys from Redis",
                event="CreatedRedisCleanupJob",
                failure="FailedToCreateRedisCleanupJob",
            )
        )
    return _waiting(subject, seen, part, "The cluster's keys are being removed from Redis", now)


def _rest_of_try(cluster: RayCluster, seen: Seen, allowed: int, now: datetime) -> float:
    """Seconds that the present step of the clean-up may yet take. One not yet tried has all."""
    if refusals.is_on_record(cluster) or "foregroundDeletion" in cluster.metadata.finalizers:
        return 0
    if heads := seen.pods.head.all:
        # That is when its grace period ends, which may be far ahead.
        since = heads[0].metadata.deletion_timestamp
    else:
        since = seen.cleanup_job.metadata.creation_timestamp if seen.cleanup_job else None
    age = (now - (since or now)).total_seconds()
    return allowed - age if age > -allowed else 0


def _waiting(subject: Subject, seen: Seen, part: Part, message: str, now: datetime) -> Plan:
    told = [Blocker("Deleting", message), *refusals.of_failures(subject, seen.failures, [part], ())]
    return Plan(
        stages=[part.upkeep] if part.upkeep else [],
        status=status.report(subject.cluster, seen, told, now)[0],
        wake_after_seconds=min(part.deadlines, default=None),
    )


def _give_up(cluster: RayCluster, event: str, because: str) -> Plan:
    why = f"The cluster's keys may be left in Redis, since the clean-up did not finish: {because}"
    return _release(cluster, redis.FINALIZER, event, why, warning=True)


def _release(
    cluster: RayCluster, finalizer: str, event: str = "", why: str = "", *, warning: bool = False
) -> Plan:
    steps = children.finalizer(RAY_CLUSTER, cluster.metadata, finalizer, wanted=False)
    return Plan([[replace(s, event=event, why=why or s.why, warning=warning) for s in steps]])


def _timeout_seconds(cluster: RayCluster) -> int:
    text = cluster.metadata.annotations.get(TIMEOUT, "")
    given = int(text) if text.isdecimal() and len(text) <= _TIMEOUT_DIGITS else 0
    return given or DEFAULT_TIMEOUT_SECONDS
