"""The fields of the Kubernetes types that specs embed, as OpenAPI schemas.

They come from `kubernetes_types.json`, which `make generate` derives from kubernetes-asyncio's
models; importing those would take longer than `raycontroller check` may. A newer cluster can have
fields that the table lacks, so an unknown field proves nothing.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

OpenApi = dict[str, Any]

TABLE = Path(__file__).with_suffix(".json")
# A key of our own in a schema, which `api.crd` removes: the name of a Kubernetes type.
TYPE_NAME = "x-type-name"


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
    fields = _table()[type_name]
    return {
        "type": "object",
        TYPE_NAME: type_name,
        "properties": {name: schema_of(held.rstrip("!")) for name, held in fields.items()},
        "required": [name for name, held in fields.items() if held.endswith("!")],
    }
