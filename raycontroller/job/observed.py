"""What a pass knows about a RayJob.

An absence that would fail an attempt or start the next one has been confirmed with the API server.
A finished job reads no more than its clean-up needs, and nothing once that is done.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta

from raycontroller.api import labels, names, sources
from raycontroller.api.cluster import RayCluster
from raycontroller.api.job import JobDeploymentStatus as State
from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.api.validation import Problem, validate_cluster, validate_job
from raycontroller.api.views import ContainerState, Job, Pod
from raycontroller.association import AssociationOptions
from raycontroller.dashboard.endpoint import Endpoint, dashboard_of
from raycontroller.dashboard.jobs import GetJob, GetSession, HasPermit, JobInfo
from raycontroller.job import attempt, submitter
from raycontroller.job.status import FINISHED, has_verdict
from raycontroller.kube.objects import Document, Meta
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.reconciler import Answer, Observed, Reader
from raycontroller.scheduling.groups import Outcome

SLOW_SUBMITTER = timedelta(seconds=10)
"""If Ray has no job by then, the submitter's Pods are worth a request to learn why."""

_TEARING_DOWN = (State.SUSPENDING, State.RETRYING)


@dataclass(frozen=True, kw_only=True)
class Seen(Observed):
    erased: Mapping[str, str] = field(default_factory=dict)
    """Names that the status has lost. If there are any, nothing else has been observed."""
    problems: tuple[Problem, ...] = ()
    mode: str = ""
    """This attempt's, which an edit does not change once the cluster exists."""
    binding: attempt.Binding | None = None
    cluster: RayCluster | None = None
    """This attempt's, whether owned or selected."""
    selected: bool = False
    owned_clusters: tuple[Meta, ...] = ()
    pods: tuple[Pod, ...] = ()
    """The cluster's; while tearing down, all that still bear its name."""
    head: Pod | None = None
    endpoint: Endpoint | None = None
    submitter: Job | None = None
    submitter_pods: tuple[Pod, ...] = ()
    """Read only when they can explain something."""
    cluster_service: Document | None = None
    service: Document | None = None
    job: Answer[JobInfo | None] | None = None
    session: Answer[str] | None = None
    permit: Answer[bool] | None = None
    gang: Outcome = field(default_factory=Outcome)
    """What the objects of a gang scheduler need."""

    def spoils(self, *fields: str) -> bool:
        """Whether one of these fields of the spec is invalid, and so must not be acted on."""
        return any(problem.path[1:2] == (name,) for problem in self.problems for name in fields)

    @property
    def submitter_ended(self) -> bool:
        """Also true where there is none."""
        if self.mode == SubmissionMode.SIDECAR:
            sidecar = self.head and self.head.container(submitter.CONTAINER)
            return self.head is None or bool(sidecar and sidecar.state.terminated)
        job = self.submitter
        return not job or bool(job.true_condition("Complete") or job.true_condition("Failed"))

    @property
    def submitter_states(self) -> list[ContainerState]:
        sidecar = self.head and self.head.container(submitter.CONTAINER)
        found = [sidecar] if sidecar else []
        for pod in sorted(self.submitter_pods, key=lambda pod: pod.metadata.name):
            found += [*pod.status.init_container_statuses, *pod.status.container_statuses]
        return [container.state for container in found]

    @property
    def submitter_trouble(self) -> str | None:
        for state in self.submitter_states:
            if (ended := state.terminated) and ended.exit_code:
                return ended.message or f"It exited with code {ended.exit_code}"
            if state.waiting and state.waiting.message:
                return f"{state.waiting.reason}: {state.waiting.message}"
        for pod in self.submitter_pods:
            if (scheduled := pod.condition("PodScheduled")) and scheduled.status == "False":
                return f"{scheduled.reason}: {scheduled.message}"
        return None

    def job_query(self, job: RayJob) -> GetJob:
        assert self.endpoint
        return GetJob(self.endpoint, job.status.job_id or "", self.submitter_ended)


async def observe(job: RayJob, read: Reader) -> Seen:
    seen = await _children(job, read)
    state = job.status.job_deployment_status
    finished = state in FINISHED
    if finished and (seen.cluster is None or _settled(job, seen)):
        return seen
    seen = await _pods(job, seen, read)
    if seen.endpoint:
        seen = replace(
            seen,
            job=read.answer(seen.job_query(job)),
            session=read.answer(GetSession(seen.endpoint)),
            permit=read.answer(HasPermit(seen.endpoint, attempt.key(job))),
        )
    if finished:
        return seen
    if seen.submitter and _needs_explaining(seen):
        selector = Selector.of({"batch.kubernetes.io/controller-uid": seen.submitter.metadata.uid})
        seen = replace(seen, submitter_pods=tuple(await read.fetch_all(sources.PODS, selector)))
    if seen.cluster and not seen.selected:
        name = names.head_service(seen.cluster.metadata.name, seen.cluster.spec)
        seen = replace(
            seen,
            cluster_service=read.get(sources.HEAD_SERVICES, name),
            service=read.get(sources.HEAD_SERVICES, names.default_head_service(job.metadata.name)),
        )
    return seen


async def _children(job: RayJob, read: Reader) -> Seen:
    meta, name = job.metadata, job.status.ray_cluster_name
    state = job.status.job_deployment_status
    decisive = state == State.RUNNING or state in _TEARING_DOWN

    document = read.get(sources.RAY_CLUSTERS, name) if name else None
    if document is None and name and (decisive or state == State.WAITING):
        document = await read.fetch(sources.RAY_CLUSTERS, name)
    owned = {
        each.metadata.name: each.metadata for each in read.owned(sources.RAY_CLUSTERS, meta.uid)
    }
    ours = document is not None and document.metadata.controller_uid == meta.uid
    if document and ours:
        owned[document.metadata.name] = document.metadata
    # An edit of the selector moves nothing, so the name alone says whose cluster it is.
    generated = (name or "")[:-5] == f"{meta.name}-"
    selected = not ours and (not generated or name == job.spec.cluster_selector.get(labels.CLUSTER))
    cluster = sources.parse(RayCluster, document) if document and (ours or selected) else None
    mode = job.spec.submission_mode
    if cluster and ours:
        mode = cluster.metadata.labels.get(labels.SUBMISSION_MODE, mode)

    batch = read.get(sources.JOBS, meta.name)
    if batch is None and decisive and mode == SubmissionMode.K8S_JOB:
        batch = await read.fetch(sources.JOBS, meta.name)
    return Seen(
        problems=tuple(validate_job(job)),
        mode=mode,
        binding=attempt.binding_of(job),
        cluster=cluster,
        selected=bool(name) and selected,
        owned_clusters=tuple(owned.values()),
        submitter=batch if batch and batch.metadata.controller_uid == meta.uid else None,
    )


def _settled(job: RayJob, seen: Seen) -> bool:
    """Whether Ray and the Pods have no more bearing on a finished job."""
    stopped = has_verdict(job.status) or seen.binding is None
    return stopped and seen.mode != SubmissionMode.SIDECAR and seen.submitter_ended


async def _pods(job: RayJob, seen: Seen, read: Reader) -> Seen:
    state, name = job.status.job_deployment_status, job.status.ray_cluster_name
    if seen.cluster is None:
        if not name or seen.selected or state not in _TEARING_DOWN:
            return seen
        selector = Selector.of({labels.CLUSTER: name})
        pods = read.select(sources.PODS, selector)
        # Without a node type a Pod is somebody else's, and its end would not wake us.
        live = pods or await read.fetch_all(sources.PODS, selector)
        return replace(seen, pods=tuple(p for p in live if labels.NODE_TYPE in p.metadata.labels))

    pods = AssociationOptions.all(seen.cluster.metadata).cached(read)
    association = AssociationOptions.head(seen.cluster.metadata)
    head = _choose(association.among(pods), seen.binding)
    if _head_in_doubt(job, seen, head):
        head = _choose(await association.live(read), seen.binding)
    return replace(seen, pods=tuple(pods), head=head, endpoint=_endpoint(seen.cluster, head))


def _choose(heads: list[Pod], binding: attempt.Binding | None) -> Pod | None:
    def rank(pod: Pod) -> tuple[bool, bool, str]:
        bound = binding is not None and binding.pod_uid == pod.metadata.uid
        return not bound, pod.metadata.terminating, pod.metadata.name

    return min(heads, key=rank, default=None)


def _head_in_doubt(job: RayJob, seen: Seen, head: Pod | None) -> bool:
    if job.status.job_deployment_status != State.RUNNING:
        provisioned = seen.cluster is not None and seen.cluster.status.state == "ready"
        return head is None and provisioned and job.status.end_time is None
    binding = seen.binding
    if head is None or binding is None or binding.pod_uid != head.metadata.uid:
        return True
    # Where Ray does not name its session, only the Pod can vouch for a second call.
    return binding.session == "" and not job.status.job_status


def _endpoint(cluster: RayCluster, head: Pod | None) -> Endpoint | None:
    try:
        return dashboard_of(cluster, head) if head else None
    except LookupError, TypeError:
        if validate_cluster(cluster):  # Somebody has broken the head's template.
            return None
        raise


def _needs_explaining(seen: Seen) -> bool:
    answer, binding = seen.job, seen.binding
    if seen.submitter_ended:
        return seen.endpoint is None or (answer is not None and answer.value is None)
    unknown = answer is not None and answer.value is None and answer.error is None
    return bool(unknown and answer and binding and answer.asked_at - binding.since > SLOW_SUBMITTER)
