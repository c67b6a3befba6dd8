"""Gets one cluster the Serve config that it should run, and only once.

A config is recorded on its cluster before it is sent, and marked accepted afterwards. Whether
Serve has it is always asked of Serve, so a crash between any two of these resends nothing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from raycontroller.api.conditions import clip
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.dashboard.serve import Application, PutApplications, Report
from raycontroller.runtime.plan import Patch, Step
from raycontroller.service.config import ServeConfig, recover, unpack
from raycontroller.service.observed import Cluster

FULL_CAPACITY = 100
"""Percent. What Serve runs when no capacity is set."""

_CONFIG = "raycontroller/serve-config"
_ACCEPTED = "raycontroller/serve-config-accepted"
_GOOD = "raycontroller/last-good-serve-config"
_FAILED = "raycontroller/failed-serve-config"


@dataclass(frozen=True, slots=True)
class Record:
    """What a cluster's annotations say of its configs."""

    config: ServeConfig | None = None
    """The last that may have been sent."""
    accepted: bool = False
    good: ServeConfig | None = None
    """The last that was seen running."""
    failed: str = ""
    """The digest of one that was given up for `good`, a space, and why."""

    @classmethod
    def read(cls, annotations: Mapping[str, str]) -> Self:
        config = unpack(annotations.get(_CONFIG, ""))
        accepted = config is not None and annotations.get(_ACCEPTED) == config.digest
        return cls(
            config, accepted, unpack(annotations.get(_GOOD, "")), annotations.get(_FAILED, "")
        )

    def annotations(self) -> dict[str, str | None]:
        return {
            _CONFIG: self.config.packed if self.config else None,
            _ACCEPTED: self.config.digest if self.config and self.accepted else None,
            _GOOD: self.good.packed if self.good else None,
            _FAILED: self.failed or None,
        }

    def holds(self, config: ServeConfig, report: Report) -> bool:
        return config.is_in(report, accepted=self.accepted and config == self.config)

    def why_given_up(self, config: ServeConfig) -> str | None:
        digest, _, why = self.failed.partition(" ")
        return why if digest == config.digest else None


@dataclass(frozen=True, slots=True)
class Delivery:
    before: Sequence[Step] = ()
    call: PutApplications | None = None
    after: Sequence[Step] = ()
    current: bool = False
    """Serve has the wanted config, at the wanted capacity."""
    of_wanted: bool = False
    """The call carries the wanted config, not one that the cluster had before."""
    given_up: str | None = None
    """Why the wanted config was given up for the last good one, if it was."""


def deliver(
    cluster: Cluster, wanted: ServeConfig | None, capacity: int | None, *, restore: bool = False
) -> Delivery:
    """Without a `wanted` config the cluster keeps its own, and gets it again if Serve loses it.

    A `capacity` overrides the config's. With `restore`, a wanted config that fails to deploy is
    given up for the last good one.
    """
    report = cluster.report
    if report is None or cluster.serve_query is None:
        return Delivery()
    stored = Record.read(cluster.metadata.annotations)
    record = _learnt(stored, report, wanted, with_capacity=capacity is None)
    if wanted:
        record = replace(record, failed=_failure(record, report, wanted) if restore else "")
    given_up = record.why_given_up(wanted) if wanted else None

    if wanted:
        config = wanted if given_up is None else record.good
        missing = config is not None and not record.holds(config, report)
    else:
        config = record.config if record.accepted else record.good
        missing = not report.applications and bool(config and config.body["applications"])
    of_wanted = config is not None and config == wanted
    if config is None or not (missing or _misses_capacity(config, capacity, report)):
        return Delivery(_store(cluster, stored, record), current=of_wanted, given_up=given_up)

    if config != record.config:
        record = replace(record, config=config, accepted=False)
    if missing:
        event, failure = "UpdatedServeApplications", "FailedToUpdateServeApplications"
        why = f"Sent Serve config {config.digest} to RayCluster {cluster.name}"
    else:
        event, failure = "UpdatedServeTargetCapacity", "FailedToUpdateTargetCapacity"
        percent = _percent(config.target_capacity if capacity is None else capacity)
        why = f"Set the capacity of RayCluster {cluster.name} to {percent:g}%"
    endpoint, request = cluster.serve_query.endpoint, config.request(capacity)
    return Delivery(
        _store(cluster, stored, record),
        PutApplications(endpoint, request, why=why, event=event, failure=failure),
        _store(cluster, record, replace(record, accepted=True)),
        of_wanted=of_wanted,
        given_up=given_up,
    )


def complaint(application: Application) -> str:
    """Serve's own words on an application, and on those of its deployments that have any."""
    said = [application.message]
    said += [f"{d.name}: {d.message}" for d in application.deployments if d.message]
    detail = " ".join(filter(None, said))
    return f"Application {application.name} is {application.status}" + (detail and f": {detail}")


def _learnt(
    record: Record, report: Report, wanted: ServeConfig | None, *, with_capacity: bool
) -> Record:
    """The record, with what the report proves."""
    known = (record.config, wanted, record.good)
    held = next((config for config in known if config and record.holds(config, report)), None)
    if held is None and record.config is None:
        held = recover(report, with_capacity=with_capacity)
    if held is None:
        return record
    good = held if report.running else record.good
    if held not in (record.config, wanted) and record.config:
        # The recorded one was refused, or is on its way: it must stay on record as maybe sent.
        return record
    return replace(record, config=held, accepted=True, good=good)


def _failure(record: Record, report: Report, wanted: ServeConfig) -> str:
    if record.good in (None, wanted):
        return ""
    if record.why_given_up(wanted) is not None:
        return record.failed
    failed = report.having("DEPLOY_FAILED")
    if failed and record.holds(wanted, report):
        return clip(f"{wanted.digest} {complaint(failed[0])}")
    return ""


def _percent(capacity: float | None) -> float:
    return FULL_CAPACITY if capacity is None else capacity


def _misses_capacity(config: ServeConfig, capacity: int | None, report: Report) -> bool:
    wanted = config.target_capacity if capacity is None else capacity
    return bool(report.applications) and _percent(wanted) != _percent(report.target_capacity)


def _store(cluster: Cluster, old: Record, new: Record) -> list[Step]:
    if new == old:
        return []
    before = old.annotations()
    changed = {key: value for key, value in new.annotations().items() if value != before[key]}
    patch = {"metadata": {"annotations": changed}}
    why = f"Recorded the Serve config of RayCluster {cluster.name}"
    return [Patch(RAY_CLUSTER, cluster.metadata, patch, guarded=False, why=why)]
