"""Builds a job's RayCluster. The spec must be valid."""

from raycontroller import scheduling
from raycontroller.api import known, labels
from raycontroller.api.cluster import RayCluster
from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.job import attempt, submitter
from raycontroller.kube.objects import Json
from raycontroller.runtime.children import owner_reference

_NOT_COPIED = (attempt.BINDING, known.LAST_APPLIED)


def cluster(job: RayJob, settings: Settings) -> Json:
    meta, spec = job.metadata, job.spec
    assert spec.ray_cluster_spec
    annotations = {k: v for k, v in meta.annotations.items() if k not in _NOT_COPIED}
    body: Json = {
        "apiVersion": RAY_CLUSTER.api_version,
        "kind": RAY_CLUSTER.kind,
        "metadata": {
            "name": job.status.ray_cluster_name,
            "namespace": meta.namespace,
            "labels": meta.labels
            | labels.origin("RayJob", meta.name)
            | {labels.SUBMISSION_MODE: spec.submission_mode},
            "annotations": annotations,
            "ownerReferences": [owner_reference(RAY_JOB, meta)],
        },
        "spec": spec.ray_cluster_spec.dump(),
    }
    head = body["spec"]["headGroupSpec"]["template"]["spec"]
    if submitter.has_own_command(job) and _must_stay_down(job, body, settings):
        head.setdefault("restartPolicy", "Never")
    if spec.submission_mode == SubmissionMode.SIDECAR:
        submitter.add_sidecar(head, job, RayCluster.model_validate(body), settings)
        annotations[known.NO_HEAD_RESTART] = "true"
    if settings.batch_scheduler:
        gang = submitter.gang(job, RayCluster.model_validate(body))
        marks = scheduling.chosen(settings).marks(gang, "")
        body["metadata"]["labels"] |= marks.labels
        annotations |= marks.annotations
    return body


def _must_stay_down(job: RayJob, body: Json, settings: Settings) -> bool:
    """Whether to keep the kubelet from bringing back a head that has forgotten the job.

    Then only the operator can, and it ends the submitter as it does. The policy holds for the whole
    Pod, so this is not done at the cost of another container's restarts.
    """
    built = RayCluster.model_validate(body)
    has_company = (
        built.spec.head_group_spec.template["spec"]["containers"][1:]
        or built.spec.enable_in_tree_autoscaling
        or built.spec.history_server_options
        or settings.head_sidecar_containers
    )
    return submitter.may_submit_again(job, built) and not (built.fault_tolerant or has_company)
