"""The report: plain data, built from synced caches. Its fields are the JSON output's."""

import shlex
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec

from raycontroller.api import auth, labels, names, sources
from raycontroller.api.cluster import RayCluster
from raycontroller.api.validation import validate_cluster
from raycontroller.api.views import Pod
from raycontroller.association import AssociationOptions
from raycontroller.cli.status import advice, standing
from raycontroller.cli.status.question import KINDS, Question
from raycontroller.cli.status.standing import Health
from raycontroller.cluster import accelerators, blockers, census
from raycontroller.dashboard.endpoint import SecretKey, dashboard_port, token_of
from raycontroller.kube.errors import NotFound
from raycontroller.kube.objects import Document, Json
from raycontroller.runtime.caches import Caches, why_unavailable
from raycontroller.runtime.source import Source
from raycontroller.runtime.store import OWNER, Topic


class Blocker(msgspec.Struct):
    reason: str
    message: str
    advice: str | None = None


class Dashboard(msgspec.Struct):
    forward: str
    url: str
    token: str | None
    """The command that prints it; never the token itself."""


class Node(msgspec.Struct, omit_defaults=True):
    kind: str
    name: str
    state: str
    health: Health
    namespace: str | None = None
    created: datetime | None = None
    role: str | None = None
    accelerators: dict[str, int] = {}
    blocker: Blocker | None = None
    dashboard: Dashboard | None = None
    children: list[Node] = []

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()


class Report(msgspec.Struct):
    items: list[Node]
    errors: list[str]
    """What could not be read. The rest is reported all the same."""


def collect(caches: Caches, question: Question, kubectl: str) -> Report:
    """`kubectl` is how the user would call it, flags included."""
    builder = _Builder(caches, kubectl, detailed=bool(question.name))
    items = [
        builder.node(kind, document)
        for kind in ([question.kind] if question.kind else KINDS)
        for informer in caches.of(kind)
        for document in sorted(informer.store, key=lambda each: each.metadata.key)
        if question.name in ("", document.metadata.name)
    ]
    errors = [
        why_unavailable(informer)
        for informer in caches
        if not informer.synced
        and not (informer.source is sources.RAY_CRON_JOBS and isinstance(informer.error, NotFound))
    ]
    errors += dict.fromkeys(f"out of date: {i.error}" for i in caches if i.synced and i.error)
    return Report(items, errors)


class _Builder:
    def __init__(self, caches: Caches, kubectl: str, *, detailed: bool) -> None:
        self._caches = caches
        self._kubectl = kubectl
        self._detailed = detailed

    def node(self, source: Source[Document], document: Document) -> Node:
        kind, meta = source.resource.kind, document.metadata
        state, health, reason, message = standing.of(kind, document)
        node = Node(kind, meta.name, state, health, meta.namespace, meta.creation_timestamp)
        if reason or message:
            node.blocker = Blocker(reason, message, advice.for_reason(reason, *meta.key))
        if source is sources.RAY_CLUSTERS:
            self._add_pods(node, document)
            return node
        children = list(self._children(source, document))
        node.accelerators = sum((Counter(child.accelerators) for child in children), Counter())
        # What holds up a job or a service is usually what holds up its cluster.
        stuck = next((c for c in children if c.kind == "RayCluster" and c.health == "bad"), None)
        if stuck and health == "waiting":
            node.health, node.blocker = "bad", stuck.blocker
        node.children = children if self._detailed else []
        return node

    def _children(self, source: Source[Document], owner: Document) -> Iterator[Node]:
        meta, status = owner.metadata, owner.part("status") or {}
        kind = sources.RAY_JOBS if source is sources.RAY_CRON_JOBS else sources.RAY_CLUSTERS
        store = self._caches.at(kind, meta.namespace).store
        found = store.find(Topic(meta.namespace, OWNER, meta.uid))
        borrowed = store.get(meta.key._replace(name=status.get("rayClusterName", "")))
        if borrowed and borrowed not in found:
            node = self.node(kind, borrowed)
            node.role, node.accelerators = "shared", {}
            yield node
        for document in sorted(found, key=_age, reverse=True):
            node = self.node(kind, document)
            if source is sources.RAY_SERVICES:
                node.role = _role(node.name, status)
            yield node

    def _add_pods(self, node: Node, document: Document) -> None:
        meta, spec = document.metadata, document.part("spec") or {}
        store = self._caches.at(sources.PODS, meta.namespace).store
        labelled = store.find(Topic(meta.namespace, labels.CLUSTER, meta.name))
        pods = AssociationOptions.all(meta).among(labelled)
        node.accelerators = accelerators.held(spec, pods)
        if not self._detailed:
            return
        cluster, counted = sources.parse(RayCluster, document), census.take(pods, meta)
        resting = node.state == "Suspended"
        wanted = {
            group.group_name: 0 if resting else group.desired_pods
            for group in cluster.spec.worker_group_specs
        }
        node.children = [_group("head", counted.head, int(not resting), spec)]
        for name in dict.fromkeys([*wanted, *counted.groups]):
            node.children.append(_group(name, counted.group(name), wanted.get(name, 0), spec))
        if counted.head.ready and not validate_cluster(cluster):
            node.dashboard = self._dashboard(cluster, counted.head.alive[0])

    def _dashboard(self, cluster: RayCluster, head: Pod) -> Dashboard:
        meta, port, token = cluster.metadata, dashboard_port(cluster.spec), token_of(cluster)
        kubectl = f"{self._kubectl} -n {meta.namespace}"
        service = names.head_service(meta.name, cluster.spec)
        options = cluster.spec.auth_options
        if options and options.enable_k8s_token_auth:
            command = f"{kubectl} create token SERVICE_ACCOUNT"
        elif options and options.mode == "disabled":
            command = None
        elif isinstance(token, SecretKey):
            template = shlex.quote(f'{{{{index .data "{token.key}" | base64decode}}}}')
            command = f"{kubectl} get secret {shlex.quote(token.name)} -o go-template={template}"
        else:
            command = f"{kubectl} exec {head.metadata.name} -- printenv {auth.TOKEN}"
        forward = f"{kubectl} port-forward service/{shlex.quote(service)} {port}"
        return Dashboard(forward, f"http://localhost:{port}", command)


def _group(name: str, members: census.Members, wanted: int, spec: Json) -> Node:
    pods = sorted(map(_pod, members.all), key=lambda pod: (_URGENCY[pod.health], pod.name))
    health: Health = "good" if members.ready >= wanted else "waiting"
    if pods and pods[0].health == "bad":
        health = "bad"
    state = f"{members.ready}/{wanted} ready"
    held = accelerators.held(spec, members.all)
    return Node(
        "Group", name, state, health if pods or wanted else "idle", accelerators=held, children=pods
    )


_URGENCY: dict[Health, int] = {"bad": 0, "waiting": 1, "good": 2, "idle": 3}


def _pod(pod: Pod) -> Node:
    meta = pod.metadata
    node = Node("Pod", meta.name, "Ready", "good", created=meta.creation_timestamp)
    if meta.terminating:
        node.state, node.health = "Terminating", "idle"
    elif not pod.ready:
        ended = census.has_ended(pod)
        cause = (
            blockers.cause_of_end(pod) if ended else blockers.cause_of_wait(pod, datetime.now(UTC))
        )
        node.state, node.health = cause.reason, "waiting"
        if cause.reason != blockers.STARTING:
            node.health, node.blocker = "bad", Blocker(*cause)
    return node


def _role(cluster: str, status: Json) -> str:
    for role in ("active", "pending"):
        if status.get(f"{role}ServiceStatus", {}).get("rayClusterName") == cluster:
            return role
    return "retiring"


def _age(document: Document) -> tuple[str, str]:
    return str(document.metadata.creation_timestamp), document.metadata.name
