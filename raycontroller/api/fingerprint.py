"""Fingerprints that change when a spec calls for new Pods, and only then.

They are stored on Pods and clusters, and a changed one restarts somebody's work. So a spec gives
the same fingerprint under KubeRay's CRDs and ours, and after a round trip through a Go client,
which respells quantities, drops zero values and adds empty structs. Whoever changes what they
cover must change `SCHEME` too.
"""

import hashlib
from base64 import b32hexencode
from contextlib import suppress
from typing import Any

import msgspec

from raycontroller.api import quantity
from raycontroller.api.cluster import GroupSpec, RayClusterSpec
from raycontroller.api.memo import per_model

SCHEME = "raycontroller-1"
"""Stored where KubeRay stores its version. An operator that finds another's value there takes the
Pods as current, so neither restarts what the other made."""
SCHEME_ANNOTATION = "ray.io/kuberay-version"

_IN_PLACE = {
    *("upgrade_strategy", "suspend", "idle_suspend", "managed_by", "head_service_annotations"),
    *("head_group_spec", "worker_group_specs"),  # Covered field by field.
}
_POD_FIELDS = {"template", "ray_start_params", "resources", "labels", "num_of_hosts"}
# Kueue edits these as it admits a cluster.
QUEUEING_FIELDS = ("tolerations", "schedulingGates")

_TEXT_MAPS = frozenset({"labels", "annotations", "nodeSelector", "matchLabels", "rayStartParams"})
_QUANTITY_MAPS = frozenset({"limits", "requests", "overhead"})
_QUANTITIES = frozenset({"sizeLimit", "divisor", "size"})
_FALSE_WHEN_ABSENT = (
    "enableInTreeAutoscaling",
    *("optional", "readOnly", "hostNetwork", "hostPID", "hostIPC", "stdin", "stdinOnce", "tty"),
)
_ZERO_WHEN_ABSENT = (
    *("hostPort", "initialDelaySeconds", "timeoutSeconds", "periodSeconds"),
    *("successThreshold", "failureThreshold"),
)
# Values that mean the same as no value. One CRD or client writes them, and another does not.
_SAME_AS_ABSENT: dict[str, Any] = {
    **dict.fromkeys(_FALSE_WHEN_ABSENT, False),
    **dict.fromkeys(_ZERO_WHEN_ABSENT, 0),
    "protocol": "TCP",
    "divisor": "0",
}


@per_model
def of_spec(spec: RayClusterSpec) -> str:
    """All but what takes effect in place: sizes, suspension, Services and the Ingress."""
    return of_first_groups(spec, len(spec.worker_group_specs))


def of_first_groups(spec: RayClusterSpec, count: int) -> str:
    """`of_spec` as it was before any group after the first `count` was appended."""
    head = spec.head_group_spec
    return digest(
        {
            "cluster": spec.model_dump(by_alias=True, exclude=_IN_PLACE),
            "headService": (head.head_service or {}).get("metadata", {}).get("name"),
            # Even when empty, these turn something on.
            "present": [
                spec.auth_options is not None,
                spec.gcs_fault_tolerance_options is not None,
            ],
            "head": of_group(head),
            "workers": [[g.group_name, of_group(g)] for g in spec.worker_group_specs[:count]],
        }
    )


@per_model
def of_group(group: GroupSpec) -> str:
    """What one group says about its Pods."""
    fields = group.model_dump(by_alias=True, include=_POD_FIELDS)
    for name in QUEUEING_FIELDS:
        fields["template"].get("spec", {}).pop(name, None)
    return digest(fields)


def digest(value: Any) -> str:
    """Of any Kubernetes JSON, however it is spelt. 32 characters, fit for a label."""
    text = msgspec.json.encode(_canonical("", value), order="sorted")
    return b32hexencode(hashlib.blake2b(text, digest_size=20).digest()).decode()


def _canonical(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_canonical("", item) for item in value]
    if not isinstance(value, dict):
        return _amount(value) if name in _QUANTITIES else value
    if name in _TEXT_MAPS:
        return value
    if name in _QUANTITY_MAPS:
        return {key: _amount(item) for key, item in value.items()}
    kept = {}
    for key, item in value.items():
        item = _canonical(key, item)
        if item not in (None, "", [], {}) and item != _SAME_AS_ABSENT.get(key):
            kept[key] = item
    return kept


def _amount(value: Any) -> Any:
    with suppress(quantity.QuantityError):
        return quantity.format(quantity.parse(value))
    return value
