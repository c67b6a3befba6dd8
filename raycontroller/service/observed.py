"""What a pass knows of one service's clusters, Services and gateway, and how it comes to know."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, cast

from raycontroller.api import labels, names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.conditions import is_true
from raycontroller.api.meta import ObjectMeta
from raycontroller.api.pods import ray_container, serve_port_of
from raycontroller.api.service import RayService
from raycontroller.api.sources import HEAD_SERVICES, PODS, RAY_CLUSTERS, SERVE_SERVICES, parse
from raycontroller.api.views import Pod
from raycontroller.association import AssociationOptions
from raycontroller.dashboard.endpoint import dashboard_of, endpoint_of
from raycontroller.dashboard.serve import GetApplications, ProxyHealth, PutApplications, Report
from raycontroller.kube.decoding import decoder
from raycontroller.kube.objects import Document, Object, View, decode_document
from raycontroller.kube.resources import ENDPOINT_SLICE, Resource
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.reconciler import Answer, Errand, Observed, Reader
from raycontroller.runtime.source import Source

GATEWAY = Resource("gateway.networking.k8s.io/v1", "gateways", "Gateway")
HTTP_ROUTE = Resource("gateway.networking.k8s.io/v1", "httproutes", "HTTPRoute")
# KubeRay labels neither, so all are watched.
GATEWAYS = Source(GATEWAY, decode_document, optional=True)
HTTP_ROUTES = Source(HTTP_ROUTE, decode_document, optional=True)


class _Reference(View, frozen=True):
    uid: str = ""


class _Readiness(View, frozen=True):
    ready: bool = False


class _Endpoint(View, frozen=True):
    target_ref: _Reference = _Reference()
    conditions: _Readiness = _Readiness()


class EndpointSlice(Object, frozen=True):
    endpoints: tuple[_Endpoint, ...] | None = None


_SERVICE_NAME = "kubernetes.io/service-name"
# A slice has the labels of its Service.
ENDPOINT_SLICES = Source(
    ENDPOINT_SLICE, decoder(EndpointSlice), Selector.of({labels.SERVE: ()}), (_SERVICE_NAME,)
)

SOURCES: tuple[Source[Any], ...] = (
    *(RAY_CLUSTERS, PODS, HEAD_SERVICES, SERVE_SERVICES),
    *(ENDPOINT_SLICES, GATEWAYS, HTTP_ROUTES),
)


@dataclass(frozen=True, slots=True)
class Shortage:
    message: str
    since: datetime | None


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """One of the service's clusters, with what stands around it."""

    resource: RayCluster
    pods: tuple[Pod, ...] = ()
    head_service: Document | None = None
    serve_service: Document | None = None
    """Its own, which only a route leads to."""
    endpoints: frozenset[str] = frozenset()
    """UIDs of the Pods that are ready behind that Service."""
    head: Pod | None = None
    serve_query: GetApplications | None = None
    serve: Answer[Report] | None = None
    proxy_query: ProxyHealth | None = None
    proxy: Answer[bool] | None = None
    errand: Errand | None = None
    """The last config that this process began to send to this life of the head."""

    @property
    def metadata(self) -> ObjectMeta:
        return self.resource.metadata

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None

    @property
    def report(self) -> Report | None:
        return self.serve.value if self.serve else None

    @property
    def unheard(self) -> bool:
        """Serve has yet to be asked, as after a restart or a call. Nothing follows from that."""
        return self.serve_query is not None and self.serve is None

    @property
    def sending(self) -> bool:
        return self.errand is not None and self.errand.ended_at is None

    @property
    def proxy_in_doubt(self) -> bool:
        """The head's proxy is silent, but that may be the operator's own trouble.

        It is not, once the dashboard has answered since the proxy was asked, and without fail.
        """
        proxy, serve = self.proxy, self.serve
        if proxy is None or proxy.error is None:
            return False
        if serve is None or serve.error or serve.asked_at < proxy.asked_at:
            return True
        return serve.failed_at is not None and serve.failed_at >= proxy.asked_at

    @property
    def serving_pods(self) -> list[Pod]:
        """Those that a serve Service would send requests to."""
        return [
            pod
            for pod in self.pods
            if pod.ready
            and not pod.metadata.terminating
            and pod.metadata.labels.get(labels.SERVE) == "true"
        ]

    @property
    def shortage(self) -> Shortage | None:
        """Only a lack of resources: no other cluster's going would mend a wrong node selector."""
        scheduled = (pod.condition("PodScheduled") for pod in self.pods)
        said = [
            Shortage(each.message, each.last_transition_time)
            for each in scheduled
            if each and each.status == "False"
        ]
        # `Ready` comes last: it may have been false for longer, and for another cause.
        own = sorted(self.resource.status.conditions, key=lambda each: each.type == "Ready")
        said += [Shortage(each.message, each.last_transition_time) for each in own]
        signs = ("Insufficient ", "exceeded quota")
        return next((each for each in said if any(sign in each.message for sign in signs)), None)

    def is_among(self, pod_uids: frozenset[str]) -> bool:
        return any(pod.metadata.uid in pod_uids for pod in self.pods)


@dataclass(frozen=True, kw_only=True)
class Seen(Observed):
    """Only objects that the service controls."""

    clusters: Mapping[str, Cluster] = field(default_factory=dict)
    head_service: Document | None = None
    serve_services: tuple[Document, ...] = ()
    """More than one only while the Service is being renamed."""
    endpoints: frozenset[str] = frozenset()
    """UIDs of the Pods that are ready behind those."""
    gateway: Document | None = None
    route: Document | None = None
    no_gateway_api: str | None = None

    def living(self, name: str | None) -> Cluster | None:
        cluster = self.clusters.get(name or "")
        return None if cluster is None or cluster.terminating else cluster

    @property
    def selected(self) -> set[str]:
        """Names of the clusters that the serve Services lead to."""
        selectors = (service.part("spec").get("selector", {}) for service in self.serve_services)
        return {selector.get(labels.CLUSTER, "") for selector in selectors}


def gateway_name(service: RayService) -> str:
    return f"{service.metadata.name}-gateway"


def route_name(service: RayService) -> str:
    return f"{service.metadata.name}-httproute"


def serve_port(cluster: RayCluster) -> int:
    return serve_port_of(ray_container(cluster.spec.head_group_spec.template))


async def observe(service: RayService, read: Reader) -> Seen:
    uid = service.metadata.uid
    serve_services = sorted(read.owned(SERVE_SERVICES, uid), key=lambda d: d.metadata.name)
    clusters = (_cluster(service, document, read) for document in await _clusters(service, read))
    return Seen(
        clusters={cluster.name: cluster for cluster in sorted(clusters, key=lambda c: c.name)},
        head_service=_own(
            read, HEAD_SERVICES, names.default_head_service(service.metadata.name), uid
        ),
        serve_services=tuple(serve_services),
        endpoints=_ready_behind(read, *serve_services),
        gateway=_own(read, GATEWAYS, gateway_name(service), uid),
        route=_own(read, HTTP_ROUTES, route_name(service), uid),
        no_gateway_api=read.unavailable(GATEWAYS) or read.unavailable(HTTP_ROUTES),
    )


async def _clusters(service: RayService, read: Reader) -> list[Document]:
    """From the cache, unless something that cannot be undone would follow from an absence."""
    meta, status = service.metadata, service.status
    cached = read.owned(RAY_CLUSTERS, meta.uid)
    active = status.active_service_status.ray_cluster_name
    ending = meta.deletion_timestamp or is_true(status.conditions, "Suspending")
    if (ending and not cached) or (active and all(d.metadata.name != active for d in cached)):
        # A name too long for a label is invalid, and so never had a cluster.
        origin = Selector.of(labels.origin(service.kind, names.clip63(meta.name)))
        live = await read.fetch_all(RAY_CLUSTERS, origin)
        return [*cached, *(d for d in live if d.metadata.controller_uid == meta.uid)]
    return cached


def _readable(cluster: RayCluster, service: RayService) -> RayCluster:
    """A cluster whose head's containers somebody has erased still serves, on the spec's ports."""
    if cluster.spec.head_group_spec.template.get("spec", {}).get("containers"):
        return cluster
    template = service.spec.ray_cluster_config.head_group_spec.template
    head = cluster.spec.head_group_spec.model_copy(update={"template": template})
    return cluster.model_copy(
        update={"spec": cluster.spec.model_copy(update={"head_group_spec": head})}
    )


def _cluster(service: RayService, document: Document, read: Reader) -> Cluster:
    resource, meta = _readable(parse(RayCluster, document), service), document.metadata
    pods = sorted(AssociationOptions.all(meta).cached(read), key=lambda pod: pod.metadata.name)
    heads = AssociationOptions.head(meta).among(pods)
    head = next((pod for pod in heads if not pod.metadata.terminating), None)
    dashboard = dashboard_of(resource, head) if head else None
    proxy = endpoint_of(head, serve_port(resource)) if head else None
    serve_query = GetApplications(dashboard) if dashboard else None
    proxy_query = ProxyHealth(proxy) if proxy else None
    serve_service = _own(read, SERVE_SERVICES, names.serve_service(meta.name), meta.uid)
    errand = read.errand(meta.name)
    if errand and cast(PutApplications, errand.call).endpoint != dashboard:
        errand = None
    return Cluster(
        errand=errand,
        resource=resource,
        pods=tuple(pods),
        head=head,
        head_service=read.get(HEAD_SERVICES, names.head_service(meta.name, resource.spec)),
        serve_service=serve_service,
        endpoints=_ready_behind(read, serve_service) if serve_service else frozenset(),
        serve_query=serve_query,
        serve=read.answer(serve_query) if serve_query else None,
        proxy_query=proxy_query,
        proxy=read.answer(proxy_query) if proxy_query else None,
    )


def _own(read: Reader, source: Source[Document], name: str, owner_uid: str) -> Document | None:
    """A stranger of that name counts as absent, so that creating ours fails and says why."""
    found = read.get(source, name)
    return found if found and found.metadata.controller_uid == owner_uid else None


def _ready_behind(read: Reader, *services: Document) -> frozenset[str]:
    return frozenset(
        endpoint.target_ref.uid
        for service in services
        for each in read.select(
            ENDPOINT_SLICES, Selector.of({_SERVICE_NAME: service.metadata.name})
        )
        for endpoint in each.endpoints or ()
        if endpoint.conditions.ready
    )
