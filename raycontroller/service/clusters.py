"""A service's RayClusters as objects: building one, comparing it with the spec, updating it.

The comparison is with what a cluster was built from, which it carries as a fingerprint, and not
with its live spec, which the autoscaler, Kueue and webhooks edit.
"""

from copy import deepcopy
from enum import IntEnum

from raycontroller.api import fingerprint, known, labels
from raycontroller.api.annotations import OPTIONS
from raycontroller.api.cluster import RayClusterSpec
from raycontroller.api.conditions import is_true
from raycontroller.api.memo import per_model
from raycontroller.api.meta import Json
from raycontroller.api.names import suffix
from raycontroller.api.service import RayService, UpgradeType
from raycontroller.api.sources import RAY_CLUSTER, RAY_SERVICE
from raycontroller.runtime.children import merge_patch, owner_reference
from raycontroller.runtime.plan import Create, Patch, Step
from raycontroller.service.observed import Cluster

BUILT_FROM = "raycontroller/built-from"
"""The fingerprint of what only a new cluster can change."""
UPDATED_FROM = "raycontroller/updated-from"
"""The digest of everything that was last copied to the cluster."""

_KUBERAY_HASH = "ray.io/hash-without-replicas-and-workers-to-delete"
_KUBERAY_GROUPS = "ray.io/num-worker-groups"
_SET_ONLY_AT_CREATION = ("suspend", "idleSuspend", "managedBy")


class Fit(IntEnum):
    """How well a cluster matches the spec."""

    NONE = 0
    WITH_MORE_GROUPS = 1
    EXACT = 2


def fresh_name(service: RayService) -> str:
    """Differs for each version of the service, of which only one status can be written."""
    meta = service.metadata
    return f"{meta.name}-" + suffix(f"{meta.uid}/{meta.resource_version}".encode())


def build(service: RayService, name: str, *, from_zero: bool = False) -> Json:
    """With `from_zero`, it starts with no more workers than it must, for the autoscaler to add."""
    spec = service.spec.ray_cluster_config.dump()
    if from_zero:
        for group in spec.get("workerGroupSpecs", ()):
            del group["replicas"]
    metadata = _metadata(service) | {
        "name": name,
        "namespace": service.metadata.namespace,
        "ownerReferences": [owner_reference(RAY_SERVICE, service.metadata)],
    }
    kind = {"apiVersion": RAY_CLUSTER.api_version, "kind": RAY_CLUSTER.kind}
    return kind | {"metadata": metadata, "spec": spec}


def create(service: RayService, name: str, *, from_zero: bool) -> Step:
    body = build(service, name, from_zero=from_zero)
    return Create(RAY_CLUSTER, body, why=f"Created RayCluster {name}", event="CreatedRayCluster")


def fit(service: RayService, cluster: Cluster, strategy: UpgradeType) -> Fit:
    wanted = service.spec.ray_cluster_config
    built_from = _built_from(service, cluster, strategy)
    if built_from == fingerprint.of_spec(wanted):
        return Fit.EXACT
    count = len(cluster.resource.spec.worker_group_specs)
    grown = count < len(wanted.worker_group_specs)
    if grown and built_from == fingerprint.of_first_groups(wanted, count):
        return Fit.WITH_MORE_GROUPS
    return Fit.NONE


def adopt(service: RayService, cluster: Cluster, strategy: UpgradeType) -> list[Step]:
    """Record what another operator's cluster was built from, before our status hides that."""
    if _recorded(cluster):
        return []
    marks = {BUILT_FROM: f"{fingerprint.SCHEME}/{_built_from(service, cluster, strategy)}"}
    if _was_judged_current(service, cluster, strategy):
        marks[UPDATED_FROM] = _copied(service)
    patch = {"metadata": {"annotations": marks}}
    why = f"Took over RayCluster {cluster.name}"
    return [Patch(RAY_CLUSTER, cluster.metadata, patch, guarded=False, why=why)]


def update(service: RayService, cluster: Cluster) -> list[Step]:
    """Copy an edit to a cluster that fits. What others decide about the cluster stays."""
    if cluster.metadata.annotations.get(UPDATED_FROM) == _copied(service):
        return []
    live, wanted = cluster.resource.spec.dump(), service.spec.ray_cluster_config.dump()
    _keep(live, wanted, *_SET_ONLY_AT_CREATION)
    _keep_template(live["headGroupSpec"], wanted["headGroupSpec"])
    groups = {group["groupName"]: group for group in live.get("workerGroupSpecs", ())}
    for group in wanted.get("workerGroupSpecs", ()):
        if existing := groups.get(group["groupName"]):
            _keep_template(existing, group)
            _keep(existing, group, "scaleStrategy")
            if wanted.get("enableInTreeAutoscaling"):
                _keep(existing, group, "replicas")
    metadata = _metadata(service)
    dropped = [key for key in OPTIONS if key in cluster.metadata.annotations]
    metadata["annotations"] = dict.fromkeys(dropped) | metadata["annotations"]
    patch = {"metadata": metadata, "spec": merge_patch(live, wanted, live)}
    why = f"Updated RayCluster {cluster.name} in place"
    return [Patch(RAY_CLUSTER, cluster.metadata, patch, why=why, event="UpdatedRayCluster")]


def _keep(live: Json, wanted: Json, *fields: str) -> None:
    for name in fields:
        wanted.pop(name, None)
        if name in live:
            wanted[name] = live[name]


def _keep_template(live: Json, wanted: Json) -> None:
    """The two differ only in what applies in place, and in what a webhook or a queue has added."""
    template = deepcopy(live["template"])
    _keep(wanted["template"]["spec"], template.setdefault("spec", {}), *fingerprint.QUEUEING_FIELDS)
    wanted["template"] = template


def _metadata(service: RayService) -> Json:
    meta, spec = service.metadata, service.spec.ray_cluster_config
    handed_on = {key: value for key, value in meta.annotations.items() if key != known.LAST_APPLIED}
    return {
        "labels": meta.labels | labels.origin(service.kind, meta.name),
        "annotations": handed_on
        | {
            BUILT_FROM: f"{fingerprint.SCHEME}/{fingerprint.of_spec(spec)}",
            UPDATED_FROM: _copied(service),
            # KubeRay restamps a cluster of another version, where it would replace one whose hash
            # merely differed.
            fingerprint.SCHEME_ANNOTATION: fingerprint.SCHEME,
            _KUBERAY_HASH: fingerprint.of_spec(spec),
            _KUBERAY_GROUPS: str(len(spec.worker_group_specs)),
        },
    }


def _copied(service: RayService) -> str:
    spec, annotations = service.spec.ray_cluster_config, service.metadata.annotations
    options = frozenset((key, value) for key, value in annotations.items() if key in OPTIONS)
    digests = _digests_by_options(spec)
    if options not in digests:
        digests[options] = fingerprint.digest([spec.dump(), dict(options)])
    return digests[options]


@per_model
def _digests_by_options(spec: RayClusterSpec) -> dict[frozenset[tuple[str, str]], str]:
    """Every pass needs one, and a spec outlives many statuses."""
    return {}


def _recorded(cluster: Cluster) -> str | None:
    scheme, _, value = cluster.metadata.annotations.get(BUILT_FROM, "").partition("/")
    return value if scheme == fingerprint.SCHEME else None


def _built_from(service: RayService, cluster: Cluster, strategy: UpgradeType) -> str:
    if recorded := _recorded(cluster):
        return recorded
    current = _was_judged_current(service, cluster, strategy)
    return fingerprint.of_spec(
        service.spec.ray_cluster_config if current else cluster.resource.spec
    )


def _was_judged_current(service: RayService, cluster: Cluster, strategy: UpgradeType) -> bool:
    """Whether the last operator saw this spec, and would have replaced a cluster that differed."""
    status = service.status
    newest = (
        status.pending_service_status.ray_cluster_name
        or status.active_service_status.ray_cluster_name
    )
    return (
        cluster.name == newest
        and status.observed_generation == service.metadata.generation
        and strategy != UpgradeType.NONE
        and not is_true(status.conditions, "RollbackInProgress")
    )
