"""The OpenAPI schema of a model, with Kubernetes' embedded types spelt out in full.

`raycontroller check` holds manifests against it, and `api.crd` trims it to what a CRD can carry.
"""

import ast
import inspect
import sys
from datetime import datetime
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from raycontroller.api import kubernetes_types
from raycontroller.api.kubernetes_types import OpenApi
from raycontroller.api.meta import Kubernetes, Model, ObjectMeta, Schema, json_name

_SCALARS: dict[Any, OpenApi] = {
    str: {"type": "string"},
    bool: {"type": "boolean"},
    int: {"type": "integer", "format": "int32"},
    float: {"type": "number"},
    datetime: {"type": "string", "format": "date-time"},
    ObjectMeta: {"type": "object"},  # The API server has its own rules for an object's metadata.
}


@cache
def schema_of(model: type[Model], *, described: bool = False) -> OpenApi:
    """The result is shared: copy before changing it. Descriptions cost a read of the source."""
    descriptions = _descriptions(model) if described else {}
    properties: dict[str, OpenApi] = {}
    for name, field in model.model_fields.items():
        schema = _annotated(field.annotation, field.metadata, described)
        if name in descriptions:
            schema = schema | {"description": descriptions[name]}
        if name in model.crd_defaults and name not in ("api_version", "kind"):
            schema = schema | {"default": model.crd_defaults[name]}
        properties[json_name(name)] = schema
    required = [json_name(name) for name, f in model.model_fields.items() if f.is_required()]
    return {"type": "object", "properties": properties, "required": required}


def _annotated(annotation: Any, marks: list[Any], described: bool) -> OpenApi:
    embedded = next((mark for mark in marks if isinstance(mark, Kubernetes)), None)
    if embedded:
        schema = kubernetes_types.schema_of(embedded.type_name)
    else:
        schema = _type(annotation, described)
    for mark in marks:
        if isinstance(mark, Schema):
            schema = schema | mark.keywords
    return schema


def _type(annotation: Any, described: bool) -> OpenApi:
    origin, args = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _annotated(args[0], list(args[1:]), described)
    if origin in (Union, UnionType):
        # Either `T | None`, or `int | float`, whose last member covers both.
        return _type([arg for arg in args if arg is not NoneType][-1], described)
    if origin is Literal:
        return {"type": "string", "enum": list(args)}
    if origin is list:
        return {"type": "array", "items": _type(args[0], described)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _type(args[1], described)}
    return _SCALARS.get(annotation) or schema_of(annotation, described=described)


def _descriptions(model: type[Model]) -> dict[str, str]:
    """The string under each field. pydantic can read these too, but only on every import."""
    found: dict[str, str] = {}
    for base in reversed(model.__mro__[: model.__mro__.index(Model)]):
        for field, below in pairwise(_classes(base.__module__)[base.__name__].body):
            match field, below:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found


@cache
def _classes(module: str) -> dict[str, ast.ClassDef]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
