"""Rules for a RayJob, and for the job template in a RayCronJob."""

import json
from collections.abc import Mapping
from functools import lru_cache

from raycontroller.api import labels, limits, yaml
from raycontroller.api.job import RayJob, RayJobSpec, SubmissionMode
from raycontroller.api.validation import deletion, names, shapes
from raycontroller.api.validation.cluster import child_cluster_spec
from raycontroller.api.validation.problem import Path, Problem, Problems, at_least, one_of
from raycontroller.api.validation.templates import Place, has_containers

_MODES = tuple(SubmissionMode)


def validate_job(job: RayJob) -> list[Problem]:
    return [
        *names.metadata(job.metadata, limits.MAX_JOB_NAME),
        *shapes.embedded(job.spec, ("spec",)),
        *job_spec(job.spec, ("spec",), job.metadata.annotations),
    ]


def job_spec(spec: RayJobSpec, path: Path, annotations: Mapping[str, str]) -> Problems:
    yield from names.managed_by(path, spec.managed_by)
    yield from _submission(spec, path)
    yield from _mode(spec, path)
    yield from _lifetime(spec, path)
    yield from deletion.check(spec, path)
    here = (*path, "rayClusterSpec")
    if spec.ray_cluster_spec:
        yield from child_cluster_spec(spec.ray_cluster_spec, here, annotations, "RayJob")
    if spec.cluster_selector:
        yield from _selector(spec, path)
    elif not spec.ray_cluster_spec:
        yield Problem(here, "is missing", "add it, or name a cluster in clusterSelector")


def _submission(spec: RayJobSpec, path: Path) -> Problems:
    if spec.runtime_env_yaml and (error := _yaml_error(spec.runtime_env_yaml)):
        mend = "write a YAML mapping, such as `pip: [requests]`"
        yield Problem((*path, "runtimeEnvYAML"), error, mend)
    if spec.entrypoint_resources and not _is_resource_map(spec.entrypoint_resources):
        message, mend = "is not a JSON object of numbers", 'write it as in {"accelerator": 1}'
        yield Problem((*path, "entrypointResources"), message, mend)
    if spec.submitter_pod_template is not None:
        yield from has_containers(spec.submitter_pod_template, (*path, "submitterPodTemplate"))
    if config := spec.submitter_config:
        yield from at_least((*path, "submitterConfig", "backoffLimit"), config.backoff_limit, 0)


@lru_cache(maxsize=32)  # Every pass asks again. Few are kept, as each key may be a megabyte.
def _yaml_error(text: str) -> str | None:
    try:
        yaml.load_mapping(text)
    except yaml.YamlError as error:
        return str(error)
    return None


def _is_resource_map(text: str) -> bool:
    try:
        # NaN and Infinity are read as text, and so refused: Ray's JSON has neither.
        amounts = json.loads(text, parse_constant=str)
    except ValueError, RecursionError:
        return False
    return isinstance(amounts, dict) and all(type(n) in (int, float) for n in amounts.values())


def _mode(spec: RayJobSpec, path: Path) -> Problems:
    mode = spec.submission_mode
    yield from one_of((*path, "submissionMode"), mode, _MODES)
    if mode == SubmissionMode.INTERACTIVE and spec.backoff_limit > 0:
        message = "cannot be used in InteractiveMode, where nobody would submit the job again"
        yield Problem((*path, "backoffLimit"), message, "remove it")
    if mode != SubmissionMode.SIDECAR:
        return
    for field, given in (
        ("clusterSelector", bool(spec.cluster_selector)),
        ("submitterPodTemplate", spec.submitter_pod_template is not None),
        ("submitterConfig", spec.submitter_config is not None),
    ):
        if given:
            mend = "remove it, or use K8sJobMode"
            yield Problem((*path, field), "cannot be used in SidecarMode", mend)
    if cluster := spec.ray_cluster_spec:
        head = (*path, "rayClusterSpec", "headGroupSpec", "template")
        policy = Place(cluster.head_group_spec.template, head).at("spec", "restartPolicy")
        if policy.text not in ("", "Never"):
            yield Problem(policy.path, "must be Never in SidecarMode", "remove it")


def _lifetime(spec: RayJobSpec, path: Path) -> Problems:
    yield from at_least((*path, "backoffLimit"), spec.backoff_limit, 0)
    yield from at_least((*path, "activeDeadlineSeconds"), spec.active_deadline_seconds, 1)
    yield from at_least((*path, "preRunningDeadlineSeconds"), spec.pre_running_deadline_seconds, 1)
    yield from at_least((*path, "ttlSecondsAfterFinished"), spec.ttl_seconds_after_finished, 0)
    if spec.shutdown_after_job_finishes:
        return
    message, mend = "needs shutdownAfterJobFinishes", "set that to true"
    if spec.ttl_seconds_after_finished > 0:
        yield Problem((*path, "ttlSecondsAfterFinished"), message, mend)
    if spec.suspend:
        yield Problem((*path, "suspend"), message, mend)


def _selector(spec: RayJobSpec, path: Path) -> Problems:
    here = (*path, "clusterSelector", labels.CLUSTER)
    name = spec.cluster_selector.get(labels.CLUSTER)
    if not name:
        yield Problem(here, "is missing", "give the RayCluster's name under this key")
    yield from names.reference(here, name, "RayCluster")
    for field, given in (("suspend", spec.suspend), ("backoffLimit", spec.backoff_limit > 0)):
        if given:
            mend = "remove it, or give the job a cluster of its own"
            yield Problem((*path, field), "cannot be used with clusterSelector", mend)
