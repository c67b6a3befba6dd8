"""Reading embedded JSON whose shape may be wrong, so that one mistake does not hide the others.

Whatever has the wrong type reads as absent here; `shapes` reports it.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from raycontroller.api.cluster import GroupSpec, RayClusterSpec
from raycontroller.api.meta import Json
from raycontroller.api.validation.problem import Path, Problem, Problems


@dataclass(frozen=True, slots=True)
class Place:
    """A piece of JSON, and the path to it."""

    value: Any
    path: Path

    def at(self, *steps: str | int) -> Place:
        value = self.value
        for step in steps:
            if isinstance(step, int):
                value = value[step] if isinstance(value, list) and step < len(value) else None
            else:
                value = value.get(step) if isinstance(value, dict) else None
        return Place(value, (*self.path, *steps))

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def mapping(self) -> Json:
        return self.value if isinstance(self.value, dict) else {}

    def items(self) -> list[Place]:
        """The items of a list."""
        return [self.at(n) for n in range(len(self.value))] if isinstance(self.value, list) else []

    def having(self, key: str, values: Collection[str]) -> list[Place]:
        """The items of a list whose `key` is one of those values."""
        if not isinstance(self.value, list):
            return []
        return [
            Place(item, (*self.path, index))
            for index, item in enumerate(self.value)
            if isinstance(item, dict) and isinstance(item.get(key), str) and item[key] in values
        ]

    def named(self, name: str) -> Place | None:
        """The item of that name; the last, as with a container's variables."""
        items = self.having("name", (name,))
        return items[-1] if items else None


@dataclass(frozen=True, slots=True)
class Group:
    """The head or a worker group, with the places that rules look at."""

    spec: GroupSpec
    path: Path
    pod: Place
    ray: Place

    @classmethod
    def of(cls, spec: GroupSpec, path: Path) -> Group:
        pod = Place(spec.template.get("spec"), (*path, "template", "spec"))
        return cls(spec, path, pod, pod.at("containers", 0))


def groups_of(spec: RayClusterSpec, path: Path) -> list[Group]:
    """The head first."""
    return [Group.of(spec.head_group_spec, (*path, "headGroupSpec"))] + [
        Group.of(group, (*path, "workerGroupSpecs", index))
        for index, group in enumerate(spec.worker_group_specs)
    ]


def has_containers(template: Json, path: Path) -> Problems:
    """`shapes` reports a Pod spec that lacks the field; this, no Pod spec or an empty list."""
    containers = Place(template, path).at("spec", "containers")
    if "spec" not in template or containers.value == []:
        yield Problem(containers.path, "has no container", "add the one that runs Ray")


def reserved(items: Place, key: str, values: Collection[str], feature: str) -> Problems:
    """Entries that would collide with those that the operator adds for a feature."""
    for item in items.having(key, values):
        yield Problem(item.path, f"{item.value[key]} is set by the operator {feature}", "remove it")
