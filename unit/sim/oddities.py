"""Objects that the CRDs admit and that nobody should write: sound ones with a few odd values.

Which fields exist is read from the schemas, so a new field is tried as soon as it is declared.
"""

from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

from e2e.harness.manifests import ray_cluster, ray_job
from raycontroller.api import annotations
from raycontroller.api.kinds import KINDS
from raycontroller.api.schema import schema_of as full_schema_of
from raycontroller.kube.objects import Json
from unit.sim.documents import ApiError, conformed, schema_of
from unit.sim.lifecycles.jobs import ray_cron_job
from unit.sim.lifecycles.script import REDIS, incremental, ray_service

TEXTS = (
    *("", " ", "x", "X_y", "a" * 64, "a" * 300, "-", ".", "..", "a,b=c", "a/b?c#d", "$(x) `y` '\""),
    *("\n", "\0", "é☃\U0001f600", "²", "٣", "9" * 5000, "0", "-1", "1.5", "1e999", "nan", "8265"),
    *("true", "null", "{", "{}", "[]", '{"a": "b"}', '{"a": 1e999}', "a: [", "a: &x [*x]", "1: 2"),
    *(
        "applications: 1",
        "applications: [1]",
        "applications: [{name: [], import_path: 2020-01-01}]",
    ),
    *("target_capacity: x", "a: .nan", "a: !!binary aGk=", "100Gi", "999999h", "2562047h"),
    *("@every 1ns", "0 0 30 2 *", "Etc/../UTC", "workers", "headgroup", "serve", "dashboard"),
    *("small", "RayJob", "RayService", "token", "Never", "None", "Running", "Complete", "Failed"),
    *("HTTPMode", "SidecarMode", "InteractiveMode", "Retrying", "Suspended", "SUCCEEDED"),
)
INTEGERS = (0, 1, 2, -1, 100, 65536, 2**31 - 1, -(2**31), 2**63 - 1)
TIMES = (
    *("0001-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "1970-01-01T00:00:00Z"),
    *("2030-01-01T00:00:00.5Z", "9999-12-31T23:59:59Z", "9999-12-31T23:59:59-12:00"),
)
KEYS = (
    *("", "x", "a b", "cpu", "CPU", "memory", "nvidia.com/gpu", "google.com/tpu", "resources"),
    *("port", "dashboard-port", "num-cpus", "redis-password", "metrics-export-port", "labels"),
    *("ray.io/cluster", "ray.io/node-type", "ray.io/serve", "raycontroller/cluster-uid"),
)
ANNOTATIONS = (
    *("ray.io/ft-enabled", "ray.io/enable-serve-service", "ray.io/gcs-ft-deletion-timeout"),
    *(
        "ray.io/external-storage-namespace",
        "ray.io/initializing-timeout",
        "ray.io/num-worker-groups",
    ),
    *("ray.io/overwrite-container-cmd", "ray.io/disable-provisioned-head-restart"),
    *("raycontroller/applied", "raycontroller/serve-config", "raycontroller/delete-after"),
)
# CEL rules, which the in-memory server does not run, leave no odd value for the first. The second
# rightly keeps a Pod for ever.
_SPARED = ("managedBy", "finalizers")
DEEPEST = 4
"""Levels of a made-up value."""

SOUND: tuple[Callable[[], Json], ...] = (
    ray_cluster,
    lambda: ray_cluster(enableInTreeAutoscaling=True, gcsFaultToleranceOptions=REDIS),
    lambda: ray_job(shutdownAfterJobFinishes=True),
    lambda: ray_job(submissionMode="HTTPMode"),
    lambda: ray_job(submissionMode="SidecarMode"),
    lambda: ray_cron_job("sleep 1"),
    ray_service,
    lambda: ray_service(**incremental()),
)


def odd(chance: Random, sound: Json, part: str) -> Json:
    """The object with up to three odd values in its `spec`, `status` or `metadata`."""
    if part == "metadata":
        key = chance.choice((*ANNOTATIONS, *annotations.OPTIONS))
        return sound | {part: sound[part] | {"annotations": {key: chance.choice(TEXTS)}}}
    admitted = schema_of(sound["kind"])["properties"][part]
    value = sound.get(part, {})
    for _ in range(chance.randint(1, 3)):
        try:
            changed = _changed(chance, value, _schema(sound["kind"])["properties"][part])
            value = conformed(changed, admitted, part)
        except ApiError:
            continue
    return sound | {part: value}


@cache
def _schema(kind: str) -> Json:
    return full_schema_of(KINDS[kind])


def _changed(chance: Random, value: Any, schema: Json) -> Any:
    """Goes down some way, mostly through what is there, and puts a new value where it stops."""
    if isinstance(value, list) and value and "items" in schema and chance.random() < 0.9:
        index = chance.randrange(len(value))
        item = _changed(chance, value[index], schema["items"])
        return [*value[:index], item, *value[index + (chance.random() < 0.9) :]]
    if isinstance(value, dict) and (fields := _fields(schema)) and chance.random() < 0.97:
        held = [name for name in fields if isinstance(value.get(name), dict | list)]
        name = chance.choice(held if held and chance.random() < 0.6 else list(fields))
        return value | {name: _changed(chance, value.get(name), fields[name])}
    return _made_up(chance, schema, DEEPEST)


def _fields(schema: Json) -> Json:
    if "additionalProperties" in schema:
        return dict.fromkeys(KEYS, schema["additionalProperties"])
    return {
        name: held for name, held in schema.get("properties", {}).items() if name not in _SPARED
    }


def _made_up(chance: Random, schema: Json, depth: int) -> Any:
    """Mostly of the type asked for. Inside a template, the CRD admits any other too."""
    if "enum" in schema:
        return chance.choice(schema["enum"])
    kind = schema.get("type")
    if not kind or chance.random() < 0.07:
        return chance.choice((None, True, 0, 1.5, "x", [], [None], [[]], {}, {"a": {"b": []}}))
    if kind == "object":
        fields = _fields(schema)
        some = chance.sample(
            list(fields), min(len(fields), chance.randint(0, 3 if depth > 0 else 0))
        )
        names = [*schema.get("required", ()), *some]
        return {name: _made_up(chance, fields[name], depth - 1) for name in names}
    if kind == "array":
        return [_made_up(chance, schema["items"], depth - 1) for _ in range(chance.randint(0, 2))]
    texts = TIMES if schema.get("format") == "date-time" else TEXTS
    scalars = {"boolean": (True, False), "integer": INTEGERS, "number": (0, -1.5, 1e308, 1e-320)}
    return chance.choice(scalars.get(kind, texts))
