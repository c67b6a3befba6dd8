"""The head Service, the headless Service of multi-host workers, and the serve Service."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from raycontroller.api import labels, names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.meta import Json
from raycontroller.api.pods import SERVE_PORT, ray_container
from raycontroller.api.sources import HEAD_SERVICES, SERVE_SERVICES
from raycontroller.cluster import pod
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject
from raycontroller.cluster.concerns import owned
from raycontroller.cluster.pod.draft import GCS_PORT
from raycontroller.cluster.pod.flags import METRICS_PORT
from raycontroller.dashboard.endpoint import DASHBOARD_PORT
from raycontroller.kube.objects import Document, decode_document
from raycontroller.kube.resources import SERVICE
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.children import converge
from raycontroller.runtime.plan import Delete
from raycontroller.runtime.reconciler import Reader
from raycontroller.runtime.source import Source

HEADLESS_SERVICES = Source(SERVICE, decode_document, Selector.of({labels.HEADLESS_SERVICE: ()}))
ENABLE_SERVE = "ray.io/enable-serve-service"

_DEFAULT_PORTS = {
    "client": 10001,
    "dashboard": DASHBOARD_PORT,
    "gcs-server": int(GCS_PORT),
    "serve": SERVE_PORT,
}
_HEADLESS = {"clusterIP": "None", "publishNotReadyAddresses": True}


@dataclass(frozen=True, slots=True)
class Services:
    head: Document | None
    former_heads: list[Document]
    """Ours, from before the head Service was renamed."""
    headless: Document | None
    serve: Document | None


class Address(NamedTuple):
    ip: str
    """Empty if the Service is headless."""
    endpoints: dict[str, str]


def address_of(service: Document) -> Address:
    spec = service.part("spec") or {}
    endpoints = {
        port["name"]: str(port.get("nodePort") or port.get("targetPort") or port["port"])
        for port in spec.get("ports", ())
        if port.get("name")
    }
    return Address("" if spec.get("clusterIP") == "None" else spec.get("clusterIP", ""), endpoints)


def head_ports(cluster: RayCluster) -> list[Json]:
    """A supplied Service's own ports, then those of the head that it does not have already."""
    head = cluster.spec.head_group_spec
    declared = {
        port.get("name") or f"{port['containerPort']}-port": port["containerPort"]
        for port in ray_container(head.template).get("ports", ())
    }
    ours = dict(declared or _DEFAULT_PORTS)
    ours.setdefault("metrics", int(METRICS_PORT))
    given = (head.head_service or {}).get("spec", {}).get("ports", ())
    # Go clients write `targetPort: 0` for none, which the server would never be seen to hold.
    ports = [{key: value for key, value in port.items() if value} for port in given]
    taken = {port.get(key) for port in ports for key in ("name", "port")}
    for name, number in sorted(ours.items()):
        if taken.isdisjoint((name, number)):
            taken |= {name, number}
            ports.append({"name": name, "port": number, "appProtocol": "tcp"})
    return ports


def _head_selector(subject: Subject) -> dict[str, str]:
    """Selects the head that runs, whatever its template says by now; else the one to come."""
    name, group = subject.cluster.metadata.name, subject.cluster.spec.head_group_spec
    usual, head = pod.usual_labels(name, labels.HEAD), subject.pods.the_head
    if head and subject.pods.head.alive:
        actual = head.metadata.labels
    else:
        actual = usual | group.template.get("metadata", {}).get("labels", {}) | group.labels
    fixed = {labels.CLUSTER: name, labels.NODE_TYPE: labels.HEAD}
    return fixed | {key: actual[key] for key in usual if key in actual}


def _head_service(subject: Subject) -> Json:
    cluster, selector = subject.cluster, _head_selector(subject)
    name, head = cluster.metadata.name, cluster.spec.head_group_spec
    base = head.head_service or {}
    metadata = base.get("metadata", {})
    spec = base.get("spec", {}) | {"selector": selector, "ports": head_ports(cluster)}
    spec["type"] = spec.get("type") or head.service_type or "ClusterIP"
    plain = head.head_service is None and spec["type"] == "ClusterIP"
    if plain and not subject.settings.head_cluster_ip_service:
        spec |= _HEADLESS
    return owned.manifest(
        SERVICE,
        cluster,
        names.head_service(name, cluster.spec),
        metadata.get("labels", {}) | selector,
        metadata.get("annotations", {}) | cluster.spec.head_service_annotations,
    ) | {"spec": spec}


def _headless_name(cluster: RayCluster) -> str:
    return f"{cluster.metadata.name}-headless"


def _headless_service(cluster: RayCluster) -> Json:
    name = cluster.metadata.name
    selector = {labels.CLUSTER: name, labels.NODE_TYPE: labels.WORKER}
    body = owned.manifest(
        SERVICE, cluster, _headless_name(cluster), {labels.HEADLESS_SERVICE: name}
    )
    return body | {"spec": {"type": "ClusterIP", "selector": selector, **_HEADLESS}}


def _serve_service(cluster: RayCluster, ports: list[Json]) -> Json:
    name = cluster.metadata.name
    own_labels = labels.origin(cluster.kind, name) | {labels.SERVE: f"{name}-serve"}
    spec = {
        "type": cluster.spec.head_group_spec.service_type or "ClusterIP",
        "selector": {labels.CLUSTER: name},
        "ports": ports,
    }
    return owned.manifest(SERVICE, cluster, names.serve_service(name), own_labels) | {"spec": spec}


def _is_multi_host(cluster: RayCluster) -> bool:
    return any(group.num_of_hosts > 1 for group in cluster.spec.worker_group_specs)


async def _observe(subject: Subject, read: Reader) -> Services:
    cluster = subject.cluster
    meta = cluster.metadata
    name = names.head_service(meta.name, cluster.spec)
    wants_headless = _is_multi_host(cluster)
    return Services(
        head=read.get(HEAD_SERVICES, name),
        former_heads=[s for s in read.owned(HEAD_SERVICES, meta.uid) if s.metadata.name != name],
        headless=read.get(HEADLESS_SERVICES, _headless_name(cluster)) if wants_headless else None,
        serve=read.get(SERVE_SERVICES, names.serve_service(meta.name)),
    )


def _plan(subject: Subject, found: Services, now: datetime) -> Part:
    cluster, part = subject.cluster, Part()
    uid = cluster.metadata.uid
    _keep(cluster, _head_service(subject), found.head, part)
    if found.head and found.former_heads and not _has_pods_older_than(subject, found.head):
        for former in found.former_heads:
            part.upkeep += converge(SERVICE, None, former, uid)
    if _is_multi_host(cluster):
        _keep(cluster, _headless_service(cluster), found.headless, part)
    # A RayService may give its cluster a Service of the same name.
    if cluster.metadata.labels.get(labels.ORIGIN_KIND) == "RayService":
        return part
    if cluster.metadata.annotations.get(ENABLE_SERVE) == "true":
        ports = [
            {key: value for key, value in port.items() if key in ("name", "port", "targetPort")}
            for port in head_ports(cluster)
            if port.get("name", "").partition("-")[0] == "serve"
        ]
        if ports:
            _keep(cluster, _serve_service(cluster, ports), found.serve, part)
        else:
            message = f"{ENABLE_SERVE} needs a port named serve on the head's Ray container"
            part.blockers.append(Blocker("NoServePort", message, event="FailedToCreateService"))
    else:
        part.upkeep += converge(SERVICE, None, found.serve, uid)
    return part


def _keep(cluster: RayCluster, wanted: Json, existing: Document | None, part: Part) -> None:
    uid = cluster.metadata.uid
    if existing is None:
        part.needed += converge(SERVICE, wanted, None, uid, quiet=True)
    elif blocker := owned.leaving(SERVICE, existing.metadata, cluster):
        part.blockers.append(blocker)
    elif existing.metadata.controller_uid != uid:
        part.blockers += owned.foreign(SERVICE, existing, cluster)
    elif steps := converge(SERVICE, wanted, existing, uid):
        # A Service keeps its address, or its lack of one, for life. Connections may rest on an
        # address, so one that has it keeps it; one that needs it has to be created anew.
        address = existing.part("spec").get("clusterIP")
        if address == "None" and wanted["spec"].get("clusterIP") != "None":
            why = f"Deleted Service {existing.metadata.name}, to create it with a cluster IP"
            steps = [Delete(SERVICE, existing.metadata, why=why, event="DeletedService")]
        elif address and address != "None":
            steps = converge(SERVICE, _with_address(wanted, address), existing, uid)
        part.upkeep += steps


def _with_address(service: Json, address: str) -> Json:
    spec = service["spec"]
    return service | {"spec": spec | {"clusterIP": address}} if "clusterIP" in spec else service


def _has_pods_older_than(subject: Subject, service: Document) -> bool:
    """Those find their head by the name that they were created with."""
    since = service.metadata.creation_timestamp
    created = (worker.metadata.creation_timestamp for worker in subject.pods.workers())
    return any(since is None or time is None or time <= since for time in created)


CONCERN = Concern((HEAD_SERVICES, HEADLESS_SERVICES, SERVE_SERVICES), _observe, _plan)
