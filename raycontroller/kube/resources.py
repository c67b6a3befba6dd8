"""Names of API resources, and the URLs that they live at."""

from dataclasses import dataclass
from urllib.parse import quote


@dataclass(frozen=True, slots=True)
class Resource:
    """A namespaced kind of object in one version of one API group."""

    api_version: str
    plural: str
    kind: str

    def __str__(self) -> str:
        group, _, _ = self.api_version.rpartition("/")
        return f"{self.plural}.{group}" if group else self.plural

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        """The URL path. Without a namespace it spans all of them; names are escaped."""
        path = f"/apis/{self.api_version}" if "/" in self.api_version else "/api/v1"
        if namespace:
            path += f"/namespaces/{_segment(namespace)}"
        path += f"/{self.plural}"
        if name:
            path += f"/{_segment(name)}"
        return f"{path}/{subresource}" if subresource else path


def _segment(text: str) -> str:
    escaped = quote(text, safe=":")
    return escaped if text.strip(".") else escaped.replace(".", "%2E")


POD = Resource("v1", "pods", "Pod")
SERVICE = Resource("v1", "services", "Service")
SECRET = Resource("v1", "secrets", "Secret")
SERVICE_ACCOUNT = Resource("v1", "serviceaccounts", "ServiceAccount")
VOLUME_CLAIM = Resource("v1", "persistentvolumeclaims", "PersistentVolumeClaim")
JOB = Resource("batch/v1", "jobs", "Job")
LEASE = Resource("coordination.k8s.io/v1", "leases", "Lease")
ENDPOINT_SLICE = Resource("discovery.k8s.io/v1", "endpointslices", "EndpointSlice")
EVENT = Resource("events.k8s.io/v1", "events", "Event")
INGRESS = Resource("networking.k8s.io/v1", "ingresses", "Ingress")
NETWORK_POLICY = Resource("networking.k8s.io/v1", "networkpolicies", "NetworkPolicy")
DISRUPTION_BUDGET = Resource("policy/v1", "poddisruptionbudgets", "PodDisruptionBudget")
ROLE = Resource("rbac.authorization.k8s.io/v1", "roles", "Role")
ROLE_BINDING = Resource("rbac.authorization.k8s.io/v1", "rolebindings", "RoleBinding")
