"""What an API server does to JSON: patches, label selectors, and a CRD's schema.

No function changes its arguments; results share their unchanged parts with them.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from raycontroller.api import crd
from raycontroller.kube.objects import Json


class ApiError(Exception):
    """A refusal, as the server would word it."""

    def __init__(self, code: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.status = {
            "kind": "Status",
            "apiVersion": "v1",
            "status": "Failure",
            "code": code,
            "reason": reason,
            "message": message,
        }


def invalid(message: str) -> ApiError:
    return ApiError(422, "Invalid", message)


def dig(value: Any, path: str, default: Any = None) -> Any:
    """`dig(pod, "spec.containers.0.name")`, or the default if anything on the way is missing."""
    for step in path.split("."):
        try:
            value = value[int(step) if isinstance(value, list) else step]
        except LookupError, TypeError:
            return default
    return value


def merged(target: Any, patch: Any) -> Any:
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key), value)
    return result


def pruned(value: Json, fields: Json) -> Json:
    """Without the fields that are None in `fields`, at any depth."""
    return {
        key: pruned(item, fields[key]) if key in fields else item
        for key, item in value.items()
        if fields.get(key, True) is not None
    }


def json_patched(target: Json, operations: list[Json]) -> Json:
    """RFC 6902, without `move` and `copy`."""
    for operation in operations:
        steps = [s.replace("~1", "/").replace("~0", "~") for s in operation["path"].split("/")[1:]]
        try:
            target = _operated(target, steps, operation["op"], operation.get("value"))
        except (LookupError, TypeError, ValueError) as error:
            raise invalid("the server rejected our request due to an error in it") from error
    return target


def _operated(node: Any, steps: list[str], op: str, value: Any) -> Any:
    node, (step, *rest) = node.copy(), steps
    key = step if isinstance(node, dict) else len(node) if step == "-" else int(step)
    if rest:
        node[key] = _operated(node[key], rest, op, value)
    elif op == "test":
        if node[key] != value:
            raise ValueError("the test failed")
    elif op == "remove":
        del node[key]
    elif op == "add" and isinstance(node, list):
        node.insert(key, value)
    else:
        node[key] = value
    return node


_TERM = re.compile(r"([^,=! ]+)(?:=([^,]*)| in \(([^)]*)\))?(?:,|$)")


@lru_cache(maxsize=1024)
def matcher(selector: str) -> Callable[[Json | None], bool]:
    """Whether an object exists and has the labels. Knows `a`, `a=b` and `a in (b,c)`."""
    if _TERM.sub("", selector):
        raise ApiError(400, "BadRequest", f"unable to parse requirement: {selector}")
    terms = [
        (term[1], None if term.lastindex == 1 else term[term.lastindex].split(","))
        for term in _TERM.finditer(selector)
    ]

    def matches(item: Json | None) -> bool:
        if item is None:
            return False
        labels = item["metadata"].get("labels", {})
        for key, values in terms:
            if key not in labels or (values is not None and labels[key] not in values):
                return False
        return True

    return matches


def selector_of(labels: Mapping[str, str]) -> str:
    return ",".join(f"{key}={value}" for key, value in labels.items())


@cache
def schema_of(kind: str) -> Json:
    return crd.definition(kind)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]


_TYPES = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "int-or-string": (int, str),
}
_TIME = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)$"


def conformed(value: Any, schema: Json, path: str) -> Any:
    """Pruned, defaulted and checked for types, ranges and required fields, but not by CEL."""
    kind = "int-or-string" if "x-kubernetes-int-or-string" in schema else schema.get("type")
    if kind and type(value) not in _TYPES[kind]:
        raise invalid(f"{path}: Invalid value: must be of type {kind}")
    if "enum" in schema and value not in schema["enum"]:
        raise invalid(f"{path}: Unsupported value: {value!r}")
    if isinstance(value, str):
        if not schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value)):
            raise invalid(f"{path}: Invalid value: too long or too short")
        pattern = _TIME if schema.get("format") == "date-time" else schema.get("pattern")
        if pattern and not re.search(pattern, value):
            raise invalid(f"{path}: Invalid value: {value!r}: should match {pattern}")
    elif isinstance(value, int):
        most = 2**31 if schema.get("format") == "int32" else 2**63
        if not schema.get("minimum", -most) <= value <= schema.get("maximum", most - 1):
            raise invalid(f"{path}: Invalid value: {value}: out of range")
    elif isinstance(value, list) and "items" in schema:
        return [conformed(item, schema["items"], f"{path}[]") for item in value]
    elif isinstance(value, dict):
        fields, others = schema.get("properties", {}), schema.get("additionalProperties")
        result = {name: field["default"] for name, field in fields.items() if "default" in field}
        for name, item in value.items():
            if field := fields.get(name, others):
                if item is not None:
                    result[name] = conformed(item, field, f"{path}.{name}")
            elif schema.get("x-kubernetes-preserve-unknown-fields"):
                result[name] = item
        for name in schema.get("required", ()):
            if name not in result:
                raise invalid(f"{path}.{name}: Required value")
        return result
    return value
