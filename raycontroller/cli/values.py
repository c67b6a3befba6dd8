"""The types of options that are more than a number or a word, and how each is read from text."""

import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from raycontroller.api.validation import names
from raycontroller.api.validation.problem import closest

FEATURE_GATES = (
    "AllAlpha",
    "AllBeta",
    "GCSFaultToleranceEmbeddedStorage",
    "KubernetesWAS",
    "RayClusterHistoryServer",
    "RayClusterMTLS",
    "RayClusterNetworkPolicy",
    "RayClusterStatusConditions",
    "RayCronJob",
    "RayJobDeletionPolicy",
    "RayMultiHostIndexing",
    "RayServiceIncrementalUpgrade",
    "SidecarSubmitterRestart",
)


class Address(NamedTuple):
    host: str
    """Empty for every interface."""
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(value: object) -> Address | None:
    """Go's `host:port`, or `0` for no server."""
    if str(value) == "0":
        return None
    match = re.fullmatch(r"(?:\[(.+)\]|([^:]*)):([0-9]{1,5})", str(value))
    if not match or int(match[3]) > 65535:
        raise ValueError(f"{value!r} is not an address such as :8080 or 127.0.0.1:8080")
    return Address(match[1] or match[2], int(match[3]))


def unknown(what: str, name: str, known: Collection[str]) -> str:
    near = closest(name, known)
    return f"unknown {what} {name!r}" + (f"; did you mean {near}?" if near else "")


def _matching(fits: Callable[[str], bool], what: str) -> AfterValidator:
    def check(text: str) -> str:
        if not fits(text):
            raise ValueError(f"{text!r} cannot be {what}")
        return text

    return AfterValidator(check)


def _namespaces(value: object) -> object:
    if not isinstance(value, str):
        return value
    given = list(dict.fromkeys(filter(None, map(str.strip, value.split(",")))))
    if not given:
        # Were this taken to mean all, a slip in a template would widen the operator's reach.
        raise ValueError(f"{value!r} names no namespace")
    return given


def _gates(value: object) -> object:
    if not isinstance(value, str | tuple):
        return value
    text = value if isinstance(value, str) else ",".join(value)
    pairs = (item.partition("=") for item in text.split(",") if item.strip())
    return {name.strip(): state.strip() for name, _, state in pairs}


def _gate(name: str) -> str:
    if name not in FEATURE_GATES:
        raise ValueError(unknown("feature gate", name, FEATURE_GATES))
    return name


def _log_level(value: object) -> object:
    """zap also takes a verbosity, and has names of its own."""
    text = str(value).lower()
    if text.isdecimal():
        return "debug" if text.strip("0") else "info"
    return {"warn": "warning", "panic": "error"}.get(text, text)


def _having(*keys: str) -> AfterValidator:
    def check(item: dict[str, Any]) -> dict[str, Any]:
        for key in keys:
            if not item.get(key) or not isinstance(item[key], str):
                raise ValueError(f"`{key}` is required, as text")
        if not isinstance(item.get("value", ""), str):
            raise ValueError("`value` must be text; put it in quotes")
        return item

    return AfterValidator(check)


_Key = Annotated[str, _matching(names.is_label_key, "a label or annotation key")]

Namespace = Annotated[str, _matching(names.is_dns_label, "the name of a namespace")]
Namespaces = Annotated[tuple[Namespace, ...], BeforeValidator(_namespaces)]
LeaseName = Annotated[str, _matching(names.is_subdomain, "the name of a Lease")]
FeatureGates = Annotated[dict[Annotated[str, AfterValidator(_gate)], bool], BeforeValidator(_gates)]
LogLevel = Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(_log_level)]
Container = Annotated[dict[str, Any], _having("name", "image")]
EnvVar = Annotated[dict[str, Any], _having("name")]
PodLabels = dict[_Key, Annotated[str, _matching(names.is_label_value, "a label value")]]
PodAnnotations = dict[_Key, str]
