"""The operator's own options: annotations under `raycontroller/`, each declared here once.

They are annotations, not spec fields, so that they work with KubeRay's CRDs too. Validation
refuses a bad value, and the reference is generated from these declarations. Annotations that the
operator writes for its own bookkeeping are not options, and do not belong here.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from raycontroller.api import duration as durations

PREFIX = "raycontroller/"
# A RayJob or a RayService hands its annotations on to its clusters.
CLUSTER_KINDS = ("RayCluster", "RayJob", "RayService")


@dataclass(frozen=True, slots=True)
class Option[T]:
    key: str
    kinds: tuple[str, ...]
    doc: str
    expects: str  # The values that `parse` takes, in words.
    parse: Callable[[str], T]  # Raises ValueError for any other.
    default: T

    def read(self, annotations: Mapping[str, str]) -> T:
        """Never raises: a bad value gives the default, and validation reports it."""
        try:
            return self.parse(annotations[self.key])
        except KeyError, ValueError:
            return self.default


OPTIONS: dict[str, Option[Any]] = {}


def option[T](
    name: str,
    expects: str,
    parse: Callable[[str], T],
    *,
    default: T,
    kinds: tuple[str, ...],
    doc: str,
) -> Option[T]:
    """Declares `raycontroller/<name>`."""
    declared = Option(PREFIX + name, kinds, doc, expects, parse, default)
    OPTIONS[declared.key] = declared
    return declared


def flag(name: str, *, default: bool = False, kinds: tuple[str, ...], doc: str) -> Option[bool]:
    def parse(value: str) -> bool:
        return bool(("false", "true").index(value.lower()))

    return option(name, '"true" or "false"', parse, default=default, kinds=kinds, doc=doc)


def choice(
    name: str, choices: tuple[str, ...], *, default: str, kinds: tuple[str, ...], doc: str
) -> Option[str]:
    def parse(value: str) -> str:
        return choices[choices.index(value)]

    return option(name, " or ".join(choices), parse, default=default, kinds=kinds, doc=doc)


def count(name: str, *, default: int, kinds: tuple[str, ...], doc: str) -> Option[int]:
    def parse(value: str) -> int:
        if not 0 <= (number := int(value)) < 2**31:
            raise ValueError(value)
        return number

    return option(name, "a whole number from 0", parse, default=default, kinds=kinds, doc=doc)


def duration[T](
    name: str, *, default: T, kinds: tuple[str, ...], doc: str
) -> Option[timedelta | T]:
    def parse(value: str) -> timedelta | T:
        if (length := durations.parse_or_seconds(value)) < timedelta():
            raise ValueError(value)
        return length

    expects = "a duration such as 90s or 1h30m"
    return option(name, expects, parse, default=default, kinds=kinds, doc=doc)


# RayCluster
HEAD_DISRUPTION_BUDGET = flag(
    "head-disruption-budget",
    kinds=CLUSTER_KINDS,
    doc="Keep a PodDisruptionBudget that stops a node's drain from evicting a ready head.",
)
ROLLING_UPDATE = count(
    "rolling-update",
    default=0,
    kinds=CLUSTER_KINDS,
    doc="Replace outdated workers, this many replicas of a group at a time. Ray drains each first.",
)
DRAIN_TIMEOUT = duration(
    "drain-timeout",
    default=timedelta(hours=1),
    kinds=CLUSTER_KINDS,
    doc="How long a rolling update waits for a worker's tasks and actors to end.",
)

# RayJob
START_WHEN = choice(
    "start-when",
    ("all-ready", "min-replicas"),
    default="all-ready",
    kinds=("RayJob", "RayCronJob"),
    doc="Submit the job once every desired worker is ready, or once each group has `minReplicas`.",
)
RETRY_ON = choice(
    "retry-on",
    ("new-cluster", "same-cluster"),
    default="new-cluster",
    kinds=("RayJob", "RayCronJob"),
    doc="Where a job that Ray reports as failed is tried again. A cluster that is not ready, or "
    "that has a sidecar submitter, is replaced either way.",
)

# RayService
RESTORE_LAST_GOOD_CONFIG = flag(
    "restore-last-good-config",
    kinds=("RayService",),
    doc="When an edited `serveConfigV2` fails to deploy on the serving cluster, go back to the "
    "last one that ran there, until it is edited again.",
)
STOP_OLD_CLUSTER_AFTER = duration(
    "stop-old-cluster-after",
    default=None,
    kinds=("RayService",),
    doc="When an upgrade's cluster has found no room for this long, delete the old cluster "
    "to make some. Requests fail until the new one serves.",
)
