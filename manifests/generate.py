"""`make generate`: the CRDs, the table of Kubernetes' types that they draw on, and the roles."""

import inspect
import json
import re
from pathlib import Path

from kubernetes_asyncio import client

from manifests import permissions
from raycontroller.api import crd, kubernetes_types
from raycontroller.api.kinds import KINDS

_CRDS = Path(__file__).with_name("crds")
_HEADER = "# Generated from raycontroller/api by `make generate`.\n"

# The types that the models embed; those that they lead to are found from these.
_ROOTS = (
    "PodTemplateSpec",
    "Service",
    "IngressTLS",
    "NetworkPolicyIngressRule",
    "NetworkPolicyEgressRule",
)
_SCALARS = {
    "str": "string",
    "datetime": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "object": "IntOrString",
}
# The client's models call these strings.
_QUANTITIES = {"limits", "requests", "overhead", "sizeLimit", "divisor"}
# All that a template's metadata may hold. Go clients write `creationTimestamp: null` there.
_METADATA = {"name", "namespace", "labels", "annotations", "finalizers", "creationTimestamp"}


def _type_name(python: str) -> str:
    if match := re.fullmatch(r"list\[(.+)\]", python):
        return "[]" + _type_name(match[1])
    if match := re.fullmatch(r"dict[(\[]str, (.+)[)\]]", python):
        return "{}" + _type_name(match[1])
    return _SCALARS.get(python) or re.sub(r"^(Core)?V1", "", python)


def _fields(type_name: str) -> dict[str, str]:
    model = getattr(client, f"CoreV1{type_name}", None) or getattr(client, f"V1{type_name}")
    fields = {}
    for attribute, name in model.attribute_map.items():
        if type_name == "ObjectMeta" and name not in _METADATA:
            continue
        held = _type_name(model.openapi_types[attribute])
        if name in _QUANTITIES:
            held = held.replace("string", "Quantity")
        # The setter's complaint is the only trace that a field is required.
        required = "must not be `None`" in inspect.getsource(getattr(model, attribute).fset)
        fields[name] = held + "!" * required
    return fields


def type_table() -> str:
    table: dict[str, dict[str, str]] = {}
    wanted = list(_ROOTS)
    while wanted:
        type_name = wanted.pop()
        if type_name not in (*table, *_SCALARS.values(), "Quantity"):
            table[type_name] = _fields(type_name)
            wanted += [held.strip("[]{}!") for held in table[type_name].values()]
    rows = [f"{json.dumps(name)}: {json.dumps(table[name])}" for name in sorted(table)]
    return "{\n" + ",\n".join(rows) + "\n}\n"


def crd_files() -> dict[Path, str]:
    return {
        _CRDS / f"{model.plural}.yaml": _HEADER + crd.as_yaml(kind) for kind, model in KINDS.items()
    }


if __name__ == "__main__":
    kubernetes_types.TABLE.write_text(type_table())
    for path, text in (crd_files() | permissions.files()).items():
        path.write_text(text)
