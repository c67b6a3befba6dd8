"""The series of each RayCluster, RayJob and RayService: KubeRay's, and what is blocked.

All are worked out from the objects as they stand, so none is lost in a restart, and each vanishes
with its object. Only the few fields needed are decoded, never a whole model.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import msgspec
from prometheus_client import Metric

from raycontroller.api import labels
from raycontroller.api.views import Condition, Pod
from raycontroller.cluster import accelerators
from raycontroller.kube.objects import Document, View

HELP = {
    "kuberay_cluster_info": "A RayCluster, and the kind that made it.",
    "kuberay_cluster_condition_provisioned": "Whether all of its Pods have been ready.",
    "kuberay_cluster_provisioned_duration_seconds": "From its creation until they were.",
    "kuberay_job_info": "A RayJob.",
    "kuberay_job_deployment_status": "Its jobDeploymentStatus.",
    "kuberay_job_execution_duration_seconds": "From the start of its last attempt to its end.",
    "kuberay_service_info": "A RayService.",
    "kuberay_service_condition_ready": "Whether it serves.",
    "kuberay_service_condition_upgrade_in_progress": "Whether it has a pending cluster.",
    "raycontroller_cluster_blocked": "A RayCluster that should be ready and is not, and why.",
    "raycontroller_cluster_blocked_accelerators": "What such a cluster's scheduled Pods hold.",
}

type _Sample = tuple[str, dict[str, str], float]


@dataclass(frozen=True, slots=True)
class Snapshot:
    clusters: Sequence[Document] = ()
    jobs: Sequence[Document] = ()
    services: Sequence[Document] = ()
    pods: Sequence[Pod] = ()


class _Status(View, frozen=True):
    conditions: tuple[Condition, ...] | None = None
    job_deployment_status: str = ""
    start_time: datetime | None = None
    end_time: datetime | None = None
    failed: int = 0

    def condition(self, type: str) -> Condition:
        return next((c for c in self.conditions or () if c.type == type), Condition(type))

    def flag(self, type: str) -> dict[str, str]:
        return {"condition": "true" if self.condition(type).status == "True" else "false"}


_decode_status = msgspec.json.Decoder(_Status).decode


def of(snapshot: Snapshot) -> list[Metric]:
    families = {name: Metric(name, text, "gauge") for name, text in HELP.items()}
    pods: dict[str | None, list[Pod]] = {}
    for pod in snapshot.pods:
        pods.setdefault(pod.metadata.controller_uid, []).append(pod)

    def cluster(document: Document, status: _Status) -> Iterator[_Sample]:
        yield from _cluster(document, status)
        yield from _blocked(document, status, pods.get(document.metadata.uid, ()))

    kinds = [(snapshot.clusters, cluster), (snapshot.jobs, _job), (snapshot.services, _service)]
    for documents, samples in kinds:
        for document in documents:
            meta = document.metadata
            identity = {"name": meta.name, "namespace": meta.namespace, "uid": meta.uid}
            # One object that cannot be read must not cost the others their series.
            with suppress(ValueError, LookupError, TypeError):
                status = _decode_status(document.parts.get("status", b"{}"))
                for name, extra, value in samples(document, status):
                    families[name].add_sample(name, identity | extra, value)
    return list(families.values())


def _cluster(document: Document, status: _Status) -> Iterator[_Sample]:
    meta = document.metadata
    yield "kuberay_cluster_info", {"owner_kind": meta.labels.get(labels.ORIGIN_KIND, "None")}, 1
    yield "kuberay_cluster_condition_provisioned", status.flag("RayClusterProvisioned"), 1
    provisioned = status.condition("RayClusterProvisioned")
    if (
        provisioned.status == "True"
        and provisioned.last_transition_time
        and meta.creation_timestamp
    ):
        seconds = (provisioned.last_transition_time - meta.creation_timestamp).total_seconds()
        yield "kuberay_cluster_provisioned_duration_seconds", {}, seconds


def _blocked(document: Document, status: _Status, pods: Sequence[Pod]) -> Iterator[_Sample]:
    ready = status.condition("Ready")
    resting = status.condition("RayClusterSuspended").status == "True"
    if ready.status != "False" or resting or document.metadata.terminating:
        return
    yield "raycontroller_cluster_blocked", {"reason": ready.reason}, 1
    for resource, count in accelerators.held(document.part("spec"), pods).items():
        yield "raycontroller_cluster_blocked_accelerators", {"resource": resource}, count


def _job(document: Document, status: _Status) -> Iterator[_Sample]:
    state = status.job_deployment_status
    yield "kuberay_job_info", {}, 1
    yield "kuberay_job_deployment_status", {"deployment_status": state}, 1
    if status.start_time and status.end_time:
        retries = max(status.failed - (state == "Failed"), 0)
        extra = {"job_deployment_status": state, "retry_count": str(retries)}
        seconds = (status.end_time - status.start_time).total_seconds()
        yield "kuberay_job_execution_duration_seconds", extra, seconds


def _service(document: Document, status: _Status) -> Iterator[_Sample]:
    yield "kuberay_service_info", {}, 1
    yield "kuberay_service_condition_ready", status.flag("Ready"), 1
    yield "kuberay_service_condition_upgrade_in_progress", status.flag("UpgradeInProgress"), 1
