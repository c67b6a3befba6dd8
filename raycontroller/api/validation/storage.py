"""Rules for fault tolerance: where a cluster's control store keeps its state."""

from collections.abc import Mapping

from raycontroller.api import known
from raycontroller.api.cluster import RayClusterSpec
from raycontroller.api.cluster_options import GcsFaultToleranceOptions
from raycontroller.api.meta import Model, json_name
from raycontroller.api.validation import names
from raycontroller.api.validation.problem import Path, Problem, Problems
from raycontroller.api.validation.templates import Group, reserved

_OPTIONS = "gcsFaultToleranceOptions"
_REDIS_FIELDS = ("redis_address", "redis_username", "redis_password", "external_storage_namespace")
_CLAIM_FIELDS = ("size", "storage_class_name", "access_modes")


def check(
    spec: RayClusterSpec, path: Path, head: Group, annotations: Mapping[str, str]
) -> Problems:
    options = spec.gcs_fault_tolerance_options
    yield from _moved(head, "redis-username", "REDIS_USERNAME", "redisUsername")
    if options is None:
        address = head.ray.at("env").named("RAY_REDIS_ADDRESS")
        if address and not known.asks_for_fault_tolerance(annotations):
            message = "RAY_REDIS_ADDRESS is set, but fault tolerance is off"
            yield Problem(address.path, message, f"move it to {_OPTIONS}.redisAddress")
        return
    for key in (known.FAULT_TOLERANT, known.STORAGE_NAMESPACE):
        if annotations.get(key):
            path_to_key = ("metadata", "annotations", key)
            yield Problem(path_to_key, f"conflicts with {_OPTIONS}", "remove the annotation")
    yield from _moved(head, "redis-password", "REDIS_PASSWORD", "redisPassword")
    yield from _moved(head, None, "RAY_REDIS_ADDRESS", "redisAddress")
    if options.backend == "rocksdb":
        yield from _rocksdb(options, (*path, _OPTIONS), head)
    elif options.storage:
        mend = "remove it, or set backend to rocksdb"
        yield Problem((*path, _OPTIONS, "storage"), "is not used with Redis", mend)


def _moved(head: Group, param: str | None, variable: str, field: str) -> Problems:
    """A Redis setting that is given on the head, and belongs in the options."""
    mend = f"move it to {_OPTIONS}.{field}"
    if param and head.spec.ray_start_params.get(param):
        yield Problem((*head.path, "rayStartParams", param), "cannot be set here", mend)
    if entry := head.ray.at("env").named(variable):
        yield Problem(entry.path, f"{variable} cannot be set here", mend)


def _rocksdb(options: GcsFaultToleranceOptions, path: Path, head: Group) -> Problems:
    yield from _unused(options, path, _REDIS_FIELDS, "rocksdb")
    if options.storage and (claim := options.storage.claim_name):
        yield from names.reference((*path, "storage", "claimName"), claim, "claim")
        yield from _unused(options.storage, (*path, "storage"), _CLAIM_FIELDS, "claimName")
    why, mounts = "for rocksdb", head.ray.at("volumeMounts")
    variables = ("RAY_gcs_storage", "RAY_gcs_storage_path")
    yield from reserved(head.ray.at("env"), "name", variables, why)
    yield from reserved(head.pod.at("volumes"), "name", ("gcs-storage",), why)
    yield from reserved(mounts, "name", ("gcs-storage",), why)
    yield from reserved(mounts, "mountPath", ("/data/gcs",), why)


def _unused(model: Model, path: Path, fields: tuple[str, ...], rival: str) -> Problems:
    for field in fields:
        if getattr(model, field):
            yield Problem((*path, json_name(field)), f"is not used with {rival}", "remove it")
