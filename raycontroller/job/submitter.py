"""Builds what runs `submit.py`: a Job, a sidecar, or a guard before the user's own command."""

import json
from copy import deepcopy
from functools import cache
from importlib.resources import files

from raycontroller import scheduling
from raycontroller.api import auth, fingerprint, labels, names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.api.pods import env_of, ray_container
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_JOB
from raycontroller.api.views import Job
from raycontroller.dashboard.endpoint import dashboard_port
from raycontroller.dashboard.jobs import permit_path
from raycontroller.job import attempt, entrypoint, request
from raycontroller.kube.objects import Json
from raycontroller.runtime.children import owner_reference
from raycontroller.scheduling.gang import SUBMITTER_GROUP, Gang

CONTAINER = "ray-job-submitter"
DIGEST = "raycontroller/submitter"
"""On the Job: what it was built from. KubeRay's Jobs lack it."""
ENDED = "The Ray job ended: "
"""Opens its termination message, which carries the verdict if the head is lost before we ask."""

_RETRIES = 2
# Kueue reserves exactly this for a default submitter.
_RESOURCES = {
    "requests": {"cpu": "500m", "memory": "200Mi"},
    "limits": {"cpu": "1", "memory": "1Gi"},
}
# Linux refuses an argument of 128 KiB.
_ARGUMENT_CHARS = 100_000
_GUARD_INHERITS = (
    *("image", "imagePullPolicy", "env", "envFrom"),
    *("resources", "securityContext", "volumeMounts"),
)


def dashboard_url(cluster: RayCluster, settings: Settings) -> str:
    return f"{names.head_host(cluster, settings.cluster_domain)}:{dashboard_port(cluster.spec)}"


def has_own_command(job: RayJob) -> bool:
    """Also asked of a spec that a bad edit has left without a container."""
    containers = (job.spec.submitter_pod_template or {}).get("spec", {}).get("containers")
    return bool(containers and containers[0].get("command"))


def obeys_permit(job: RayJob, existing: Job) -> bool:
    """Whether that Job runs `submit.py`, and so can start nothing without the operator's leave."""
    return DIGEST in existing.metadata.annotations and not has_own_command(job)


def may_submit_again(job: RayJob, cluster: RayCluster) -> bool:
    """Whether the user's command can start afresh without first waiting for a permit."""
    if job.spec.submission_mode != SubmissionMode.K8S_JOB or not has_own_command(job):
        return False
    template = _template(job, cluster)
    restarts_in_place = template["spec"].get("restartPolicy") == "OnFailure"
    return restarts_in_place or not _can_be_guarded(template, cluster)


def _can_be_guarded(template: Json, cluster: RayCluster) -> bool:
    """Only Ray's image is known to hold Python, and a light submitter must not have to pull it."""
    return bool(ray_container(template).get("image") == _default_container(cluster)["image"])


def may_start_early(job: RayJob, settings: Settings) -> bool:
    """Other containers may count on a ready cluster, and a gang must not count the submitter."""
    pod = (job.spec.submitter_pod_template or {}).get("spec", {})
    others = pod.get("initContainers") or pod.get("containers", [])[1:]
    timed = "activeDeadlineSeconds" in pod
    return not (others or timed or has_own_command(job) or settings.batch_scheduler)


def gang(job: RayJob, cluster: RayCluster) -> Gang:
    has_pod = job.spec.submission_mode == SubmissionMode.K8S_JOB
    return Gang(job, cluster.spec, _template(job, cluster)["spec"] if has_pod else None)


def _template(job: RayJob, cluster: RayCluster) -> Json:
    default = {"spec": {"restartPolicy": "Never", "containers": [_default_container(cluster)]}}
    return job.spec.submitter_pod_template or default


def batch_job(job: RayJob, cluster: RayCluster, settings: Settings) -> Json:
    marks = scheduling.chosen(settings).marks(gang(job, cluster), SUBMITTER_GROUP)
    template = marks.on(deepcopy(_template(job, cluster)))
    pod, container = template["spec"], ray_container(template)
    pod.setdefault("restartPolicy", "Never")  # A Job refuses the Pod's own default.
    address = dashboard_url(cluster, settings)
    _add_env(container, job, address)
    auth.for_client(cluster, settings).give(pod, container)
    if not has_own_command(job):
        container |= _command(job, container, address, "submitter", settings)
    elif _can_be_guarded(template, cluster):
        guard = {name: container[name] for name in _GUARD_INHERITS if name in container}
        guard |= {"name": "wait-for-permit"} | _command(job, guard, address, "guard", settings)
        pod["initContainers"] = [*pod.get("initContainers", ()), guard]

    ours = labels.origin("RayJob", job.metadata.name)
    ours[labels.CREATED_BY] = labels.STANDARD[labels.CREATED_BY]
    metadata = template.setdefault("metadata", {})
    metadata["labels"] = metadata.get("labels", {}) | ours
    retries = job.spec.submitter_config.backoff_limit if job.spec.submitter_config else None
    spec = {"backoffLimit": _RETRIES if retries is None else retries, "template": template}
    return {
        "apiVersion": "batch/v1",
        "kind": "Job",
        "metadata": {
            "name": job.metadata.name,
            "namespace": job.metadata.namespace,
            "labels": ours,
            "annotations": {DIGEST: fingerprint.digest(spec)},
            "ownerReferences": [owner_reference(RAY_JOB, job.metadata)],
        },
        "spec": spec,
    }


def add_sidecar(head_pod: Json, job: RayJob, cluster: RayCluster, settings: Settings) -> None:
    container = _default_container(cluster)
    address = f"127.0.0.1:{dashboard_port(cluster.spec)}"
    _add_env(container, job, address)
    auth.for_client(cluster, settings).give(head_pod, container)
    container |= _command(job, container, address, "sidecar", settings)
    head_pod["containers"].append(container)
    head_pod["restartPolicy"] = "Never"


def _default_container(cluster: RayCluster) -> Json:
    image = ray_container(cluster.spec.head_group_spec.template).get("image", "")
    return {"name": CONTAINER, "image": image, "resources": deepcopy(_RESOURCES)}


def _add_env(container: Json, job: RayJob, address: str) -> None:
    ours = {
        "PYTHONUNBUFFERED": "1",
        "RAY_DASHBOARD_ADDRESS": address,
        "RAY_JOB_SUBMISSION_ID": _literal(job.status.job_id or ""),
        request.ATTEMPT_VARIABLE: str(request.attempt_number(job)),
    }
    entries = ({"name": name, "value": value} for name, value in ours.items())
    container["env"] = [*container.get("env", ()), *entries]


def _command(job: RayJob, container: Json, address: str, role: str, settings: Settings) -> Json:
    body = {"entrypoint": "", "submission_id": job.status.job_id}
    if role != "guard":
        body = request.build(job)
    written = body["entrypoint"] or ""
    template = job.spec.submitter_pod_template
    declared = env_of(ray_container(template)) if template else {}
    orders = {
        "role": role,
        "lastWords": ENDED,
        "address": address,
        "permit": permit_path(attempt.key(job)),
        "request": body | {"entrypoint": entrypoint.unescape(written)},
        "variables": entrypoint.variables(written),
        "declared": sorted(declared.keys() - {auth.TOKEN}),
        "envFrom": "envFrom" in container,
    }
    # ASCII without a dollar: neither Kubernetes nor the locale can change it, wherever it is cut.
    text = json.dumps(orders).replace("$", "\\u0024")
    shell = ["/bin/bash", "-cl", 'exec "$@"', "--"] if settings.login_shell else []
    return {
        "command": [*shell, "python", "-c", _script()],
        "args": [text[at : at + _ARGUMENT_CHARS] for at in range(0, len(text), _ARGUMENT_CHARS)],
    }


@cache
def _script() -> str:
    return _literal(files(__package__).joinpath("submit.py").read_text())


def _literal(text: str) -> str:
    """Kubernetes expands `$(NAME)` in commands and variables, and turns `$$` into `$`."""
    return text.replace("$", "$$")
