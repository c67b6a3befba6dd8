"""Holds JSON against a schema: the types of values, required fields, and the range of numbers.

The CRDs describe Kubernetes' embedded types only in part, so the API server lets through what
would crash a builder. Fields that the schema lacks are not judged here.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from raycontroller.api import quantity
from raycontroller.api.cluster import INT32_MAX
from raycontroller.api.kubernetes_types import TYPE_NAME, OpenApi
from raycontroller.api.memo import per_model
from raycontroller.api.meta import Model
from raycontroller.api.schema import schema_of
from raycontroller.api.validation.problem import Path, Problem

# For each type of a schema, the exact Python types that it takes, and its name in a message.
_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "object": ((dict,), "a mapping"),
    "array": ((list,), "a list"),
    "string": ((str,), "a string"),
    "boolean": ((bool,), "true or false"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "IntOrString": ((int, str), "a number or a name"),
    "Quantity": ((str, int, float), "a quantity"),
}
_FOUND = {
    dict: "a mapping",
    list: "a list",
    str: "a string",
    bool: "a boolean",
    int: "a number",
    float: "a decimal number",
    type(None): "empty",
}


def fits(value: Any, schema: OpenApi) -> bool:
    """Whether the value itself has the right type, whatever is inside it."""
    return type(value) in _TYPES[schema["type"]][0]


def check(value: Any, schema: OpenApi, path: Path, found: list[Problem]) -> None:
    """Appends to `found`: this runs on every pass, and generators would double its cost."""
    kind = schema["type"]
    if type(value) not in _TYPES[kind][0]:
        found.append(_mismatch(value, kind, path))
    elif kind == "object":
        for name in schema.get("required", ()):
            if name not in value and "default" not in schema["properties"][name]:
                found.append(Problem((*path, name), "is missing", "add it"))
        fields, others = schema.get("properties", {}), schema.get("additionalProperties")
        for name, item in value.items():
            held = fields.get(name, others)
            if held and not (type(item) is str and held["type"] == "string"):
                check(item, held, (*path, name), found)
    elif kind == "array":
        for index, item in enumerate(value):
            check(item, schema["items"], (*path, index), found)
    elif kind == "integer":
        # The API server does not hold a number to its format, and as seconds it could overflow.
        if abs(value) > INT32_MAX and schema.get("format") == "int32":
            found.append(Problem(path, "is too large", f"use at most {INT32_MAX}"))
    elif kind == "Quantity":
        try:
            if quantity.parse(value) < 0:
                found.append(Problem(path, "is negative", "use 0 or more"))
        except quantity.QuantityError as error:
            found.append(Problem(path, str(error), "write it as in 2, 500m or 4Gi"))


def _mismatch(value: Any, kind: str, path: Path) -> Problem:
    wanted = _TYPES[kind][1]
    if kind == "string" and isinstance(value, int | float):
        mend = "put it in quotes"
    elif kind == "array" and value is not None:
        mend = "start each item with '- '"
    elif kind in ("boolean", "integer", "number") and isinstance(value, str):
        mend = f"write {wanted}, without quotes"
    else:
        mend = f"write {wanted}"
    return Problem(path, f"is {_FOUND.get(type(value), 'not JSON')}, not {wanted}", mend)


@per_model
def embedded(model: Model, path: Path) -> Sequence[Problem]:
    """The problems in the Kubernetes JSON and the integers that a model holds, at any depth."""
    found: list[Problem] = []
    _embedded(model, path, found)
    return found


def _embedded(model: Model, path: Path, found: list[Problem]) -> None:
    for attribute, name, schema in _unparsed_fields(type(model)):
        value = getattr(model, attribute)
        if isinstance(value, Model):
            _embedded(value, (*path, name), found)
        elif isinstance(value, list) and TYPE_NAME not in schema["items"]:
            for index, item in enumerate(value):
                _embedded(item, (*path, name, index), found)
        elif value is not None:
            check(value, schema, (*path, name), found)


@cache
def _unparsed_fields(model: type[Model]) -> list[tuple[str, str, OpenApi]]:
    fields = zip(model.model_fields, schema_of(model)["properties"].items(), strict=True)
    return [(attribute, name, held) for attribute, (name, held) in fields if _is_unparsed(held)]


def _is_unparsed(schema: OpenApi) -> bool:
    """Whether it holds anything that parsing takes on trust."""
    schema = schema.get("items", schema)
    if TYPE_NAME in schema or schema["type"] == "integer":
        return True
    return any(map(_is_unparsed, schema.get("properties", {}).values()))
