"""A Ray Pod's name prefix, labels, annotations and owner."""

from raycontroller.api import labels, names
from raycontroller.api.cluster import WorkerGroupSpec
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.cluster.pod.draft import Draft
from raycontroller.runtime.children import owner_reference

OVERWRITE_COMMAND = "ray.io/overwrite-container-cmd"
_PREFIX_LENGTH = 50  # With `-worker-` and five random characters, a name still fits a label.


def usual_labels(cluster_name: str, node_type: str) -> dict[str, str]:
    """Those that Services select by, and that a template may yet overrule."""
    return {labels.IDENTIFIER: names.clip63(f"{cluster_name}-{node_type}"), **labels.STANDARD}


def add(draft: Draft) -> None:
    cluster, group = draft.cluster.metadata, draft.group
    given = group.template.get("metadata", {})
    if isinstance(group, WorkerGroupSpec):
        node_type, group_name = labels.WORKER, group.group_name
        prefix = f"{cluster.name}-{group_name}"
    else:
        node_type, group_name, prefix = labels.HEAD, labels.HEAD_GROUP, cluster.name
    pod_labels = {
        **draft.settings.default_pod_labels,
        "ray.io/is-ray-node": "yes",
        **usual_labels(cluster.name, node_type),
        **given.get("labels", {}),
        **group.labels,
        labels.CLUSTER: cluster.name,
        labels.CLUSTER_UID: cluster.uid,
        labels.NODE_TYPE: node_type,
        labels.GROUP: group_name,
    }
    if draft.creator_kind == "RayService":
        # A worker's readiness says whether it serves. The head's label is set once it does.
        pod_labels[labels.SERVE] = "false" if draft.is_head else "true"
    annotations = {**draft.settings.default_pod_annotations, **given.get("annotations", {})}
    if cluster.annotations.get(OVERWRITE_COMMAND, "").lower() == "true":
        annotations[OVERWRITE_COMMAND] = "true"
    draft.pod["metadata"] = {
        "generateName": f"{prefix[:_PREFIX_LENGTH].lower()}-{node_type}-",
        "namespace": cluster.namespace,
        "labels": pod_labels,
        "annotations": annotations,
        "ownerReferences": [owner_reference(RAY_CLUSTER, cluster)],
    }
    if finalizers := given.get("finalizers"):
        draft.pod["metadata"]["finalizers"] = finalizers
