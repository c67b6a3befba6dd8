"""What the four kinds share: the base model, object metadata and conditions.

A model parses whatever the CRD admits; whether that makes sense is for `api.validation` to say.
The string under a field is its description in the CRD and in the reference. A scalar field with a
default other than None has that default in the CRD too.

Kubernetes' own types stay plain JSON, so that fields of future versions survive. Models are
frozen, but the dicts and lists in them are not, and caches share them: copy before changing one.
"""

from datetime import UTC, datetime
from functools import lru_cache
from operator import not_
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer

from raycontroller.api import limits

GROUP = "ray.io"
VERSION = "v1"
API_VERSION = f"{GROUP}/{VERSION}"

# Values of `spec.managedBy`. The first means this operator: clients already write that name.
MANAGED_BY_OPERATOR = "ray.io/kuberay-operator"
MANAGED_BY_MULTIKUEUE = "kueue.x-k8s.io/multikueue"

_ACRONYMS = frozenset({"cpu", "gpu", "tpu", "ip", "url", "yaml"})


def json_name(name: str) -> str:
    """`dashboard_url` is `dashboardURL` in JSON."""
    first, *rest = name.split("_")
    return first + "".join(
        word.upper() if word in _ACRONYMS else word.capitalize() for word in rest
    )


@lru_cache(maxsize=1024)  # Every pass writes out the same few times again.
def format_time(time: datetime) -> str:
    """RFC 3339 in UTC, to the second: all that Kubernetes stores."""
    return time.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _within_reach(time: datetime) -> datetime:
    """Far from the ends of Python's calendar, so that adding a zone or a delay cannot overflow."""
    year = min(max(time.year, 1000), 9000)
    return time if year == time.year else datetime(year, 1, 1, tzinfo=UTC)


def without_nulls(value: Any, levels: int = limits.MAX_JSON_DEPTH) -> Any:
    """A copy of JSON without the keys whose value is null, which Kubernetes reads as absent."""
    if isinstance(value, dict):
        items = value.items() if levels else ()
        return {key: without_nulls(item, levels - 1) for key, item in items if item is not None}
    if isinstance(value, list):
        return [without_nulls(item, levels - 1) for item in value] if levels else []
    return value


def _embed(value: dict[str, Any]) -> Any:
    return without_nulls(value)


class Schema:
    """Annotates a field with OpenAPI keywords. The API server enforces them; parsing does not."""

    def __init__(self, **keywords: Any) -> None:
        self.keywords = keywords


class Kubernetes:
    """Annotates passed-through JSON with the name of the Kubernetes type that it holds."""

    def __init__(self, type_name: str) -> None:
        self.type_name = type_name


def cel(*rules: tuple[str, str]) -> Schema:
    """Rules in the API server's expression language, each with the message for breaking it."""
    checks = [{"rule": rule, "message": message} for rule, message in rules]
    return Schema(**{"x-kubernetes-validations": checks})


def keyed_by(*keys: str) -> Schema:
    """Makes server-side apply merge a list by those keys, instead of replacing it whole."""
    return Schema(**{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(keys)})


# For a status: empty and absent are one value there, so that neither causes a write.
OMIT_EMPTY = Field(exclude_if=not_)

Json = Annotated[dict[str, Any], AfterValidator(_embed)]
PodTemplate = Annotated[Json, Kubernetes("PodTemplateSpec")]
Time = Annotated[datetime, AfterValidator(_within_reach), PlainSerializer(format_time)]
Int64 = Annotated[int, Schema(format="int64")]
Quantity = Annotated[str | int, Kubernetes("Quantity")]
ManagedBy = Annotated[
    str,
    cel(
        ("self == oldSelf", "the managedBy field is immutable"),
        (
            f"self in ['{MANAGED_BY_OPERATOR}', '{MANAGED_BY_MULTIKUEUE}']",
            f"the managedBy field value must be either '{MANAGED_BY_OPERATOR}' "
            f"or '{MANAGED_BY_MULTIKUEUE}'",
        ),
    ),
]


class Model(BaseModel):
    """Takes fields under their Python or their JSON names, and keeps those it does not know."""

    model_config = ConfigDict(
        alias_generator=json_name,
        populate_by_name=True,
        frozen=True,
        extra="allow",
        defer_build=True,
        hide_input_in_errors=True,  # A spec can hold passwords.
    )

    crd_defaults: ClassVar[dict[str, Any]] = {}

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        cls.crd_defaults = {
            name: field.default
            for name, field in cls.model_fields.items()
            if isinstance(field.default, str | int)
        }

    def model_post_init(self, context: Any, /) -> None:
        # The API server fills these in, so `dump` does too: else the two would never be equal.
        self.__pydantic_fields_set__.update(self.crd_defaults)

    def dump(self) -> dict[str, Any]:
        """A fresh copy as JSON: the fields that were given and are not None, and CRD defaults."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True, exclude_unset=True)


class OwnerReference(Model):
    api_version: str
    kind: str
    name: str
    uid: str
    controller: bool | None = None
    block_owner_deletion: bool | None = None


class ObjectMeta(Model):
    """The metadata that decisions need. The rest, `managedFields` above all, is dropped."""

    model_config = ConfigDict(extra="ignore")

    name: Annotated[str, OMIT_EMPTY] = ""
    namespace: Annotated[str, OMIT_EMPTY] = ""
    uid: Annotated[str, OMIT_EMPTY] = ""
    resource_version: Annotated[str, OMIT_EMPTY] = ""
    generation: Annotated[int, OMIT_EMPTY] = 0
    creation_timestamp: Time | None = None
    deletion_timestamp: Time | None = None
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
    finalizers: list[str] = Field(default_factory=list)
    owner_references: list[OwnerReference] = Field(default_factory=list)

    @property
    def controller(self) -> OwnerReference | None:
        """The owner that manages this object, if one does."""
        return next((owner for owner in self.owner_references if owner.controller), None)


class Condition(Model):
    """One aspect of an object's present state."""

    type: str
    """The aspect, in CamelCase."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: Annotated[str, Schema(minLength=1, maxLength=1024)]
    """Why, as one CamelCase word for programs."""
    message: Annotated[str, Schema(maxLength=32768)]
    """Why, for people. May be empty."""
    last_transition_time: Time
    """When `status` last changed."""
    observed_generation: Annotated[Int64, Schema(minimum=0)] | None = None
    """The `metadata.generation` that this was judged from."""


Conditions = Annotated[list[Condition], keyed_by("type"), OMIT_EMPTY]


class Resource(Model):
    """An object of one of the four kinds."""

    plural: ClassVar[str]

    api_version: str = API_VERSION
    kind: str
    metadata: ObjectMeta = Field(default_factory=ObjectMeta)
