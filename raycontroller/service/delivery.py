"""Gets one cluster the Serve config that it should run, and only once.

A config is recorded on its cluster before it is sent, and marked accepted afterwards. Whether
Serve has it is always asked of Serve, so a crash between any two of these resends nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast

from raycontroller.api.conditions import clip
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.dashboard.exchange import NotSent
from raycontroller.dashboard.serve import Application, ConfigRefused, PutApplications, Report
from raycontroller.runtime.plan import Failure, Patch, Step
from raycontroller.runtime.reconciler import Errand
from raycontroller.service.config import ServeConfig, recover
from raycontroller.service.observed import Cluster
from raycontroller.service.record import Record

FULL_CAPACITY = 100
"""Percent. What Serve runs when no capacity is set."""
RETRY_SECONDS = 5.0
"""After a call that has had no effect, but may yet: a repeat would restart the build."""
UNSENT_RETRY_SECONDS = 1.0
"""After one that certainly did not arrive."""


@dataclass(frozen=True, slots=True)
class Delivery:
    record: Sequence[Step] = ()
    call: PutApplications | None = None
    """Only to be made once the record is stored."""
    current: bool = False
    """Serve has the wanted config, at the wanted capacity."""
    given_up: str | None = None
    """Why the wanted config was given up for the last good one, if it was."""
    failure: Failure | None = None
    """The last call, if it failed and is still needed."""
    wait_seconds: float | None = None


def deliver(
    cluster: Cluster,
    wanted: ServeConfig | None,
    capacity: int | None,
    now: datetime,
    *,
    restore: bool = False,
) -> Delivery:
    """Without a `wanted` config the cluster keeps its own, and gets it again if Serve loses it.

    A `capacity` overrides the config's. With `restore`, a wanted config that fails to deploy is
    given up for the last good one.
    """
    report, errand = cluster.report, cluster.errand
    stored = record = Record.read(cluster.metadata.annotations)
    if errand and errand.ended_at and not errand.error and _carried(errand, record.config):
        record = record.having_accepted(record.config)
    if record.config and not record.accepted and refusal(cluster, record.config):
        record = replace(record, refused=True)
    if report and not cluster.sending:
        record = _learnt(record, report, wanted, with_capacity=capacity is None)
        if wanted:
            record = replace(record, failed=_failure(record, report, wanted) if restore else "")
    given_up = record.why_given_up(wanted) if wanted and restore else None
    idle = Delivery(_store(cluster, stored, record), given_up=given_up)
    if report is None or cluster.sending:
        return idle

    if wanted:
        config = wanted if given_up is None else record.good
        missing = config is not None and not record.holds(config, report)
    else:
        config, is_empty = record.taken, not report.applications
        if config is None and not is_empty:
            config = recover(report, with_capacity=capacity is None)
        elif config is None and not record.refused:
            config = record.config  # It may have run, and been lost before that was recorded.
        missing = is_empty and bool(config and config.body["applications"])
    if config is None or not (missing or _misses_capacity(config, capacity, report)):
        return replace(idle, current=config is not None and config == wanted)

    call = _call(cluster, config, capacity, only_capacity=not missing)
    if errand and errand.ended_at and _sent(errand).config == call.config:
        idle = replace(idle, failure=Failure(errand.call, errand.error) if errand.error else None)
        pause = UNSENT_RETRY_SECONDS if isinstance(errand.error, NotSent) else RETRY_SECONDS
        if (left := pause - (now - errand.ended_at).total_seconds()) > 0:
            return replace(idle, wait_seconds=left)
    return replace(idle, record=_store(cluster, stored, record.before_sending(config)), call=call)


def refusal(cluster: Cluster, config: ServeConfig) -> ConfigRefused | None:
    """Serve's answer, if it has just refused that config."""
    errand = cluster.errand
    if errand and isinstance(errand.error, ConfigRefused) and _carried(errand, config):
        return errand.error
    return None


def complaint(application: Application) -> str:
    """Serve's own words on an application, and on those of its deployments that have any."""
    said = [_brief(application.message)]
    said += [f"{d.name}: {_brief(d.message)}" for d in application.deployments if d.message]
    detail = " ".join(filter(None, said))
    return f"Application {application.name} is {application.status}" + (detail and f": {detail}")


def _brief(message: str) -> str:
    """A traceback's first line says what failed, and its last why. The status has the whole."""
    lines = message.strip().splitlines()
    return f"{lines[0]} ... {lines[-1]}" if "Traceback" in message and len(lines) > 2 else message


def _sent(errand: Errand) -> PutApplications:
    return cast(PutApplications, errand.call)


def _carried(errand: Errand, config: ServeConfig | None) -> bool:
    return config is not None and _sent(errand).digest == config.digest


def _call(
    cluster: Cluster, config: ServeConfig, capacity: int | None, *, only_capacity: bool
) -> PutApplications:
    if only_capacity:
        event, failure = "UpdatedServeTargetCapacity", "FailedToUpdateTargetCapacity"
        percent = _percent(config.target_capacity if capacity is None else capacity)
        why = f"Set the capacity of RayCluster {cluster.name} to {percent:g}%"
    else:
        event, failure = "UpdatedServeApplications", "FailedToUpdateServeApplications"
        why = f"Sent Serve config {config.digest} to RayCluster {cluster.name}"
    assert cluster.serve_query is not None
    return PutApplications(
        cluster.serve_query.endpoint,
        config.request(capacity),
        config.digest,
        why=why,
        event=event,
        failure=failure,
        lane=cluster.name,
    )


def _learnt(
    record: Record, report: Report, wanted: ServeConfig | None, *, with_capacity: bool
) -> Record:
    """The record, with what the report proves."""
    known = (record.config, wanted, record.prior, record.good)
    held = next((config for config in known if config and record.holds(config, report)), None)
    if held is None and record.config is None:
        held = recover(report, with_capacity=with_capacity)
    if held is None:
        return record
    good = held if report.running else record.good
    if held not in (record.config, wanted) and record.config:
        # The recorded one was refused, or is on its way: it must stay on record as maybe sent.
        settled = report.running or (good and report.having("DEPLOY_FAILED"))
        return replace(record, prior=None, good=good) if settled else record
    return replace(record.having_accepted(held), good=good)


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
