"""Rules for a cluster's autoscaler, and for the fields that only it reads."""

from raycontroller.api.cluster import RayClusterSpec
from raycontroller.api.validation.problem import Path, Problem, Problems, at_least
from raycontroller.api.validation.templates import Group, Place, reserved
from raycontroller.api.version import ray_version

_V2_SWITCH = "RAY_enable_autoscaler_v2"
_USE_V2 = "set autoscalerOptions.version to v2"
_ENABLE = "set enableInTreeAutoscaling to true"
_FIRST_WITH_PRIORITY = (2, 56, 0)


def check(spec: RayClusterSpec, path: Path, groups: list[Group]) -> Problems:
    options = spec.autoscaler_options
    version = options.version if options else None
    switch = groups[0].ray.at("env").named(_V2_SWITCH)
    switched_on = switch is not None and switch.at("value").text in ("1", "true")
    if options:
        here = (*path, "autoscalerOptions")
        yield from at_least((*here, "idleTimeoutSeconds"), options.idle_timeout_seconds, 0)
        env = Place(options.env, (*here, "env"))
        yield from reserved(env, "name", ("KUBERAY_GEN_AUTOSCALER_START_CMD",), "itself")
    if spec.enable_in_tree_autoscaling:
        if switch and version:
            message = f"{_V2_SWITCH} conflicts with autoscalerOptions.version"
            yield Problem(switch.path, message, "remove the variable")
        if version == "v2":
            yield from _never_restart(groups)
    elif switch and switched_on:
        yield Problem(switch.path, f"{_V2_SWITCH} needs the autoscaler", f"{_ENABLE}, or remove it")
    yield from _workers(spec, path, explicit_v2=version == "v2" or switched_on)
    yield from _idle_termination(spec, path, version)


def _never_restart(groups: list[Group]) -> Problems:
    for group in groups:
        policy = group.pod.at("restartPolicy")
        if policy.text not in ("", "Never"):
            yield Problem(policy.path, "must be Never with autoscaler v2", "remove it")


def _workers(spec: RayClusterSpec, path: Path, *, explicit_v2: bool) -> Problems:
    for index, group in enumerate(spec.worker_group_specs):
        here = (*path, "workerGroupSpecs", index)
        if group.suspend and spec.enable_in_tree_autoscaling:
            mend = "set its minReplicas and maxReplicas to 0 instead"
            yield Problem((*here, "suspend"), "cannot be used with the autoscaler", mend)
        if group.idle_timeout_seconds is not None:
            yield from at_least((*here, "idleTimeoutSeconds"), group.idle_timeout_seconds, 0)
            if not explicit_v2:
                yield Problem((*here, "idleTimeoutSeconds"), "needs autoscaler v2", _USE_V2)
        if group.priority and not explicit_v2:
            yield Problem((*here, "priority"), "needs autoscaler v2", _USE_V2)
        if group.priority and (ray_version(spec.ray_version) or ()) < _FIRST_WITH_PRIORITY:
            yield Problem((*here, "priority"), "needs Ray 2.56 or later", "say so in rayVersion")


def _idle_termination(spec: RayClusterSpec, path: Path, version: str | None) -> Problems:
    if not (options := spec.idle_termination_options):
        return
    here = (*path, "idleTerminationOptions")
    yield from at_least((*here, "timeoutSeconds"), options.timeout_seconds, 0)
    if not spec.enable_in_tree_autoscaling:
        yield Problem(here, "needs the autoscaler", _ENABLE)
    elif version == "v1":
        yield Problem(here, "needs autoscaler v2", _USE_V2)
