"""Stand-ins for optional APIs: CRDs that take anything, and the work of cert-manager."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from e2e.harness import certificates
from e2e.harness.api import Json
from e2e.harness.kube import Kube, condition, is_true, name_of
from raycontroller.kube.resources import Resource

_CERTIFICATES = "certificates.cert-manager.io"


def stand_in(
    group: str, kind: str, plural: str, versions: Sequence[str], scope: str = "Namespaced"
) -> Json:
    """A CRD that checks nothing. Its first version is the one stored."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"served": True, "schema": schema, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": scope,
            "versions": [served | {"name": v, "storage": v == versions[0]} for v in versions],
        },
    }


def serve(kube: Kube, *resources: Resource) -> None:
    """Adds them to the whole cluster."""
    for resource in resources:
        group, _, version = resource.api_version.partition("/")
        definition = kube.apply(stand_in(group, resource.kind, resource.plural, [version]))
        kube.wait_for("crd", definition, lambda found: is_true(found, "Established"))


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
