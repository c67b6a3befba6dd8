"""Warnings about a cluster spec, wherever it stands. Its JSON may have any shape."""

import re
from decimal import Decimal
from typing import Any

from raycontroller.api import quantity
from raycontroller.api.cluster import INT32_MAX, RayClusterSpec, WorkerGroupSpec
from raycontroller.api.pods import is_gpu
from raycontroller.api.validation.problem import Path, Problem, Problems, closest, quoted
from raycontroller.api.validation.templates import Group, groups_of
from raycontroller.api.version import ray_version

# Only the tags of Ray's own images, from any mirror, are known to be Ray's version.
_RAY_IMAGE = re.compile(r"(?:^|/)ray(?:-ml|-llm)?:(\w[-\w.]*)", re.ASCII)
_PYTHON_TAG = re.compile(r"-py(3[0-9]+)")
# The operator adds these where they are needed, so a template may mount them.
_ADDED_VOLUMES = ("shared-mem", "ray-logs", "ray-tls", "ray-token", "gcs-storage")


def check(spec: RayClusterSpec, path: Path) -> Problems:
    groups = groups_of(spec, path)
    yield from _versions(spec, path, groups)
    for group in groups:
        yield from _start_params(group)
        yield from _gpus(group)
        yield from _containers(group)
        if isinstance(group.spec, WorkerGroupSpec):
            yield from _bounds(spec, group.spec, group.path)
            yield from _group_name(group.spec.group_name, group.path)
        if spec.enable_in_tree_autoscaling:
            yield from _cpus(group)
    if spec.autoscaler_options and not spec.enable_in_tree_autoscaling:
        mend = "set enableInTreeAutoscaling to true, or remove them"
        yield Problem((*path, "autoscalerOptions"), "have no effect without the autoscaler", mend)


def _tag(group: Group) -> str:
    match = _RAY_IMAGE.search(group.ray.at("image").text)
    return match[1] if match else ""


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def _versions(spec: RayClusterSpec, path: Path, groups: list[Group]) -> Problems:
    head_tag = _tag(groups[0])
    head, head_python = ray_version(head_tag), _PYTHON_TAG.search(head_tag)
    if head and (stated := ray_version(spec.ray_version)) and stated != head:
        message = f"is {_dotted(stated)}, but the head's image has Ray {_dotted(head)}"
        yield Problem((*path, "rayVersion"), message, "make them agree")
    for group in groups[1:]:
        tag, image = _tag(group), (*group.ray.path, "image")
        mend = "Ray refuses such a worker, so use the head's version"
        if head and (version := ray_version(tag)) and version != head:
            yield Problem(image, f"has Ray {_dotted(version)}, the head {_dotted(head)}", mend)
        if head_python and (python := _PYTHON_TAG.search(tag)) and python[1] != head_python[1]:
            yield Problem(image, f"has py{python[1]}, the head py{head_python[1]}", mend)


def _amount(value: Any) -> Decimal | None:
    try:
        return quantity.parse(value) if isinstance(value, str | int | float) else None
    except quantity.QuantityError:
        return None


def _start_params(group: Group) -> Problems:
    for key in group.spec.ray_start_params:
        if key != (flag := key.lstrip("-").replace("_", "-")):
            here = (*group.path, "rayStartParams", key)
            yield Problem(here, "is not how `ray start` spells flags", f"write {quoted(flag)}")
    for key, value in group.spec.resources.items():
        if _amount(value) is None:
            message = f"{quoted(value)} is not a quantity, so Ray is not told of it"
            yield Problem((*group.path, "resources", key), message, "write it as in 2 or 4Gi")


def _gpus(group: Group) -> Problems:
    stated = _amount(group.spec.ray_start_params.get("num-gpus"))
    limits = group.ray.at("resources", "limits").mapping
    limit = sum(_amount(value) or 0 for key, value in limits.items() if is_gpu(key))
    # A claim brings GPUs that no limit shows.
    if stated is not None and stated != limit and not group.ray.at("resources", "claims").value:
        yield Problem(
            (*group.path, "rayStartParams", "num-gpus"),
            f"is {stated:f}, but the container's GPU limit is {limit}",
            "remove it, and Ray is told the limit",
        )


def _containers(group: Group) -> Problems:
    volumes = [volume.at("name").text for volume in group.pod.at("volumes").items()]
    for container in group.pod.at("initContainers").items() + group.pod.at("containers").items():
        if not container.at("image").value:
            yield Problem((*container.path, "image"), "is missing", "name the container's image")
        limits = container.at("resources", "limits").mapping
        requests = container.at("resources", "requests")
        for key, value in requests.mapping.items():
            request, limit = _amount(value), _amount(limits.get(key))
            if request is not None and limit is not None and request > limit:
                message = f"is above its limit of {limits[key]}, so the Pod is refused"
                yield Problem((*requests.path, key), message, "lower it, or raise the limit")
        for mount in container.at("volumeMounts").items():
            name = mount.at("name")
            if name.text and name.text not in (*volumes, *_ADDED_VOLUMES):
                near = closest(name.text, volumes)
                mend = f"did you mean {quoted(near)}?" if near else "add it to `volumes`"
                yield Problem(name.path, f"{quoted(name.text)} is no volume of this Pod", mend)


def _group_name(name: str, path: Path) -> Problems:
    """No error, as the group may never have Pods, and must not stop those of the others."""
    if "_" in name:
        yield Problem((*path, "groupName"), "has '_', which its Pods' names may not", "use '-'")


def _bounds(spec: RayClusterSpec, group: WorkerGroupSpec, path: Path) -> Problems:
    low, high = group.min_replicas, group.max_replicas
    if low <= high and group.replicas and not low <= group.replicas <= high:
        message = f"is {group.replicas}, but is held between {low} and {high}"
        yield Problem((*path, "replicas"), message, "change it, or minReplicas and maxReplicas")
    elif not spec.enable_in_tree_autoscaling and max(low, group.replicas) < high < INT32_MAX:
        yield Problem(
            (*path, "maxReplicas"),
            f"is {high}, but without the autoscaler the group stays at {group.desired_replicas}",
            "set enableInTreeAutoscaling to true, or remove maxReplicas",
        )


def _cpus(group: Group) -> Problems:
    resources = group.ray.at("resources")
    figures = (
        group.spec.resources.get("CPU"),
        group.spec.ray_start_params.get("num-cpus"),
        resources.at("limits", "cpu").value,
        resources.at("requests", "cpu").value,
    )
    if group.ray.value and all(figure is None for figure in figures):
        message = "gives no CPU figure, without which the autoscaler fails"
        yield Problem(resources.path, message, "add a CPU limit, or num-cpus to rayStartParams")
