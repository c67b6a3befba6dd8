"""Runs a real Kueue, as a process beside a control plane of its own."""

import json
import socket
from base64 import b64encode
from pathlib import Path

import yaml

from e2e.harness.api import Json
from e2e.local.control_plane import ControlPlane, write_yaml
from e2e.local.processes import free_port

API_VERSION = "kueue.x-k8s.io/v1beta2"

_NAMESPACE = "kueue-system"
_HOOKED = {"rayjobs", "rayclusters", "jobs", "workloads", "clusterqueues", "resourceflavors"}


def read_crds(config: Path, port: int) -> str:
    """Only the stored versions are served, so the conversion that Kueue insists on is idle."""
    files = config.glob("components/crd/bases/*.yaml")
    crds = [yaml.load(file.read_text(), yaml.CSafeLoader) for file in files]
    client = {"url": f"https://127.0.0.1:{port}/convert"}
    webhook = {"clientConfig": client, "conversionReviewVersions": ["v1"]}
    for crd in crds:
        crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
        crd["spec"]["versions"] = [each for each in crd["spec"]["versions"] if each["storage"]]
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": crds})


def start(plane: ControlPlane, binary: Path, config: Path) -> None:
    """`config` is that directory of Kueue's source. Kueue ends with the control plane."""
    cluster, port = plane.cluster, free_port()
    directory = cluster.directory
    certificate = (directory / "certificate.pem").read_bytes()
    (directory / "tls.crt").write_bytes(certificate)
    (directory / "tls.key").write_bytes((directory / "key.pem").read_bytes())

    crds = read_crds(config, port)
    cluster.kubectl("apply", "--server-side", "--filename=-", stdin=crds)
    cluster.kubectl("wait", "--for=condition=Established", "--filename=-", stdin=crds)
    cluster.kubectl("create", "namespace", _NAMESPACE)
    cluster.kubectl("create", "secret", "generic", "kueue-webhook-server-cert", "-n", _NAMESPACE)
    documents: list[Json] = []
    for hooks in yaml.safe_load_all((config / "components/webhook/manifests.yaml").read_text()):
        # Kueue puts a CA of its own into the configurations that bear its name.
        named = {"name": f"kueue-{hooks['metadata']['name']}"}
        documents.append(hooks | {"metadata": named, "webhooks": []})
        kept = [each for each in hooks["webhooks"] if _HOOKED & {*each["rules"][0]["resources"]}]
        for hook in kept:
            url = f"https://127.0.0.1:{port}{hook['clientConfig']['service']['path']}"
            hook["clientConfig"] = {"url": url, "caBundle": b64encode(certificate).decode()}
        documents.append(hooks | {"webhooks": kept})
    cluster.kubectl("apply", "--filename=-", stdin=yaml.safe_dump_all(documents))

    settings = {
        "apiVersion": "config.kueue.x-k8s.io/v1beta2",
        "kind": "Configuration",
        "namespace": _NAMESPACE,
        "webhook": {"host": "127.0.0.1", "port": port, "certDir": str(directory)},
        "health": {"healthProbeBindAddress": f"127.0.0.1:{free_port()}"},
        "metrics": {"bindAddress": "0"},
        "leaderElection": {"leaderElect": False},
        "featureGates": {"VisibilityOnDemand": False},
        "integrations": {"frameworks": ["batch/job", "ray.io/rayjob", "ray.io/raycluster"]},
    }
    file = write_yaml(directory / "kueue.yaml", settings)
    manager = plane.launch(binary, f"--kubeconfig={plane.system_kubeconfig}", f"--config={file}")
    manager.until(lambda: _listens(port))


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
