"""A Serve config: reading one from a spec, storing one on a cluster, and knowing it in Serve."""

import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import blake2b
from typing import Any, Self

import msgspec

from raycontroller.api import yaml
from raycontroller.api.meta import Json, without_nulls
from raycontroller.dashboard.serve import Report

MAX_PACKED_BYTES = 100 * 1024
"""A cluster must be able to store two configs in its annotations, which may hold 256 KiB in all.
This is some 400 KiB of YAML."""
_ID_PREFIX = "raycontroller-"
_PARSED_CONFIGS = 1024
"""Enough that no pass parses a config that has not changed, with several hundred services."""


@dataclass(frozen=True, slots=True)
class InvalidConfig:
    message: str


@dataclass(frozen=True, slots=True)
class ServeConfig:
    """Equal to any other with the same content, whatever its comments, layout and key order."""

    digest: str
    body: Json = field(compare=False, repr=False)
    packed: str = field(compare=False, repr=False)
    """The form for an annotation."""

    @classmethod
    def of(cls, body: Json) -> Self:
        text = msgspec.json.encode(body, order="sorted")
        packed = b64encode(zlib.compress(text)).decode()
        return cls(blake2b(text, digest_size=8).hexdigest(), msgspec.json.decode(text), packed)

    @property
    def target_capacity(self) -> float | None:
        return self.body.get("target_capacity")

    def request(self, capacity: int | None) -> Json:
        """What to send. A `config_id` of the user's own is kept: they may be looking for it."""
        override = {} if capacity is None else {"target_capacity": capacity}
        return {"config_id": _ID_PREFIX + self.digest} | self.body | override

    def is_in(self, report: Report, *, accepted: bool) -> bool:
        """Whether it is the config that Serve has, capacity aside.

        `accepted` says that it is the last one sent, and that Serve took it. That decides where
        Serve gives no ID and has respelt the config, or somebody has edited it there.
        """
        if not report.applications:  # The ID outlives applications that are deleted by hand.
            return not self.body["applications"]
        if (report.config_id or "").startswith(_ID_PREFIX):
            return report.config_id == _ID_PREFIX + self.digest
        if accepted:
            return True
        deployed = {a.name: a.config for a in report.applications if a.config is not None}
        shared = self.body.get("logging_config")
        return {name: _comparable(name, config, None) for name, config in deployed.items()} == {
            (name := str(config.get("name", "default"))): _comparable(name, config, shared)
            for config in self.body["applications"]
        }


def _comparable(name: str, application: Json, shared_logging: Any) -> Any:
    """Serve hands the top level's logging down to each application that has none."""
    logging = application.get("logging_config") or shared_logging
    return without_nulls(application | {"name": name, "logging_config": logging})


@lru_cache(maxsize=_PARSED_CONFIGS)
def parse(text: str) -> ServeConfig | InvalidConfig:
    """Checks only what the operator relies on. The rest is for Serve to judge."""
    try:
        return _checked(yaml.load_mapping(text))
    except ValueError as error:
        return InvalidConfig(f"spec.serveConfigV2: {error}")


@lru_cache(maxsize=_PARSED_CONFIGS)
def unpack(packed: str) -> ServeConfig | None:
    """None if the annotation is missing or damaged."""
    try:
        text = zlib.decompressobj().decompress(b64decode(packed), yaml.MAX_EXPANDED_SIZE)
        return _checked(msgspec.json.decode(text, type=dict))
    except ValueError, RecursionError, zlib.error:
        return None


def recover(report: Report, *, with_capacity: bool) -> ServeConfig | None:
    """The config that Serve runs, for a cluster that another operator sent it to."""
    body = report.options | {"applications": [a.config for a in report.applications if a.config]}
    if with_capacity and report.target_capacity is not None:
        body["target_capacity"] = report.target_capacity
    config = ServeConfig.of(body)
    return config if body["applications"] and len(config.packed) <= MAX_PACKED_BYTES else None


def _checked(body: Json) -> ServeConfig:
    applications = body.get("applications")
    if not isinstance(applications, list) or not all(isinstance(a, dict) for a in applications):
        raise ValueError("`applications` must be a list of mappings; see `serve build`")
    if type(body.get("target_capacity")) not in (int, float, type(None)):
        raise ValueError("`target_capacity` must be a number from 0 to 100")
    config = ServeConfig.of(body)
    if len(config.packed) > MAX_PACKED_BYTES:
        raise ValueError(
            f"it is too large, at {len(config.packed) // 1024} KiB compressed where the limit is "
            f"{MAX_PACKED_BYTES // 1024}; move data into files that the application loads"
        )
    return config
