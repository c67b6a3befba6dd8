"""The Gateway API for tests: its CRDs, and Traefik as a real gateway inside the cluster.

`GATEWAY_API_CRDS` may name a directory of the real CRDs (`config/crd/standard` in the Gateway API's
repository). Without it, stand-ins that check nothing are installed.
"""

import os
import tarfile
from collections.abc import Generator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import yaml

from e2e.harness.api import Json
from e2e.harness.extensions import stand_in
from e2e.harness.kube import Kube, is_true
from e2e.local import images
from e2e.local.cache import cached
from e2e.local.tools import tool

GROUP = "gateway.networking.k8s.io"

_IMAGE = "local/traefik:1"
# The API server requires this of a group under k8s.io.
_UNAPPROVED = {"api-approved.kubernetes.io": "unapproved, a stand-in for tests"}
# All that Traefik insists on watching.
_KINDS = {
    "GatewayClass": "gatewayclasses",
    "Gateway": "gateways",
    "HTTPRoute": "httproutes",
    "GRPCRoute": "grpcroutes",
    "TLSRoute": "tlsroutes",
    "ReferenceGrant": "referencegrants",
    "BackendTLSPolicy": "backendtlspolicies",
}


def _definition(kind: str, plural: str) -> Json:
    if directory := os.environ.get("GATEWAY_API_CRDS"):
        return yaml.safe_load(Path(directory, f"{GROUP}_{plural}.yaml").read_text())
    scope = "Cluster" if kind == "GatewayClass" else "Namespaced"
    definition = stand_in(GROUP, kind, plural, ["v1", "v1beta1"], scope)
    definition["metadata"]["annotations"] = _UNAPPROVED
    return definition


@contextmanager
def gateway_api(kube: Kube) -> Generator[None]:
    """The whole cluster serves the Gateway API for the length of the block."""
    with ExitStack() as stack:
        made = [kube.apply(_definition(*each)) for each in _KINDS.items()]
        for definition in made:
            stack.callback(kube.delete, "crd", definition)
        for definition in made:
            kube.wait_for("crd", definition, lambda crd: is_true(crd, "Established"))
        yield


@contextmanager
def traefik(kube: Kube) -> Generator[str]:
    """Serves this namespace's Gateways at `http://traefik/`. Gives the name of its GatewayClass."""
    name = kube.namespace
    kube.cluster.load_image(cached("images/traefik", "Building the Traefik image", _image) / "tar")
    rbac = "rbac.authorization.k8s.io"
    reads = ["namespaces", "services", "secrets", "configmaps", "endpointslices"]
    rules = [
        {"apiGroups": ["", "discovery.k8s.io"], "resources": reads, "verbs": ["list", "watch"]},
        {"apiGroups": [GROUP], "resources": ["*"], "verbs": ["get", "list", "watch", "update"]},
    ]
    binding = {
        "roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": "traefik", "namespace": kube.namespace}],
    }
    container = {
        "name": "traefik",
        "image": _IMAGE,
        "args": [
            "--global.checkNewVersion=false",
            "--global.sendAnonymousUsage=false",
            "--entryPoints.web.address=:80",
            f"--providers.kubernetesGateway.namespaces={kube.namespace}",
            "--providers.providersThrottleDuration=100ms",
        ],
    }
    pod = {"serviceAccountName": "traefik", "containers": [container]}
    own = {"name": "traefik", "labels": {"app": "traefik"}}
    controller = {"controllerName": "traefik.io/gateway-controller"}
    with ExitStack() as stack:
        for api_version, kind, fields in [
            (f"{rbac}/v1", "ClusterRole", {"rules": rules}),
            (f"{rbac}/v1", "ClusterRoleBinding", binding),
            (f"{GROUP}/v1", "GatewayClass", {"spec": controller}),
        ]:
            kube.create(
                {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}} | fields
            )
            stack.callback(kube.delete, kind, name)
        for kind, fields in [
            ("ServiceAccount", {}),
            ("Service", {"spec": {"selector": own["labels"], "ports": [{"port": 80}]}}),
            ("Pod", {"spec": pod | {"terminationGracePeriodSeconds": 1}}),
        ]:
            kube.create({"apiVersion": "v1", "kind": kind, "metadata": own} | fields)
        yield name


def _image(entry: Path) -> None:
    layer = entry / "layer.tar"
    with tarfile.open(layer, "w", dereference=True) as tar:
        tar.add(tool("traefik"), "traefik")
    images.write_archive(entry / "tar", _IMAGE, [layer], Entrypoint=["/traefik"])
    layer.unlink()
