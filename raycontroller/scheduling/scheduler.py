"""What a scheduler asks of us: objects that describe a gang, and marks on its Pods. All pure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from raycontroller.api.annotations import PREFIX
from raycontroller.api.job import RayJob
from raycontroller.api.meta import Json
from raycontroller.api.validation import Problem
from raycontroller.kube.objects import Document, decode_document
from raycontroller.kube.resources import Resource
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.source import Source
from raycontroller.scheduling.gang import Gang

GANG = f"{PREFIX}gang"
"""The label of every group object. Its value is the owner's name."""


class BadLabel(ValueError):
    """A label of the owner cannot be used. The text names it and the mend."""


def source(resource: Resource, label: str = GANG) -> Source[Document]:
    return Source(resource, decode_document, Selector.of({label: ()}), optional=True)


@dataclass(frozen=True, slots=True)
class Group:
    """An object that must exist before the gang's Pods do."""

    source: Source[Document]
    name: str
    size: Json | None
    """The fields of its spec that follow the gang's. None wants the object gone."""
    fixed: Json = field(default_factory=dict)
    """The fields of its spec that are set once."""
    metadata: Json = field(default_factory=dict)
    immutable: bool = False
    """A new size needs a new object."""
    finalizer: str = ""
    """One that would keep it for as long as its Pods live."""


@dataclass(frozen=True, slots=True)
class Marks:
    labels: Mapping[str, str] = field(default_factory=dict)
    annotations: Mapping[str, str] = field(default_factory=dict)
    spec: Json = field(default_factory=dict)

    def on(self, pod: Json) -> Json:
        """A marked copy of a Pod or of a Pod template."""
        metadata = dict(pod.get("metadata", {}))
        for key, ours in (("labels", self.labels), ("annotations", self.annotations)):
            if ours:
                metadata[key] = {**metadata.get(key, {}), **ours}
        return pod | {"metadata": metadata, "spec": pod["spec"] | self.spec}


class Scheduler:
    """As it stands it is Kubernetes' default, which needs nothing."""

    sources: ClassVar[tuple[Source[Document], ...]] = ()

    def groups(self, gang: Gang) -> list[Group]:
        """In the order of their creation. May raise `BadLabel`."""
        return []

    def marks(self, gang: Gang, group: str) -> Marks:
        """For the Pods of one group. Those for no group go on a RayJob's cluster."""
        return Marks()

    def refusals(self, job: RayJob) -> list[Problem]:
        """Why it cannot schedule that job."""
        return []
