"""Runs each operator on a control plane of its own, with a namespace for each manifest."""

import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from e2e.compare.objects import Flat, flatten_all
from e2e.harness.api import Api, ApiError, Json, NotFound
from e2e.harness.extensions import CertManager
from e2e.harness.kube import Kube, is_true, name_of
from e2e.harness.kubelet import Kubelet
from e2e.harness.operator import Operator
from e2e.local.cache import step
from e2e.local.control_plane import control_plane

_RAY_KINDS = ("RayCluster", "RayJob", "RayService")
_NEEDED_KINDS = ("ServiceAccount", "Secret", "PersistentVolumeClaim")
_CREATED_KINDS = (
    *("RayCluster", "Job", "Pod", "Service", "Secret", "PersistentVolumeClaim"),
    *("ServiceAccount", "Role", "RoleBinding", "Ingress", "NetworkPolicy"),
)
_METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"}
# What we serve unasked, KubeRay serves behind these gates.
_PEER_FLAGS = (
    "--feature-gates=RayClusterNetworkPolicy=true,GCSFaultToleranceEmbeddedStorage=true,"
    "RayClusterHistoryServer=true,RayClusterMTLS=true",
    "--reconcile-concurrency=16",
)
_QUIET_SECONDS = 8  # Outlasts two of KubeRay's pauses between passes.
_POLL_SECONDS = 2


@dataclass(frozen=True)
class Outcome:
    file: Path
    ours: dict[str, Flat]
    peers: dict[str, Flat]


def run_both(
    peer: Path, files: Sequence[Path], crds: Sequence[Path] = (), scheduler: str = ""
) -> list[Outcome]:
    """One outcome for each file that holds a Ray object which the API server takes."""
    manifests = {file: found for file in files if (found := _read(file))}
    ours, peers = (_run(manifests, each, crds, scheduler) for each in (None, peer))
    return [Outcome(file, ours[file], peers[file]) for file in ours]


def _run(
    manifests: dict[Path, list[Json]], peer: Path | None, crds: Sequence[Path], scheduler: str
) -> dict[Path, dict[str, Flat]]:
    with ExitStack() as stack:
        api = Api(stack.enter_context(control_plane()).cluster)
        kinds = [*_CREATED_KINDS, *_install(api, crds)]
        log = Path(stack.enter_context(TemporaryDirectory()), "operator.log")
        operator = Operator(api.cluster.kubeconfig, None, log, peer)
        stack.callback(operator.kill)
        operator.start(*(_PEER_FLAGS if peer else ()), f"--batch-scheduler={scheduler}")
        with step(f"Giving {len(manifests)} manifests to {'KubeRay' if peer else 'raycontroller'}"):
            namespaces = {file: _apply(api, file, found) for file, found in manifests.items()}
            signed = filter(None, namespaces.values()) if "Certificate" in kinds else ()
            signers = [CertManager(Kube(api, name), log.with_name(name)) for name in signed]
            _settle(api, kinds, operator, signers)
        created = defaultdict(list)
        for thing in _owned(api, kinds):
            created[thing["metadata"]["namespace"]].append(thing)
    return {file: flatten_all(created[name], name) for file, name in namespaces.items() if name}


def _install(api: Api, crds: Sequence[Path]) -> list[str]:
    """Returns their kinds."""
    kube = Kube(api, "default")
    installed = [each for file in crds for each in kube.apply_file(file)]
    for each in installed:
        kube.wait_for("crd", each, lambda found: is_true(found, "Established"))
    return [each["spec"]["names"]["kind"] for each in installed]


def _read(file: Path) -> list[Json]:
    """The Ray objects, after what the API server or an operator wants to exist for them."""
    try:
        documents = [
            each for each in yaml.safe_load_all(file.read_text()) if isinstance(each, dict)
        ]
    except yaml.YAMLError:
        print(f"Skipped {file}: it is not YAML", file=sys.stderr)
        return []
    ray = [each for each in documents if each.get("kind") in _RAY_KINDS]
    return ray and [each for each in documents if each.get("kind") in _NEEDED_KINDS] + ray


def _apply(api: Api, file: Path, documents: list[Json]) -> str | None:
    """Returns the new namespace, unless the file is refused."""
    kube = Kube.in_new_namespace(api)
    try:
        for document in documents:
            metadata = document.get("metadata", {}) | {"namespace": kube.namespace}
            if prefix := metadata.pop("generateName", None):  # Both sides need the same name.
                metadata.setdefault("name", f"{prefix}1")
            kube.create(document | {"metadata": metadata})
    except ApiError as error:
        print(f"Skipped {file}: {error}", file=sys.stderr)
        return None
    return kube.namespace


def _settle(api: Api, kinds: list[str], operator: Operator, signers: list[CertManager]) -> None:
    """Meanwhile issues certificates, and makes RayJobs' Pods ready to get their submitters."""
    seen: set[str] = set()
    changed = time.monotonic()
    while True:
        operator.raise_if_crashed()
        if sum(signer.issue() for signer in signers):
            changed = time.monotonic()
        quiet = time.monotonic() - changed > _QUIET_SECONDS
        owned = _owned(api, kinds, _METADATA_ONLY)
        new = [thing for thing in owned if thing["metadata"]["uid"] not in seen]
        if quiet and not new:
            return
        of_jobs = {each["metadata"]["uid"] for each in owned if _owner(each)["kind"] == "RayJob"}
        for thing in new:
            if thing["kind"] == "Pod" and _owner(thing)["uid"] in of_jobs:
                with suppress(NotFound):
                    Kubelet(Kube(api, thing["metadata"]["namespace"])).ready(name_of(thing))
            seen.add(thing["metadata"]["uid"])
            changed = time.monotonic()
        time.sleep(_POLL_SECONDS)


def _owned(api: Api, kinds: list[str], headers: dict[str, str] | None = None) -> list[Json]:
    """All that Ray objects own, in every namespace."""
    return [
        thing | {"kind": kind}
        for kind in kinds
        for thing in api.send("GET", api.path(kind, None), headers=headers).json()["items"] or ()
        if _owner(thing).get("kind") in _RAY_KINDS
    ]


def _owner(thing: Json) -> Json:
    return next(iter(thing["metadata"].get("ownerReferences", ())), {})
