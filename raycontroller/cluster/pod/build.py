"""The order in which a template becomes a Ray Pod. Each step lives in a module of its own."""

from raycontroller import scheduling
from raycontroller.api import auth, hooks, labels
from raycontroller.api.cluster import RayCluster, WorkerGroupSpec
from raycontroller.api.meta import Json
from raycontroller.api.settings import Settings
from raycontroller.cluster.pod import (
    autoscaler,
    collector,
    command,
    environment,
    fault_tolerance,
    flags,
    metadata,
    probes,
    resources,
    tls,
)
from raycontroller.cluster.pod.draft import Draft, extend
from raycontroller.scheduling.gang import Gang

_METRICS_PORT = {"name": "metrics", "containerPort": int(flags.METRICS_PORT)}


def head(cluster: RayCluster, settings: Settings, *, token: bool) -> Json:
    """`token` is False for a cluster that runs without a generated one. May raise `HookError`."""
    return _build(Draft.of(cluster, cluster.spec.head_group_spec, settings), token)


def worker(cluster: RayCluster, group: WorkerGroupSpec, settings: Settings, *, token: bool) -> Json:
    """`token` is as for `head`."""
    return _build(Draft.of(cluster, group, settings), token)


def _build(draft: Draft, token: bool) -> Json:
    metadata.add(draft)
    added = command.add_init_container(draft)  # First: it copies only what the user wrote.
    fault_tolerance.add(draft)
    added += autoscaler.add(draft)
    tls.add(draft, added)
    added += collector.add(draft)
    start = flags.ray_start(draft)
    environment.add(draft, start)
    credentials = auth.for_node(draft.cluster, draft.settings, token=token)
    for container in (draft.ray, *added):
        credentials.give(draft.spec, container)
    resources.add_shared_memory(draft)
    if all(port.get("name") != "metrics" for port in draft.ray.get("ports", ())):
        extend(draft.ray, "ports", _METRICS_PORT)
    probes.add(draft)
    command.add(draft, start)
    settings = draft.settings
    configured = (
        settings.head_sidecar_containers if draft.is_head else settings.worker_sidecar_containers
    )
    extend(draft.spec, "containers", *configured)
    group = draft.pod["metadata"]["labels"][labels.GROUP]
    marks = scheduling.chosen(settings).marks(Gang.of(draft.cluster), group)
    return hooks.apply(settings.pod_hooks, marks.on(draft.pod), draft.cluster)
