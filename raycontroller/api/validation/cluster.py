"""Rules for a RayCluster, and for the cluster spec in a RayJob or a RayService."""

from collections.abc import Mapping, Sequence

from raycontroller.api import labels, limits
from raycontroller.api.cluster import HeadGroupSpec, RayCluster, RayClusterSpec
from raycontroller.api.memo import per_model
from raycontroller.api.validation import autoscaling, features, names, shapes, storage
from raycontroller.api.validation.problem import Path, Problem, Problems, at_least, one_of, quoted
from raycontroller.api.validation.templates import Group, Place, groups_of, has_containers

_RESOURCE_PARAMS = ("num-cpus", "num-gpus", "memory", "resources")
_SERVICE_TYPES = ("ClusterIP", "NodePort", "LoadBalancer", "ExternalName")


def validate_cluster(cluster: RayCluster) -> list[Problem]:
    meta, path = cluster.metadata, ("spec",)
    creator = meta.labels.get(labels.ORIGIN_KIND)
    return [
        *names.metadata(meta, limits.MAX_CLUSTER_NAME),
        *shapes.embedded(cluster.spec, path),
        *cluster_spec(cluster.spec, path, meta.annotations),
        *(_no_upgrades(cluster.spec, path, creator) if creator in ("RayJob", "RayService") else ()),
    ]


def child_cluster_spec(
    spec: RayClusterSpec, path: Path, annotations: Mapping[str, str], parent: str
) -> Problems:
    """A spec that passes gives a RayCluster that passes."""
    yield from cluster_spec(spec, path, annotations)
    yield from _no_upgrades(spec, path, parent)
    if spec.auth_options and spec.auth_options.enable_k8s_token_auth:
        yield Problem(
            (*path, "authOptions", "enableK8sTokenAuth"),
            f"is not supported in a {parent}",
            "remove it, to use a shared token",
        )


@per_model
def cluster_spec(
    spec: RayClusterSpec, path: Path, annotations: Mapping[str, str]
) -> Sequence[Problem]:
    return list(_spec(spec, path, annotations))


def _spec(spec: RayClusterSpec, path: Path, annotations: Mapping[str, str]) -> Problems:
    if (count := len(spec.worker_group_specs)) > limits.MAX_WORKER_GROUPS:
        mend = f"use at most {limits.MAX_WORKER_GROUPS:,}"
        yield Problem((*path, "workerGroupSpecs"), f"has {count:,} groups", mend)
        return
    groups = groups_of(spec, path)
    for group in groups:
        yield from _group(group)
    yield from _head_service(spec.head_group_spec, groups[0].path)
    yield from names.managed_by(path, spec.managed_by)
    yield from _group_names(spec, path)
    yield from _sizes(spec, path)
    yield from autoscaling.check(spec, path, groups)
    yield from storage.check(spec, path, groups[0], annotations)
    yield from features.check(spec, path, groups)


def _no_upgrades(spec: RayClusterSpec, path: Path, parent: str | None) -> Problems:
    if spec.upgrade_strategy and spec.upgrade_strategy.type:
        message = f"cannot be set for the cluster of a {parent}"
        yield Problem((*path, "upgradeStrategy", "type"), message, "remove it")


def _group(group: Group) -> Problems:
    spec, path = group.spec, group.path
    yield from has_containers(spec.template, (*path, "template"))
    yield from names.labels((*path, "labels"), spec.labels)
    if "labels" in spec.ray_start_params:
        mend = "move them to the group's `labels`"
        yield Problem((*path, "rayStartParams", "labels"), "is not supported", mend)
    for param, value in spec.ray_start_params.items():
        if len(value) > limits.MAX_START_PARAM:
            mend = f"use at most {limits.MAX_START_PARAM:,}"
            yield Problem((*path, "rayStartParams", param), f"has {len(value):,} characters", mend)
    for param in _RESOURCE_PARAMS if spec.resources else ():
        if spec.ray_start_params.get(param):
            message = "conflicts with the group's `resources`"
            yield Problem((*path, "rayStartParams", param), message, "keep only one of the two")


def _head_service(head: HeadGroupSpec, path: Path) -> Problems:
    yield from one_of((*path, "serviceType"), head.service_type or None, _SERVICE_TYPES)
    name = Place(head.head_service, (*path, "headService")).at("metadata", "name")
    yield from names.reference(name.path, name.text, "Service")


def _group_names(spec: RayClusterSpec, path: Path) -> Problems:
    taken = {labels.HEAD_GROUP: "the head's group"}
    for index, group in enumerate(spec.worker_group_specs):
        name, here = group.group_name, (*path, "workerGroupSpecs", index, "groupName")
        if not name or not names.is_label_value(name):
            yield Problem(here, f"{quoted(name)} cannot label a Pod", names.LABEL_MEND)
        elif name in taken:
            yield Problem(here, f"{quoted(name)} is also the name of {taken[name]}", "rename it")
        taken.setdefault(name, f"workerGroupSpecs[{index}]")


def _sizes(spec: RayClusterSpec, path: Path) -> Problems:
    pods = 0
    for index, group in enumerate(spec.worker_group_specs):
        here = (*path, "workerGroupSpecs", index)
        yield from at_least((*here, "minReplicas"), group.min_replicas, 0)
        yield from at_least((*here, "maxReplicas"), group.max_replicas, 0)
        yield from at_least((*here, "numOfHosts"), group.num_of_hosts, 1)
        if group.min_replicas > group.max_replicas >= 0:
            message = f"is {group.min_replicas}, above maxReplicas of {group.max_replicas}"
            yield Problem((*here, "minReplicas"), message, "lower it, or raise maxReplicas")
        if group.num_of_hosts > limits.MAX_PODS_PER_CLUSTER:  # Even with no replica yet.
            mend = f"use at most {limits.MAX_PODS_PER_CLUSTER:,}"
            yield Problem((*here, "numOfHosts"), f"is {group.num_of_hosts}", mend)
        else:
            pods += max(group.desired_pods, 0)
    if pods > limits.MAX_PODS_PER_CLUSTER:
        mend = f"lower `replicas` to stay within {limits.MAX_PODS_PER_CLUSTER:,}"
        yield Problem((*path, "workerGroupSpecs"), f"asks for {pods:,} Pods", mend)
