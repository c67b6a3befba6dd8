"""All that one pass knows about a cluster."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from raycontroller.api.validation import Problem
from raycontroller.api.views import Job
from raycontroller.cluster.census import Census
from raycontroller.cluster.concern import Concern
from raycontroller.runtime.reconciler import Observed


@dataclass(frozen=True, kw_only=True)
class Seen(Observed):
    pods: Census = field(default_factory=Census)
    problems: Sequence[Problem] = ()
    found: Mapping[Concern[Any], Any] = field(default_factory=dict)
    """What each concern observed. Empty for a cluster that is invalid or being deleted."""
    cleanup_job: Job | None = None
    entropy: bytes = field(default=b"", repr=False)
    """Fresh each pass, for the names of new replicas."""

    def of[FoundT](self, concern: Concern[FoundT]) -> FoundT:
        return cast(FoundT, self.found[concern])
