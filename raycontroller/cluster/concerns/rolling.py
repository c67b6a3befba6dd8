"""Opt-in: replaces outdated workers a few replicas at a time, each drained through Ray first.

A replica is marked, then drained, then deleted; `workers` fills the gap as it would any other.
The mark is the only memory. A drain cannot be undone, so a marked replica is seen through even if
the edit or the opt-in is taken back. A worker that Ray could not be told to drain is never deleted.
"""

from dataclasses import dataclass
from datetime import datetime

from raycontroller.api import annotations, fingerprint
from raycontroller.api.cluster import WorkerGroupSpec
from raycontroller.api.job import JobStatus
from raycontroller.api.views import Pod
from raycontroller.cluster import blockers, marks, recreate, removal, replicas, suspension
from raycontroller.cluster.census import Members, age_order, has_ended
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject, Weight
from raycontroller.cluster.replicas import Replica
from raycontroller.cluster.workers import STEPS_PER_PLAN
from raycontroller.dashboard.drain import StartDrain
from raycontroller.dashboard.endpoint import Endpoint, dashboard_of
from raycontroller.dashboard.jobs import GetJob, JobInfo
from raycontroller.runtime.plan import Poll, Step
from raycontroller.runtime.reconciler import Answer, Reader

POLL_SECONDS = 1.0
"""A drained worker holds its accelerators, idle, until we hear that its drain is over."""
RETRY_SECONDS = 60
"""Between drain jobs for one replica, while they fail. Each stays in Ray's list of jobs."""

_BECAUSE = "its template has changed"


@dataclass(frozen=True, slots=True)
class Drain:
    group: str
    replica: Replica
    query: GetJob | None
    """None while the head is not there to ask."""
    answer: Answer[JobInfo | None] | None


def _mark(pod: Pod) -> tuple[int, int] | None:
    """When it was marked, in seconds since 1970, and its restart count then."""
    since, _, restarts = pod.metadata.annotations.get(marks.DRAIN, "").partition("/")
    return (int(since), int(restarts)) if since.isdecimal() and restarts.isdecimal() else None


def _marked_at(replica: Replica) -> int:
    return max((mark[0] for pod in replica.pods if (mark := _mark(pod))), default=0)


def _restarts(pod: Pod) -> int:
    return pod.ray_container.restart_count if pod.ray_container else 0


def _holds_no_work(pod: Pod) -> bool:
    """Whether Ray is not running in it, or is no longer the Ray that was told to drain."""
    ray, mark = pod.ray_container, _mark(pod)
    restarted = mark is not None and _restarts(pod) > mark[1]
    return restarted or has_ended(pod) or not (ray and ray.state.running)


def _dashboard(subject: Subject) -> Endpoint | None:
    head = subject.pods.the_head
    usable = head and head.ready and not head.metadata.terminating
    return dashboard_of(subject.cluster, head) if head and usable else None


async def _observe(subject: Subject, read: Reader) -> list[Drain]:
    drains = []
    for group in subject.cluster.spec.worker_group_specs:
        members = subject.pods.group(group.group_name)
        for replica in replicas.of(group, members) if members.draining else ():
            if replica.is_draining:
                name = replica.name or replica.pods[0].metadata.name
                job_id = f"raycontroller-drain-{name}-{_marked_at(replica)}"
                endpoint = _dashboard(subject)
                query = GetJob(endpoint, job_id) if endpoint else None
                answer = read.answer(query) if query else None
                drains.append(Drain(group.group_name, replica, query, answer))
    return drains


def _plan(subject: Subject, drains: list[Drain], now: datetime) -> Part:
    cluster, part = subject.cluster, Part()
    at_once = annotations.ROLLING_UPDATE.read(cluster.metadata.annotations)
    if not (at_once or drains) or suspension.is_wanted(cluster) or recreate.is_due(subject):
        return part
    for drain in drains:
        _continue(subject, drain, now, part)
    part.blockers = list(dict.fromkeys(part.blockers))
    for group in cluster.spec.worker_group_specs if at_once else ():
        members = subject.pods.group(group.group_name)
        if not group.suspend:
            part.upkeep += _adopt(group, members)
            part.upkeep += _begin(group, members, at_once, now, bool(_dashboard(subject)))
    return part


def _adopt(group: WorkerGroupSpec, members: Members) -> list[Step]:
    """Another operator's workers are taken as current, so that the next edit shows in them."""
    stamp = {marks.TEMPLATE_HASH: fingerprint.of_group(group)}
    why = f"Took the workers of group {group.group_name} to match its template"
    return [
        marks.annotate(pod, stamp, why)
        for pod in members.by_template.get("", [])[:STEPS_PER_PLAN]
        if group.num_of_hosts == 1 or marks.REPLICA_NAME in pod.metadata.labels
    ]


def _begin(
    group: WorkerGroupSpec, members: Members, at_once: int, now: datetime, can_drain: bool
) -> list[Step]:
    outdated = {pod.metadata.name for pod in members.outdated(fingerprint.of_group(group))}
    if not outdated:
        return []
    present = sorted(replicas.of(group, members), key=lambda replica: age_order(replica.pods[0]))
    staying = [replica for replica in present if not (replica.is_draining or replica.is_leaving)]
    working = sum(replica.is_ready for replica in staying)
    room = at_once - (max(replicas.wanted(group, members), len(present)) - working)
    # Those that are not ready cost no room, but are drained no faster than the others.
    room_for_unready = at_once - sum(r.is_draining and not r.is_ready for r in present)
    steps: list[Step] = []
    for replica in staying:
        if outdated.isdisjoint(pod.metadata.name for pod in replica.pods):
            continue
        if all(map(_holds_no_work, replica.pods)):
            steps += (removal.delete(pod, _BECAUSE) for pod in replica.pods)
        elif can_drain and replica.is_ready and room > 0:
            steps += _set_marks(replica.pods, int(now.timestamp()))
            room -= 1
        elif can_drain and not replica.is_ready and room_for_unready > 0:
            steps += _set_marks(replica.pods, int(now.timestamp()))
            room_for_unready -= 1
        if len(steps) >= STEPS_PER_PLAN:
            break
    return steps


def _continue(subject: Subject, drain: Drain, now: datetime, part: Part) -> None:
    pods, query, answer = drain.replica.pods, drain.query, drain.answer
    since = _marked_at(drain.replica)
    status = answer.value.status if answer and answer.value else None
    if status == JobStatus.SUCCEEDED or all(map(_holds_no_work, pods)):
        part.upkeep += (removal.delete(pod, f"{_BECAUSE}, and its drain is over") for pod in pods)
        return
    if query:
        part.polls.append(Poll(query, POLL_SECONDS))
    title = blockers.group_title(drain.group)
    told = Blocker("Draining", f"{title}: outdated workers are being drained", Weight.NOTICE)
    if unmarked := [pod for pod in pods if not _mark(pod)]:
        part.upkeep += _set_marks(unmarked, since or int(now.timestamp()))
    elif answer and answer.error:
        told = _cannot_drain(title, str(answer.error))
    elif status in (JobStatus.FAILED, JobStatus.STOPPED):
        told = _cannot_drain(title, "see the logs of the Ray jobs named raycontroller-drain-*")
        if (wait := since + RETRY_SECONDS - now.timestamp()) > 0:
            part.deadlines.append(wait)
        else:
            part.upkeep += _set_marks(pods, int(now.timestamp()))
    elif query and answer and status is None:
        timeout = annotations.DRAIN_TIMEOUT.read(subject.cluster.metadata.annotations)
        names = [pod.metadata.name for pod in pods]
        part.upkeep.append(
            StartDrain(
                query.endpoint,
                query.job_id,
                (*names, *(pod.status.pod_ip for pod in pods if pod.status.pod_ip)),
                timeout.total_seconds(),
                why=f"Told Ray to drain {', '.join(names)}: {_BECAUSE}",
                event="DrainingWorkerPod",
                failure="FailedToDrainWorkerPod",
            )
        )
    part.blockers.append(told)


def _cannot_drain(title: str, detail: str) -> Blocker:
    message = f"{title}: outdated workers stay, since Ray cannot drain them: {detail}"
    return Blocker("CannotDrain", message, Weight.NOTICE, event="FailedToDrainWorkerPod")


def _set_marks(pods: list[Pod], since: int) -> list[Step]:
    return [
        marks.annotate(
            pod,
            {marks.DRAIN: f"{since}/{_restarts(pod)}"},
            f"Marked worker Pod {pod.metadata.name} for draining",
        )
        for pod in pods
    ]


CONCERN = Concern((), _observe, _plan)
