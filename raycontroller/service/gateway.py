"""The Gateway and the HTTPRoute of an incremental upgrade.

The route carries a record of the split that it was given, written in the same request as its
weights. Weights that anybody else sets are drift.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from raycontroller.api import names
from raycontroller.api.meta import Json
from raycontroller.api.service import RayService
from raycontroller.api.sources import RAY_SERVICE
from raycontroller.kube.objects import Document
from raycontroller.kube.resources import Resource
from raycontroller.runtime.children import converge, owner_reference
from raycontroller.runtime.plan import Step
from raycontroller.service.observed import (
    GATEWAY,
    HTTP_ROUTE,
    Cluster,
    Seen,
    gateway_name,
    route_name,
    serve_port,
)

ALL_TRAFFIC = 100
"""Percent."""
LISTENER_PORT = 80

_SPLIT = "raycontroller/traffic-split"


@dataclass(frozen=True, slots=True)
class Split:
    percent: int = 0
    """Of the traffic, to the pending cluster."""
    moved_at: datetime | None = None


def split_of(service: RayService, seen: Seen, pending: Cluster) -> Split:
    """The route's record, unless the status has a newer one: KubeRay keeps only that."""
    status = service.status.pending_service_status
    known = Split(status.traffic_routed_percent or 0, status.last_traffic_migrated_time)
    record = seen.route.metadata.annotations.get(_SPLIT, "") if seen.route else ""
    with suppress(ValueError, TypeError):
        uid, percent, time = record.split()
        moved_at = datetime.fromisoformat(time)
        if uid == pending.metadata.uid and moved_at >= (known.moved_at or moved_at):
            return Split(min(max(int(percent), 0), ALL_TRAFFIC), moved_at)
    return known


def gateway(service: RayService, seen: Seen, class_name: str) -> list[Step]:
    listener = {"name": "http", "protocol": "HTTP", "port": LISTENER_PORT}
    spec = {"gatewayClassName": class_name, "listeners": [listener]}
    wanted = _object(service, GATEWAY, gateway_name(service), spec, {})
    return converge(GATEWAY, wanted, seen.gateway, service.metadata.uid)


def route(
    service: RayService,
    seen: Seen,
    active: Cluster | None,
    pending: Cluster | None,
    split: Split,
) -> list[Step]:
    """A backend is named only once its Service exists: a gateway may reject a dangling route."""
    namespace = service.metadata.namespace
    shares = ((active, ALL_TRAFFIC - split.percent), (pending, split.percent))
    backends = [
        {
            "name": names.serve_service(cluster.name),
            "namespace": namespace,
            "port": serve_port(cluster.resource),
            "weight": weight,
        }
        for cluster, weight in shares
        if cluster and (cluster.serve_service or weight)
    ]
    if not any(backend["weight"] for backend in backends):
        return []
    spec = {
        "parentRefs": [{"name": gateway_name(service), "namespace": namespace}],
        "rules": [
            {"matches": [{"path": {"type": "PathPrefix", "value": "/"}}], "backendRefs": backends}
        ],
    }
    record = {}
    if pending and split.moved_at:
        record[_SPLIT] = f"{pending.metadata.uid} {split.percent} {split.moved_at.isoformat()}"
    wanted = _object(service, HTTP_ROUTE, route_name(service), spec, record)
    return converge(HTTP_ROUTE, wanted, seen.route, service.metadata.uid)


def weight_of(seen: Seen, cluster: Cluster) -> int | None:
    """What the live route gives the cluster. None if it does not name it."""
    rules = seen.route.part("spec").get("rules", ()) if seen.route else ()
    backends = (backend for rule in rules for backend in rule.get("backendRefs", ()))
    name = names.serve_service(cluster.name)
    return next((b.get("weight", 1) for b in backends if b.get("name") == name), None)


def why_not_ready(service: RayService, seen: Seen) -> str | None:
    """None once the gateway's controller has taken up both objects as they now are."""
    if seen.gateway is None or seen.route is None:
        return "The Gateway and the HTTPRoute are being created"
    own = (seen.gateway.part("status") or {}).get("conditions", ())
    routes = [
        condition
        for parent in (seen.route.part("status") or {}).get("parents", ())
        if parent.get("parentRef", {}).get("name") == gateway_name(service)
        for condition in parent.get("conditions", ())
    ]
    return _unmet(GATEWAY, seen.gateway, own, "Accepted", "Programmed") or _unmet(
        HTTP_ROUTE, seen.route, routes, "Accepted", "ResolvedRefs"
    )


def _unmet(resource: Resource, item: Document, conditions: list[Json], *types: str) -> str | None:
    generation = item.metadata.generation
    for type in types:
        found = next((each for each in conditions if each.get("type") == type), {})
        current = found.get("observedGeneration", generation) == generation
        if found.get("status") != "True" or not current:
            said = found.get("message") if current else None
            cause = said or "no gateway controller has taken it up yet"
            return f"{resource.kind} {item.metadata.name} is not {type}: {cause}"
    return None


def _object(service: RayService, resource: Resource, name: str, spec: Json, record: Json) -> Json:
    owners = [owner_reference(RAY_SERVICE, service.metadata)]
    return {
        "apiVersion": resource.api_version,
        "kind": resource.kind,
        "metadata": {"name": name, "annotations": record, "ownerReferences": owners},
        "spec": spec,
    }
