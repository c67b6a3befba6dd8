"""The Services in front of a service's clusters, and the label that puts a head behind one."""

from raycontroller.api import labels, names, stable_service
from raycontroller.api.meta import Json
from raycontroller.api.pods import SERVE_PORT, ray_container
from raycontroller.api.service import RayService
from raycontroller.api.sources import RAY_CLUSTER, RAY_SERVICE
from raycontroller.kube.resources import POD, SERVICE
from raycontroller.runtime.children import converge, owner_reference
from raycontroller.runtime.plan import Patch, Step
from raycontroller.service.observed import Cluster, Seen


def serve_ports(cluster: Cluster, custom: Json | None) -> list[Json]:
    """The head's ports for Serve, each replaced by the user's of the same name."""
    container = ray_container(cluster.resource.spec.head_group_spec.template)
    declared = container.get("ports") or [{"name": "serve", "containerPort": SERVE_PORT}]
    found = [
        {"name": name, "port": port["containerPort"]}
        for port in declared
        if (name := port.get("name", "")) == "serve" or name.startswith("serve-")
    ]
    # Go clients write a `targetPort` of 0 for none, and the API server then fills it in.
    own = [
        {key: value for key, value in port.items() if value}
        for port in (custom or {}).get("spec", {}).get("ports", ())
    ]
    by_name = {port.get("name"): port for port in own}
    return [by_name.get(port["name"], port) for port in found] or own


def head(service: RayService, seen: Seen, cluster: Cluster) -> list[Step]:
    """The stable head Service, as a copy of that cluster's own."""
    if cluster.head_service is None:
        return []
    custom = cluster.resource.spec.head_group_spec.head_service or {}
    annotations = custom.get("metadata", {}).get("annotations", {})
    return stable_service.head(
        RAY_SERVICE, service.metadata, cluster.head_service, seen.head_service, annotations
    )


def serve(service: RayService, seen: Seen, cluster: Cluster) -> list[Step]:
    """The stable serve Service, leading to that cluster."""
    meta, custom = service.metadata, service.spec.serve_service or {}
    given = custom.get("metadata", {})
    name = given.get("name") or names.serve_service(meta.name)
    metadata = {
        "name": name,
        "labels": given.get("labels", {}) | _serve_labels(service.kind, meta.name),
        "annotations": given.get("annotations", {}),
        "ownerReferences": [owner_reference(RAY_SERVICE, meta)],
    }
    spec = _serve_spec(cluster, custom)
    existing = next((each for each in seen.serve_services if each.metadata.name == name), None)
    steps = stable_service.keep(metadata, spec, existing, meta.uid) if spec["ports"] else []
    if existing:  # One under an earlier name goes only once this one is there.
        for renamed in seen.serve_services:
            steps += [] if renamed is existing else converge(SERVICE, None, renamed, meta.uid)
    return steps


def backend(service: RayService, cluster: Cluster) -> list[Step]:
    """The cluster's own serve Service, for a route to lead to. It goes with the cluster."""
    metadata = {
        "name": names.serve_service(cluster.name),
        "labels": _serve_labels(service.kind, cluster.name),
        "ownerReferences": [owner_reference(RAY_CLUSTER, cluster.metadata)],
    }
    spec = _serve_spec(cluster, {})
    uid = cluster.metadata.uid
    return stable_service.keep(metadata, spec, cluster.serve_service, uid) if spec["ports"] else []


def label_head(service: RayService, cluster: Cluster) -> list[Step]:
    """Send requests to the head exactly while its proxy takes them."""
    pod, wanted = cluster.head, _head_should_serve(service, cluster)
    if pod is None or wanted is None:
        return []
    value = "true" if wanted else "false"
    if pod.metadata.labels.get(labels.SERVE) == value:
        return []
    return [
        Patch(
            POD,
            pod.metadata,
            {"metadata": {"labels": {labels.SERVE: value}}},
            guarded=False,
            why=f"Set {labels.SERVE}={value} on head Pod {pod.metadata.name}",
            event="UpdatedHeadPodServeLabel",
            failure="FailedToUpdateHeadPodServeLabel",
        )
    ]


def takes_requests(service: RayService, cluster: Cluster) -> bool:
    """Whether it has a ready Pod, not counting a head whose label is in question."""
    head_counts = _head_should_serve(service, cluster) is not False and not cluster.proxy_in_doubt
    return any(pod is not cluster.head or head_counts for pod in cluster.serving_pods)


def _head_should_serve(service: RayService, cluster: Cluster) -> bool | None:
    """None to leave it as it is."""
    if service.spec.exclude_head_pod_from_serve_svc or cluster.proxy_query is None:
        return False
    if cluster.proxy is None:
        return None
    if cluster.proxy_in_doubt:  # That must not cost the last endpoint.
        return False if any(pod is not cluster.head for pod in cluster.serving_pods) else None
    return bool(cluster.proxy.value)


def _serve_labels(kind: str, name: str) -> dict[str, str]:
    return labels.origin(kind, name) | {labels.SERVE: f"{name}-serve"}


def _serve_spec(cluster: Cluster, custom: Json) -> Json:
    given = custom.get("spec", {})
    default_type = cluster.resource.spec.head_group_spec.service_type
    return {key: value for key, value in given.items() if value != ""} | {
        "type": given.get("type") or default_type or "ClusterIP",
        "ports": serve_ports(cluster, custom),
        "selector": {labels.CLUSTER: cluster.name, labels.SERVE: "true"},
    }
