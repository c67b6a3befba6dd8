"""What a pass decided, as plain data. `executor` is what acts on it.

A plan may be cut short after any step, by a failure, a crash or a newer spec, and the next pass
starts from what it then observes. So a status must describe what was observed, never what the
steps beside it hope to bring about.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from raycontroller.kube.objects import Json
from raycontroller.kube.resources import Resource
from raycontroller.kube.selectors import Selector


class Target(Protocol):
    """The metadata of an object as it was observed. Steps act in their owner's namespace."""

    @property
    def name(self) -> str: ...
    @property
    def uid(self) -> str: ...
    @property
    def resource_version(self) -> str: ...
    @property
    def finalizers(self) -> Sequence[str]: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class _Step:
    why: str
    """What is done and for what cause, for logs and events: "Deleted worker Pod x: it failed"."""
    event: str = ""
    """The reason of an event on success. A pass's steps with the same reason share one event."""
    warning: bool = False
    """Whether that event is a warning."""
    failure: str = ""
    """The reason of the warning on failure; by default `FailedTo<Verb><Kind>`."""
    lane: str = ""
    """Steps of one lane are likely to share their fate. They start one at a time, double in pace
    while they succeed, and stop at the first failure or when the owner's spec changes."""
    independent: bool = False
    """Later stages do not rest on it, so they run even if it fails."""


@dataclass(frozen=True, slots=True)
class Create(_Step):
    """If the name is in use by an object that the owner does not control, the step fails."""

    resource: Resource
    body: Json = field(repr=False)
    reuse: bool = False
    """Count anybody's object of that name as success, and leave it as it is."""


@dataclass(frozen=True, slots=True)
class Patch(_Step):
    """A JSON merge patch, which cannot hit a newer object of the same name."""

    resource: Resource
    target: Target
    patch: Json = field(repr=False)
    guarded: bool = True
    """Apply only to the version observed. Needed whenever the patch replaces a list."""


@dataclass(frozen=True, slots=True)
class Delete(_Step):
    """By UID. An object that has already gone counts as success."""

    resource: Resource
    target: Target
    foreground: bool = False
    """Keep the object until its dependents have gone."""
    guarded: bool = False
    """Apply only to the version observed."""


@dataclass(frozen=True, slots=True)
class DeleteAll(_Step):
    """One request, which cannot check owners: the selector must hold the owner's UID."""

    resource: Resource
    selector: Selector
    targets: Sequence[Target]
    """Those known to match. The next pass sees each of them terminating or gone."""


@dataclass(frozen=True, slots=True)
class Call(_Step):
    """A change outside Kubernetes, which a `Remote` performs. Subclass it for each kind.

    Afterwards, whatever the outcome, the owner's polled answers are dropped and asked for afresh.
    """

    slow: ClassVar[bool] = False
    """A slow call is only begun by its pass, when the other steps have ended. Later passes find
    it under its `lane`, as `Reader.errand`, and its end brings one about."""


type Step = Create | Patch | Delete | DeleteAll | Call


@dataclass(frozen=True, slots=True)
class Query[ValueT]:
    """A question for a `Remote`. Subclass it; an equal query is the same question."""


@dataclass(frozen=True, slots=True)
class Poll:
    query: Query  # type: ignore[type-arg]
    every_seconds: float


@dataclass(frozen=True, slots=True)
class Event:
    reason: str
    message: str
    warning: bool = False
    action: str = "Reconcile"


@dataclass(frozen=True, slots=True)
class Status:
    """The whole next status. It is written after the steps, and only if it differs."""

    value: Json
    patience_seconds: float = 0.0
    """How long a difference may wait, so that mere progress shares a write with what follows."""
    stamp: str = ""
    """A field that takes the time of each write, and is no difference by itself."""


@dataclass(frozen=True, slots=True)
class Plan:
    stages: Sequence[Sequence[Step]] = ()
    """Steps within a stage run concurrently. A stage runs only if all before it succeeded,
    but for those that are `independent`."""
    status: Status | None = None
    events: Sequence[Event] = ()
    """For transitions: sent only if this pass writes the status."""
    notices: Sequence[Event] = ()
    """For news that a CRD may prune from the status: sent unless the last pass had them too."""
    polls: Sequence[Poll] = ()
    """What to keep asking until the next pass. A changed answer brings that pass about."""
    wake_after_seconds: float | None = None
    """Every pass restates its next deadline."""
    rest_seconds: float = 0.0
    """Let changes gather this long before the next pass, where a pass is costly."""


@dataclass(frozen=True, slots=True)
class Failure:
    step: Step
    error: Exception

    @property
    def action(self) -> str:
        return action_of(self.step)

    @property
    def reason(self) -> str:
        kind = "" if isinstance(self.step, Call) else self.step.resource.kind
        return self.step.failure or f"FailedTo{self.action}{kind}"

    @property
    def message(self) -> str:
        """The error, without the random name of the attempt: a status that quotes it settles."""
        prefix = isinstance(self.step, Create) and self.step.body["metadata"].get("generateName")
        if not prefix:
            return str(self.error)
        return re.sub(rf"({re.escape(prefix[:58])})[a-z0-9]{{5}}\b", r"\1*", str(self.error))


def action_of(step: Step) -> str:
    if isinstance(step, Create):
        return "Create"
    return "Delete" if isinstance(step, Delete | DeleteAll) else "Update"
