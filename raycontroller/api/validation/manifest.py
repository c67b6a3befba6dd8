"""Judges a manifest that no API server has seen: what that would refuse, then the operator's rules.

So that one mistake does not hide the rest, each step mends what it reports as well as it can, and
hands that to the next: misspelt names first, then types, then the rules, then the traps.
"""

from dataclasses import dataclass, field
from typing import Any

from raycontroller.api import kubernetes_types
from raycontroller.api.kinds import KINDS, KINDS_WITH_OLD_VERSION, OLD_VERSION, RayObject
from raycontroller.api.kubernetes_types import TYPE_NAME, OpenApi
from raycontroller.api.meta import API_VERSION, GROUP, Json, without_nulls
from raycontroller.api.schema import schema_of
from raycontroller.api.validation import names, serve_config, shapes, traps, validate
from raycontroller.api.validation.problem import Path, Problem, at_least, closest, one_of

# The API server writes these, so they are right wherever they appear.
_SERVER_METADATA = (
    *("uid", "resourceVersion", "generation", "selfLink", "managedFields", "ownerReferences"),
    *("creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"),
)
_PLACEHOLDERS: dict[str, Any] = {"object": {}, "string": "", "integer": 0}


@dataclass(frozen=True, slots=True)
class Verdict:
    resource: RayObject | None  # Only if there is no error.
    errors: list[Problem]
    warnings: list[Problem]


def is_ray_object(manifest: Json) -> bool:
    """Whether it is meant as one, even if its kind or its API version is wrong."""
    group = str(manifest.get("apiVersion")).partition("/")[0]
    return group == GROUP or str(manifest.get("kind")) in KINDS


def judge(manifest: Json) -> Verdict:
    kind = manifest.get("kind")
    if not isinstance(kind, str):
        return Verdict(None, [Problem(("kind",), "is missing", f"use {' or '.join(KINDS)}")], [])
    if kind not in KINDS:
        return Verdict(None, list(one_of(("kind",), kind, KINDS)), [])

    schema, review = _schema(kind), _Review()
    review.api_version(kind, manifest.get("apiVersion"))
    respelt = review.walk(_as_written(manifest), schema, (), None)
    mistyped: list[Problem] = []
    shapes.check(respelt, schema, (), mistyped)
    review.add(review.errors, mistyped)

    resource = KINDS[kind].model_validate(_named(_parsable(respelt, schema)))
    review.add(review.errors, validate(resource))
    review.add(review.errors, list(names.labels(("metadata", "labels"), resource.metadata.labels)))
    review.add(review.errors, list(serve_config.check(resource)))
    review.add(review.warnings, list(traps.check(resource)))
    return Verdict(None if review.errors else resource, review.errors, review.warnings)


def _schema(kind: str) -> OpenApi:
    """The kind's schema, with the metadata that a person writes."""
    schema, embedded = schema_of(KINDS[kind]), kubernetes_types.schema_of("ObjectMeta")
    fields = embedded["properties"] | {"generateName": {"type": "string"}}
    metadata = {"type": "object", "properties": fields}
    return schema | {"properties": schema["properties"] | {"metadata": metadata}, "required": []}


def _as_written(manifest: Json) -> Json:
    """Without what `kubectl get` adds."""
    written: Json = without_nulls({k: v for k, v in manifest.items() if k != "status"})
    if isinstance(metadata := written.get("metadata"), dict):
        written["metadata"] = {k: v for k, v in metadata.items() if k not in _SERVER_METADATA}
    return written


def _named(manifest: Json) -> Json:
    """With a name like the one that the API server would make from `generateName`."""
    metadata = manifest.get("metadata", {})
    if not metadata.get("name") and metadata.get("generateName"):
        metadata["name"] = metadata["generateName"] + "xxxxx"
    return manifest


def _parsable(value: Any, schema: OpenApi) -> Any:
    """Something that the model takes: a bad value is left out, and a missing one made up."""
    if "enum" in schema and value not in schema["enum"]:
        return closest(str(value), schema["enum"]) or schema["enum"][-1]
    if not shapes.fits(value, schema):
        return _parsable(_PLACEHOLDERS[schema["type"]], schema)
    if TYPE_NAME in schema:
        return str(value) if isinstance(value, float) else value
    if isinstance(value, list):
        return [_parsable(item, schema["items"]) for item in value]
    if not isinstance(value, dict):
        return value
    fields, others = schema.get("properties", {}), schema.get("additionalProperties")
    kept = {key: item for key, item in value.items() if shapes.fits(item, fields.get(key, others))}
    kept = dict.fromkeys(schema.get("required", ())) | kept
    return {key: _parsable(item, fields.get(key, others)) for key, item in kept.items()}


@dataclass(slots=True)
class _Review:
    """Collects problems, under the paths that the manifest spells."""

    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # The key as written, for each path whose last key was respelt.
    _written: dict[Path, str] = field(default_factory=dict)
    # Values already found wrong. What later steps say of them is about their stand-ins.
    _settled: set[Path] = field(default_factory=set)

    def add(self, to: list[Problem], problems: list[Problem]) -> None:
        for problem in problems:
            if not any(problem.path[:end] in self._settled for end in range(len(problem.path) + 1)):
                to.append(Problem(self._spelt(problem.path), problem.message, problem.mend))
        if to is self.errors:
            self._settled.update(problem.path for problem in problems)

    def _spelt(self, path: Path) -> Path:
        return tuple(self._written.get(path[: n + 1], step) for n, step in enumerate(path))

    def api_version(self, kind: str, version: Any) -> None:
        path, mend = ("apiVersion",), f"use {API_VERSION}"
        if version == f"{GROUP}/{OLD_VERSION}" and kind in KINDS_WITH_OLD_VERSION:
            self.add(self.warnings, [Problem(path, f"{version} is deprecated", mend)])
        elif version != API_VERSION:
            message = "is missing" if version is None else f"does not serve {kind}"
            self.add(self.errors, [Problem(path, message, mend)])

    def walk(self, value: Any, schema: OpenApi, path: Path, outer: OpenApi | None) -> Any:
        """A copy without unknown fields. `outer` is the schema of the mapping around this one."""
        if not shapes.fits(value, schema):
            return value
        self.add(self.errors, _constraints(value, schema, path))
        if isinstance(value, list):
            items = enumerate(value)
            return [self.walk(item, schema["items"], (*path, n), outer) for n, item in items]
        if "properties" not in schema:
            return value
        fields, result = schema["properties"], {}
        for key, item in value.items():
            if name := key if key in fields else self._unknown(key, value, schema, path, outer):
                result[name] = self.walk(item, fields[name], (*path, name), schema)
        return result

    def _unknown(
        self, key: str, value: Json, schema: OpenApi, path: Path, outer: OpenApi | None
    ) -> str | None:
        """Reports a field that the schema lacks; gives the name to go on with, if there is one."""
        near = closest(key, schema["properties"])
        home = _home(key, schema, outer)
        to = self.errors
        if near and (not home or near.lower().rstrip("s") == key.lower().rstrip("s")):
            mend = f"did you mean {near}?"
        elif home:
            near, mend = None, home
        elif schema.get(TYPE_NAME) not in (None, "ObjectMeta"):
            to, mend = self.warnings, "remove it, unless your Kubernetes is newer and has it"
        else:
            mend = "remove it"
        self.add(to, [Problem((*path, key), "is not a known field", mend)])
        if not near or near in value or (*path, near) in self._written:
            return None
        self._written[(*path, near)] = key
        return near


def _home(key: str, schema: OpenApi, outer: OpenApi | None) -> str | None:
    """Where a field belongs that is indented a step too far, or not far enough."""
    for name, held in schema["properties"].items():
        if name != "status" and key in held.get("items", held).get("properties", ()):
            return f"it belongs inside {name}"
    if outer and key in outer["properties"]:
        return "it belongs one level further out"
    return None


def _constraints(value: Any, schema: OpenApi, path: Path) -> list[Problem]:
    """What the API server enforces beyond types, for a value of the right type."""
    if "enum" in schema:
        return list(one_of(path, value, schema["enum"]))
    if "minimum" in schema:
        return list(at_least(path, value, schema["minimum"]))
    if keys := schema.get("x-kubernetes-list-map-keys"):
        return _repeats(value, keys, schema["items"]["properties"], path)
    return []


def _repeats(items: list[Any], keys: list[str], fields: OpenApi, path: Path) -> list[Problem]:
    problems = []
    first: dict[str, int] = {}
    for index, item in enumerate(items):
        if isinstance(item, dict) and keys[0] in item:
            identity = repr([item.get(key, fields[key].get("default")) for key in keys])
            if first.setdefault(identity, index) != index:
                message = f"is the same as in {path[-1]}[{first[identity]}]"
                problems.append(Problem((*path, index, keys[0]), message, "keep one of the two"))
    return problems
