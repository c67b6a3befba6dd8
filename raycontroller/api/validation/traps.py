"""Warnings: what a valid manifest says, but its author hardly meant. The operator never asks."""

from raycontroller.api import labels
from raycontroller.api.annotations import OPTIONS, PREFIX
from raycontroller.api.cluster import RayCluster
from raycontroller.api.cronjob import RayCronJob
from raycontroller.api.job import RayJob, RayJobSpec, SubmissionMode
from raycontroller.api.kinds import RayObject
from raycontroller.api.service import RayService, RayServiceSpec
from raycontroller.api.validation import cluster_traps
from raycontroller.api.validation.problem import Path, Problem, Problems, closest
from raycontroller.api.validation.templates import Place, groups_of


def check(resource: RayObject) -> Problems:
    yield from _annotations(resource)
    match resource:
        case RayCluster():
            yield from cluster_traps.check(resource.spec, ("spec",))
        case RayJob():
            yield from _job(resource.spec, ("spec",))
        case RayCronJob():
            yield from _job(resource.spec.job_template, ("spec", "jobTemplate"))
        case RayService():
            yield from _service(resource.spec)


def _annotations(resource: RayObject) -> Problems:
    """An unknown name that is like no option's may be the operator's own bookkeeping."""
    names = [key.removeprefix(PREFIX) for key in OPTIONS]
    for key in resource.metadata.annotations:
        path = ("metadata", "annotations", key)
        if option := OPTIONS.get(key):
            # An owner hands all of its annotations down, whichever kind they are for.
            if resource.kind not in (*option.kinds, "RayCronJob") and not _is_child(resource):
                mend = f"put it on a {' or '.join(option.kinds)}"
                yield Problem(path, f"has no effect on a {resource.kind}", mend)
        elif key.startswith(PREFIX) and (near := closest(key.removeprefix(PREFIX), names)):
            yield Problem(path, "is not a known option", f"did you mean {PREFIX}{near}?")


def _is_child(resource: RayObject) -> bool:
    return labels.ORIGIN_KIND in resource.metadata.labels


def _job(spec: RayJobSpec, path: Path) -> Problems:
    submitter = Place(spec.submitter_pod_template, ()).at("spec", "containers", 0, "command")
    submits_itself = submitter.value or spec.submission_mode == SubmissionMode.INTERACTIVE
    if not submits_itself and not (spec.entrypoint or "").strip():
        yield Problem((*path, "entrypoint"), "is empty, so nothing runs", "give a command")
    if spec.submitter_pod_template and spec.submission_mode == SubmissionMode.HTTP:
        yield Problem((*path, "submitterPodTemplate"), "is not used in HTTPMode", "remove it")
    if not spec.ray_cluster_spec:
        return
    if spec.cluster_selector:
        message = "is not used, because clusterSelector is set"
        yield Problem((*path, "rayClusterSpec"), message, "keep one of the two")
        return
    if not spec.shutdown_after_job_finishes and not spec.deletion_strategy:
        yield Problem(
            (*path, "shutdownAfterJobFinishes"),
            "is not true, so the cluster keeps running after the job ends",
            "set it to true, or add a deletionStrategy",
        )
    yield from cluster_traps.check(spec.ray_cluster_spec, (*path, "rayClusterSpec"))


def _service(spec: RayServiceSpec) -> Problems:
    path = ("spec", "rayClusterConfig")
    if not spec.serve_config_v2:
        message = "is empty, so the service never becomes ready"
        yield Problem(("spec", "serveConfigV2"), message, "add the output of `serve build`")
    ports = groups_of(spec.ray_cluster_config, path)[0].ray.at("ports")
    names = [port.at("name").text for port in ports.items()]
    if names and not spec.serve_service and "serve" not in [n.partition("-")[0] for n in names]:
        message = "has no port named serve for requests to reach"
        yield Problem(ports.path, message, "add {name: serve, containerPort: 8000}")
    yield from cluster_traps.check(spec.ray_cluster_config, path)
