"""The way to the dashboard from outside: an Ingress, or a Route where OpenShift serves those."""

from dataclasses import dataclass
from datetime import datetime

from raycontroller.api import known, labels, names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.cluster_options import IngressOptions
from raycontroller.api.meta import Json
from raycontroller.cluster import pod
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject, Weight
from raycontroller.cluster.concerns import owned, services
from raycontroller.dashboard.endpoint import DASHBOARD_PORT
from raycontroller.kube.objects import Document
from raycontroller.kube.resources import INGRESS, Resource
from raycontroller.runtime.children import converge
from raycontroller.runtime.reconciler import Reader

ROUTE = Resource("route.openshift.io/v1", "routes", "Route")
INGRESSES = owned.source(INGRESS)
ROUTES = owned.source(ROUTE)

_CLASS = "kubernetes.io/ingress.class"
_ROUTE_HOST_LENGTH = 51
"""OpenShift makes one DNS label of a Route's name and its namespace."""
_UNDECIDED = Blocker(
    "RoutesUnknown",
    "Its Ingress or Route waits until the API server says whether it serves Routes",
    Weight.NOTICE,
    recheck_seconds=owned.RECHECK_SECONDS,
)


@dataclass(frozen=True, slots=True)
class Door:
    resource: Resource
    existing: Document | None


def _name(resource: Resource, cluster: RayCluster) -> str:
    meta = cluster.metadata
    if resource is INGRESS:
        return names.clip50(f"{meta.name}-head-ingress")
    length = max(_ROUTE_HOST_LENGTH - len(meta.namespace), 1)
    return names.clip50(f"{meta.name}-head-route"[:length].rstrip("-"))


def _manifest(resource: Resource, cluster: RayCluster) -> Json:
    meta = cluster.metadata
    service = names.head_service(meta.name, cluster.spec)
    ports = {port.get("name"): port.get("port") for port in services.head_ports(cluster)}
    port = ports.get("dashboard") or DASHBOARD_PORT
    annotations = known.shareable(meta.annotations)
    spec: Json
    if resource is ROUTE:
        target = {"kind": "Service", "name": service, "weight": 100}
        spec = {"to": target, "port": {"targetPort": port}, "wildcardPolicy": "None"}
    else:
        options = cluster.spec.head_group_spec.ingress_options or IngressOptions()
        path = {
            "path": options.path or "/",
            "pathType": options.path_type or "Prefix",
            "backend": {"service": {"name": service, "port": {"number": port}}},
        }
        rule = {"http": {"paths": [path]}} | ({"host": options.host} if options.host else {})
        optional = {"tls": options.tls, "ingressClassName": annotations.pop(_CLASS, None)}
        spec = {"rules": [rule]} | {key: value for key, value in optional.items() if value}
    own_labels = {labels.CLUSTER: meta.name, **pod.usual_labels(meta.name, labels.HEAD)}
    name = _name(resource, cluster)
    return owned.manifest(resource, cluster, name, own_labels, annotations) | {"spec": spec}


async def _observe(subject: Subject, read: Reader) -> Door | None:
    """None while it is not known which of the two is due. A wrong guess would be left behind."""
    cluster, forced = subject.cluster, subject.settings.ingress_on_openshift
    source = INGRESSES if forced or read.unavailable(ROUTES) else ROUTES
    name = _name(source.resource, cluster)
    if cluster.spec.head_group_spec.enable_ingress:
        if not forced and read.undecided(ROUTES):
            return None
        return Door(source.resource, await owned.find(read, source, name))
    return Door(source.resource, read.get(source, name))


def _plan(subject: Subject, found: Door | None, now: datetime) -> Part:
    if found is None:
        return Part(blockers=[_UNDECIDED])
    cluster, resource = subject.cluster, found.resource
    wanted = _manifest(resource, cluster) if cluster.spec.head_group_spec.enable_ingress else None
    return Part(
        upkeep=converge(resource, wanted, found.existing, cluster.metadata.uid),
        blockers=owned.foreign(resource, found.existing, cluster) if wanted else [],
    )


CONCERN = Concern((INGRESSES, ROUTES), _observe, _plan)
