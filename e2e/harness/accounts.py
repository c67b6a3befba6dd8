"""Kubeconfigs that differ from the administrator's in one way, such as whose token they hold."""

import zlib
from functools import cache
from pathlib import Path

import yaml

from e2e.harness.api import Api
from e2e.harness.kube import Kube
from manifests import permissions

ACCOUNTS_NAMESPACE = "kube-public"
_TOKEN_SECONDS = 24 * 3600


def kubeconfig_with(kube: Kube, file: Path, *, token: str = "", server: str = "") -> Path:
    """Its context's namespace is the test's."""
    config = yaml.safe_load(kube.cluster.kubeconfig.read_text())
    config["contexts"][0]["context"]["namespace"] = kube.namespace
    if token:
        config["users"][0]["user"] = {"token": token}
    if server:
        config["clusters"][0]["cluster"]["server"] = server
    file.write_text(yaml.safe_dump(config))
    return file


def token_of(kube: Kube, account: str) -> str:
    path = kube.path("serviceaccounts", account, "token")
    reply = kube.api.send("POST", path, {"spec": {"expirationSeconds": _TOKEN_SECONDS}})
    return reply.json()["status"]["token"]


def may(
    kube: Kube, account: str, verb: str, resource: str, group: str = "", where: str = ""
) -> bool:
    """Whether a ServiceAccount of this namespace may do that in `where`, or in all namespaces."""
    resource, _, subresource = resource.partition("/")
    attributes = {"verb": verb, "group": group, "resource": resource, "subresource": subresource}
    review = {
        "user": f"system:serviceaccount:{kube.namespace}:{account}",
        "resourceAttributes": attributes | {"namespace": where},
    }
    reply = kube.api.send("POST", kube.path("subjectaccessreviews"), {"spec": review})
    return reply.json()["status"]["allowed"]


@cache
def operator_account(api: Api) -> str:
    """A ServiceAccount with an installation's permissions and no others, in every namespace.

    It is named after them, so that checkouts which share a kept cluster do not disturb each other.
    """
    rules = permissions.serving() + permissions.ELECTION + permissions.RIVALS
    name = f"raycontroller-{zlib.crc32(repr(rules).encode()):08x}"
    kube = Kube(api, ACCOUNTS_NAMESPACE)
    role = permissions.role("ClusterRole", name, rules)
    binding = {
        "apiVersion": role["apiVersion"],
        "kind": "ClusterRoleBinding",
        "metadata": {"name": name},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": kube.namespace}],
    }
    account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}
    for manifest in (account, role, binding):
        kube.apply(manifest)
    kube.wait(lambda: may(kube, name, "list", "pods"))
    return name


def operator_kubeconfig(kube: Kube, file: Path) -> Path:
    token = token_of(Kube(kube.api, ACCOUNTS_NAMESPACE), operator_account(kube.api))
    return kubeconfig_with(kube, file, token=token)
