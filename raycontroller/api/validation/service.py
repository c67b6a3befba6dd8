"""Rules for a RayService.

`serveConfigV2` is not judged here: a bad one must not stop the rest from being reconciled.
"""

from datetime import timedelta

from raycontroller.api import duration, limits
from raycontroller.api.known import INITIALIZING_TIMEOUT
from raycontroller.api.meta import ObjectMeta
from raycontroller.api.service import RayService, RayServiceSpec, UpgradeType
from raycontroller.api.validation import names, shapes
from raycontroller.api.validation.cluster import child_cluster_spec
from raycontroller.api.validation.problem import Problem, Problems, at_least, one_of, quoted
from raycontroller.api.validation.templates import Place

_CLUSTER = ("spec", "rayClusterConfig")


def validate_service(service: RayService) -> list[Problem]:
    meta, spec = service.metadata, service.spec
    delay = spec.ray_cluster_deletion_delay_seconds
    return [
        *names.metadata(meta, limits.MAX_SERVICE_NAME),
        *_timeout(meta),
        *shapes.embedded(spec, ("spec",)),
        *names.managed_by(("spec",), spec.managed_by),
        *at_least(("spec", "rayClusterDeletionDelaySeconds"), delay, 0),
        *_service_names(spec),
        *_upgrade(spec),
        *child_cluster_spec(spec.ray_cluster_config, _CLUSTER, meta.annotations, "RayService"),
    ]


def _timeout(meta: ObjectMeta) -> Problems:
    if not (text := meta.annotations.get(INITIALIZING_TIMEOUT)):
        return
    try:
        if duration.parse_or_seconds(text) > timedelta():
            return
    except duration.DurationError:
        pass
    mend = "use a duration above zero, such as 90s or 1h30m"
    yield Problem(("metadata", "annotations", INITIALIZING_TIMEOUT), f"is {quoted(text)}", mend)


def _service_names(spec: RayServiceSpec) -> Problems:
    head_service = spec.ray_cluster_config.head_group_spec.head_service
    head = Place(head_service, (*_CLUSTER, "headGroupSpec", "headService")).at("metadata", "name")
    if head.text:
        yield Problem(head.path, "would be shared by both clusters of an upgrade", "remove it")
    serve = Place(spec.serve_service, ("spec", "serveService")).at("metadata", "name")
    yield from names.reference(serve.path, serve.text, "Service")


def _upgrade(spec: RayServiceSpec) -> Problems:
    if not (strategy := spec.upgrade_strategy):
        return
    yield from one_of(("spec", "upgradeStrategy", "type"), strategy.type, tuple(UpgradeType))
    if strategy.type != UpgradeType.INCREMENTAL:
        return
    if not spec.ray_cluster_config.enable_in_tree_autoscaling:
        message = "must be on for an incremental upgrade"
        yield Problem((*_CLUSTER, "enableInTreeAutoscaling"), message, "set it to true")
    here = ("spec", "upgradeStrategy", "clusterUpgradeOptions")
    if not (options := strategy.cluster_upgrade_options):
        mend = "add it, with gatewayClassName, stepSizePercent and intervalSeconds"
        yield Problem(here, "is missing", mend)
        return
    surge, step = options.max_surge_percent, options.step_size_percent
    if not 1 <= surge <= 100:
        yield Problem((*here, "maxSurgePercent"), f"is {surge}", "use 1 to 100")
        surge = 100
    if not 1 <= step <= surge:
        mend = f"use 1 to {surge}: a step cannot exceed maxSurgePercent"
        yield Problem((*here, "stepSizePercent"), f"is {step}", mend)
    yield from at_least((*here, "intervalSeconds"), options.interval_seconds, 1)
    if not options.gateway_class_name:
        yield Problem((*here, "gatewayClassName"), "is empty", "name a GatewayClass")
