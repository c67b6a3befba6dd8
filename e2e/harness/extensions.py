"""Stand-ins for optional APIs: CRDs that take anything, and the work of cert-manager."""

from base64 import b64encode
from pathlib import Path

from e2e.harness import certificates
from e2e.harness.api import Json
from e2e.harness.kube import Kube, condition, is_true, name_of
from raycontroller.kube.resources import Resource

_CERTIFICATES = "certificates.cert-manager.io"


def serve(kube: Kube, *resources: Resource) -> None:
    """Adds them to the whole cluster."""
    for resource in resources:
        group, _, version = resource.api_version.partition("/")
        schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        served = {"name": version, "served": True, "storage": True, "subresources": {"status": {}}}
        definition = {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": str(resource)},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"plural": resource.plural, "kind": resource.kind},
                "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
            },
        }
        kube.wait_for("crd", kube.apply(definition), lambda found: is_true(found, "Established"))


class CertManager:
    """Signs a namespace's Certificates with one authority of its own, and only when told to."""

    def __init__(self, kube: Kube, directory: Path) -> None:
        self._kube = kube
        self._directory = directory
        self._authority = certificates.issue(directory / "authority")

    def issue(self) -> int:
        """Every one that is new or has changed. Returns their number."""
        due = [
            each
            for each in self._kube.list(_CERTIFICATES)
            if condition(each, "Ready").get("observedGeneration") != each["metadata"]["generation"]
        ]
        for certificate in due:
            self._issue(certificate)
        return len(due)

    def _issue(self, certificate: Json) -> None:
        spec = certificate["spec"]
        names = [f"DNS:{name}" for name in spec.get("dnsNames", ())]
        names += [f"IP:{address}" for address in spec.get("ipAddresses", ())]
        pair = certificates.issue(self._directory / "leaf", names, self._authority)
        files = {name: pair / name for name in ("tls.crt", "tls.key")}
        files["ca.crt"] = self._authority / "tls.crt"
        data = {name: b64encode(file.read_bytes()).decode() for name, file in files.items()}
        metadata = {"name": spec["secretName"]}
        self._kube.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
        generation = certificate["metadata"]["generation"]
        ready = {"type": "Ready", "status": "True", "observedGeneration": generation}
        status = {"status": {"conditions": [ready]}}
        self._kube.patch(_CERTIFICATES, name_of(certificate), status, "status")
