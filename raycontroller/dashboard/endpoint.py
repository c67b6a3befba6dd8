"""Where one life of one Ray process listens, and where its token is kept."""

from dataclasses import dataclass, field

from raycontroller.api import auth, names
from raycontroller.api.cluster import RayCluster, RayClusterSpec
from raycontroller.api.pods import ray_container
from raycontroller.api.views import Pod

DASHBOARD_PORT = 8265


@dataclass(frozen=True, slots=True)
class SecretKey:
    name: str
    key: str


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A Pod, not a Service: that needs no DNS, and cannot come to mean another head.

    A replaced or restarted head is another endpoint, so its answers are never mistaken for the
    last one's.
    """

    namespace: str
    pod_name: str
    pod_uid: str
    restarts: int
    address: str
    port: int
    token: SecretKey | str | None = field(default=None, repr=False)
    """Used only if Ray says that it wants one. None for a port that never does."""


def endpoint_of(pod: Pod, port: int, token: SecretKey | str | None = None) -> Endpoint | None:
    """None unless the Pod's Ray container is running and has an address."""
    ray, meta = pod.ray_container, pod.metadata
    if not (pod.status.pod_ip and ray and ray.state.running):
        return None
    return Endpoint(
        meta.namespace, meta.name, meta.uid, ray.restart_count, pod.status.pod_ip, port, token
    )


def dashboard_of(cluster: RayCluster, head: Pod) -> Endpoint | None:
    return endpoint_of(head, dashboard_port(cluster.spec), token_of(cluster))


def dashboard_port(spec: RayClusterSpec) -> int:
    head = spec.head_group_spec
    flag = head.ray_start_params.get("dashboard-port", "")
    if flag.isdecimal():
        return int(flag)
    ports = ray_container(head.template).get("ports", ())
    return next((p["containerPort"] for p in ports if p.get("name") == "dashboard"), DASHBOARD_PORT)


def token_of(cluster: RayCluster) -> SecretKey | str:
    container = ray_container(cluster.spec.head_group_spec.template)
    for variable in reversed(container.get("env", ())):
        if variable["name"] == auth.TOKEN:
            if secret := variable.get("valueFrom", {}).get("secretKeyRef"):
                return SecretKey(secret.get("name", ""), secret.get("key", ""))
            return str(variable.get("value", ""))
    return SecretKey(names.token_secret(cluster.metadata.name, cluster.spec), names.TOKEN_KEY)
