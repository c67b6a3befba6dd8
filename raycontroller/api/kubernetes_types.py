"""The fields of the Kubernetes types that specs embed, as OpenAPI schemas.

They come from `kubernetes_types.json`, which `make generate` derives from kubernetes-asyncio's
models; importing those would take longer than `raycontroller check` may. A newer cluster can have
fields that the table lacks, so an unknown field proves nothing.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

from raycontroller.api.meta import keyed_by

type OpenApi = dict[str, Any]

TABLE = Path(__file__).with_suffix(".json")
# A key of our own in a schema, which `api.crd` removes: the name of a Kubernetes type.
TYPE_NAME = "x-type-name"


def _keys(*keys: str) -> OpenApi:
    return keyed_by(*keys).keywords


def _defaults(**values: Any) -> dict[str, OpenApi]:
    return {name: {"default": value} for name, value in values.items()}


_ATOMIC = {"x-kubernetes-map-type": "atomic"}
# What Kubernetes declares about its own types, and its client's models do not carry.
KEYWORDS: dict[str, dict[str, OpenApi]] = {
    "PodSpec": {
        "containers": _keys("name"),
        "initContainers": _keys("name"),
        "hostAliases": _keys("ip"),
        "imagePullSecrets": _keys("name"),
        "nodeSelector": _ATOMIC,
        "resourceClaims": _keys("name"),
        "schedulingGates": _keys("name"),
        "topologySpreadConstraints": _keys("topologyKey", "whenUnsatisfiable"),
        "volumes": _keys("name"),
    },
    "Container": {
        "env": _keys("name"),
        "ports": _keys("containerPort", "protocol"),
        "volumeDevices": _keys("devicePath"),
        "volumeMounts": _keys("mountPath"),
    },
    "ResourceRequirements": {"claims": _keys("name")},
    "ServiceSpec": {"ports": _keys("port", "protocol"), "selector": _ATOMIC},
    "ContainerPort": _defaults(protocol="TCP"),
    "ServicePort": _defaults(protocol="TCP"),
    "GRPCAction": _defaults(service=""),
    "FileKeySelector": _defaults(optional=False),
    "LocalObjectReference": _defaults(name=""),
    "AzureDiskVolumeSource": _defaults(fsType="ext4", readOnly=False),
    "ISCSIVolumeSource": _defaults(iscsiInterface="default"),
    "RBDVolumeSource": _defaults(keyring="/etc/ceph/keyring", pool="rbd", user="admin"),
    "ScaleIOVolumeSource": _defaults(fsType="xfs", storageMode="ThinProvisioned"),
}


@cache
def _table() -> dict[str, dict[str, str]]:
    """Each type's fields, as `T`, `[]T` for a list or `{}T` for a map; with `!` if required."""
    table: dict[str, dict[str, str]] = json.loads(TABLE.read_bytes())
    return table


@cache
def schema_of(type_name: str) -> OpenApi:
    """The result is shared: copy before changing it."""
    if type_name.startswith("[]"):
        return {"type": "array", "items": schema_of(type_name[2:])}
    if type_name.startswith("{}"):
        return {"type": "object", "additionalProperties": schema_of(type_name[2:])}
    if type_name in ("string", "integer", "number", "boolean"):
        return {"type": type_name}
    if type_name in ("Quantity", "IntOrString"):
        return {"type": type_name, TYPE_NAME: type_name}
    fields, keywords = _table()[type_name], KEYWORDS.get(type_name, {})
    return {
        "type": "object",
        TYPE_NAME: type_name,
        "properties": {
            name: schema_of(held.rstrip("!")) | keywords.get(name, {})
            for name, held in fields.items()
        },
        "required": [name for name, held in fields.items() if held.endswith("!")],
    }
