"""Kubeconfigs that differ from the administrator's in one way, such as whose token they hold."""

from pathlib import Path

import yaml

from e2e.harness.kube import Kube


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


def token_of(kube: Kube, account: str, namespace: str = "") -> str:
    path = kube.api.path("serviceaccounts", namespace or kube.namespace, account, "token")
    return kube.api.send("POST", path, {"spec": {"expirationSeconds": 7200}}).json()["status"][
        "token"
    ]
