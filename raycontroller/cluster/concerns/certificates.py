"""Mutual TLS: a certificate authority for each cluster, and two certificates that it signs.

cert-manager does the signing, and no key passes through the operator. Ray's nodes call each other
by address, so a certificate lists the addresses of its Pods and is issued anew as they change.
All of it stays when TLS is turned off, because running Pods still mount it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from raycontroller.api import labels, names
from raycontroller.api.meta import Json
from raycontroller.api.sources import SECRETS
from raycontroller.api.views import Pod
from raycontroller.cluster import marks
from raycontroller.cluster.census import Members
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject, Weight
from raycontroller.cluster.concerns import owned
from raycontroller.cluster.pod import tls
from raycontroller.kube.objects import Document, Meta, Object
from raycontroller.kube.resources import SECRET, Resource
from raycontroller.runtime.children import owner_reference
from raycontroller.runtime.plan import Patch, Step
from raycontroller.runtime.reconciler import Reader

_GROUP = "cert-manager.io"
ISSUER = Resource(f"{_GROUP}/v1", "issuers", "Issuer")
CERTIFICATE = Resource(f"{_GROUP}/v1", "certificates", "Certificate")
_SOURCES = {resource: owned.source(resource) for resource in (ISSUER, CERTIFICATE)}

_COMPONENT = "app.kubernetes.io/component"
_NODE_TYPES = {f"{each}-certificate": each for each in (labels.HEAD, labels.WORKER)}
# KubeRay's terms, as cert-manager writes them, so that a takeover issues nothing anew.
_AUTHORITY = {
    "isCA": True,
    "privateKey": {"algorithm": "RSA", "size": 4096},
    "duration": "87600h0m0s",
    "renewBefore": "720h0m0s",
    "usages": ["cert sign", "crl sign"],
}
_LEAF = {
    "duration": "2160h0m0s",
    "renewBefore": "360h0m0s",
    "usages": ["digital signature", "key encipherment", "server auth", "client auth"],
}


@dataclass(frozen=True, slots=True)
class Chain:
    unavailable: str | None = None
    wanted: list[tuple[Resource, Json]] = field(default_factory=list)
    existing: Mapping[str, Document | None] = field(default_factory=dict)
    secrets: Mapping[str, Object | None] = field(default_factory=dict)
    """Like `existing`, by the name of the Certificate."""


def _members(subject: Subject, node_type: str) -> list[Members]:
    pods = subject.pods
    return [pods.head] if node_type == labels.HEAD else list(pods.groups.values())


def _addresses(subject: Subject, node_type: str) -> list[str]:
    """A terminating Pod may still start processes, and each reads the certificate afresh."""
    pods = (pod for some in _members(subject, node_type) for pod in some.alive + some.terminating)
    return sorted({"127.0.0.1", *(pod.status.pod_ip for pod in pods)} - {""})


def _wanted(subject: Subject) -> Iterator[tuple[Resource, Json]]:
    cluster = subject.cluster
    meta = cluster.metadata

    def one(resource: Resource, name: str, component: str, spec: Json) -> tuple[Resource, Json]:
        own_labels = {labels.CLUSTER: meta.name, **labels.STANDARD, _COMPONENT: component}
        return resource, owned.manifest(resource, cluster, name, own_labels) | {"spec": spec}

    def signed_by(issuer: str, secret: str) -> Json:
        reference = {"name": issuer, "kind": ISSUER.kind, "group": _GROUP}
        return {"issuerRef": reference, "secretName": secret}

    root, issuer = f"ray-selfsigned-issuer-{meta.name}", f"ray-ca-issuer-{meta.name}"
    secret = f"{meta.name}-ca-secret-{meta.uid[:8]}"
    authority = _AUTHORITY | signed_by(root, secret) | {"commonName": f"ray-ca-{meta.name}"}
    yield one(ISSUER, root, "selfsigned-issuer", {"selfSigned": {}})
    yield one(CERTIFICATE, f"ray-ca-certificate-{meta.name}", "ca-certificate", authority)
    yield one(ISSUER, issuer, "ca-issuer", {"ca": {"secretName": secret}})
    head = names.head_host(cluster, subject.settings.cluster_domain)
    for component, node_type in _NODE_TYPES.items():
        spec = _LEAF | signed_by(issuer, tls.secret_name(meta.name, node_type))
        spec["dnsNames"] = sorted(["localhost", *([head] if node_type == labels.HEAD else [])])
        spec["ipAddresses"] = _addresses(subject, node_type)
        yield one(CERTIFICATE, f"ray-{node_type}-cert-{meta.name}", component, spec)


async def _observe(subject: Subject, read: Reader) -> Chain | None:
    if not tls.is_enabled(subject.cluster):
        return None
    if why := next(filter(None, map(read.unavailable, _SOURCES.values())), None):
        return Chain(unavailable=why)
    wanted, existing, secrets = list(_wanted(subject)), {}, {}
    for resource, body in wanted:
        name = body["metadata"]["name"]
        existing[name] = await owned.find(read, _SOURCES[resource], name)
        if resource is CERTIFICATE and existing[name]:
            secrets[name] = await owned.find(read, SECRETS, body["spec"]["secretName"])
    return Chain(None, wanted, existing, secrets)


def _plan(subject: Subject, chain: Chain | None, now: datetime) -> Part:
    part = Part(blockers=_disagreement(subject))
    if chain is None:
        return part
    if chain.unavailable:
        message = f"spec.tlsOptions needs cert-manager: {chain.unavailable}"
        reason = "CertManagerUnavailable"
        return Part().hold(Blocker(reason, message, event=reason))
    for resource, body in chain.wanted:
        name = body["metadata"]["name"]
        existing, secret = chain.existing[name], chain.secrets.get(name)
        owned.require(resource, body, existing, subject.cluster, part)
        is_ours = existing and existing.metadata.controller_uid == subject.cluster.metadata.uid
        certificate = existing if is_ours else None
        is_issued = False
        if certificate and secret:
            steps, is_issued = _claim(subject, certificate, secret.metadata)
            part.upkeep += steps
        if node_type := _NODE_TYPES.get(body["metadata"]["labels"][_COMPONENT]):
            _follow(subject, node_type, name, certificate, is_issued, part)
    return part


def _disagreement(subject: Subject) -> list[Blocker]:
    """Pods with TLS and Pods without it cannot talk, and no Pod changes its mind."""
    wanted = tls.is_enabled(subject.cluster)
    if all(tls.is_used_by(head) == wanted for head in subject.pods.head.alive):
        return []
    message = (
        f"The running Pods were started {'without' if wanted else 'with'} TLS, and new ones cannot "
        "join them; suspend and resume the cluster to apply spec.tlsOptions"
    )
    return [Blocker("TLSChanged", message, event="TLSChanged")]


def _readiness(certificate: Document) -> Json:
    """Empty until cert-manager has judged the present spec."""
    generation = certificate.metadata.generation
    for condition in (certificate.part("status") or {}).get("conditions", ()):
        if (condition["type"], condition.get("observedGeneration")) == ("Ready", generation):
            return dict(condition)
    return {}


def _claim(subject: Subject, certificate: Document, secret: Meta) -> tuple[list[Step], bool]:
    """Makes the Secret go with its Certificate, and tells whether Pods may mount it.

    That owner reference is also the record that it has been issued, while it is issued anew.
    """
    meta = certificate.metadata
    owners = {owner.uid for owner in secret.owner_references if owner.kind == CERTIFICATE.kind}
    if secret.terminating or owners - {meta.uid}:
        return [], False  # An earlier authority signed it, and it is on its way out.
    if not owners and _readiness(certificate).get("status") != "True":
        return [], False
    if owners and labels.CLUSTER in secret.labels:
        return [], True
    metadata: Json = {"labels": {labels.CLUSTER: subject.cluster.metadata.name}}
    if not owners:
        ours = owner_reference(CERTIFICATE, meta) | {"controller": False}
        del ours["blockOwnerDeletion"]
        metadata["ownerReferences"] = [*msgspec.to_builtins(secret.owner_references), ours]
    why = f"Set Secret {secret.name} to go with its Certificate"
    return [Patch(SECRET, secret, {"metadata": metadata}, why=why)], True


def _follow(
    subject: Subject,
    node_type: str,
    name: str,
    certificate: Document | None,
    is_issued: bool,
    part: Part,
) -> None:
    """Holds Pods until the first issue, and hurries those that wait for a later one."""
    ready = _readiness(certificate) if certificate else {}
    unready = [pod for some in _members(subject, node_type) for pod in some.unready]
    if certificate and is_issued and ready.get("status") == "True":
        listed = set(certificate.part("spec").get("ipAddresses", ()))
        part.upkeep += (_hurry(pod) for pod in unready if _is_kept_waiting(pod, listed))
        return
    detail = (
        f": {ready['message']}" if ready.get("status") == "False" and "message" in ready else ""
    )
    message = f"Waiting for cert-manager to issue Certificate {name}{detail}"
    if not is_issued:
        part.hold(Blocker("WaitingForCertificate", message, Weight.PROGRESS))
        part.deadlines.append(owned.RECHECK_SECONDS)
    elif unready or ready.get("reason") == "Expired":
        weight = Weight.PROGRESS if unready else Weight.FAULT
        part.blockers.append(Blocker("WaitingForCertificate", message, weight))


def _is_kept_waiting(pod: Pod, listed: set[str]) -> bool:
    is_new = pod.status.phase == "Pending" and marks.ISSUED not in pod.metadata.annotations
    return is_new and pod.status.pod_ip in listed


def _hurry(pod: Pod) -> Step:
    why = f"Told Pod {pod.metadata.name} that its certificate is issued"
    return marks.annotate(pod, {marks.ISSUED: "true"}, why)


CONCERN = Concern((*_SOURCES.values(), SECRETS), _observe, _plan)
