"""Puts a cluster's plan together. Start reading here.

A running cluster's plan has three stages: everything but new Pods, then a new head, then new
workers. So no worker holds a GPU for a head that was refused, and only a prerequisite's failure
keeps a Pod from being replaced.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from raycontroller.api.cluster import RayCluster
from raycontroller.api.hooks import HookError
from raycontroller.api.settings import Settings
from raycontroller.api.validation import summary
from raycontroller.cluster import (
    blockers,
    deletion,
    head,
    recreate,
    refusals,
    status,
    suspension,
    workers,
)
from raycontroller.cluster.concern import Blocker, Part, Subject, Weight
from raycontroller.cluster.concerns import token
from raycontroller.cluster.factory import Factory
from raycontroller.cluster.observed import Seen
from raycontroller.runtime.plan import Plan, Step

REST_SECONDS_PER_POD = 20e-6
"""Several times what a pass costs, so that a large cluster in flux takes a fraction of a core."""
RESTLESS_BELOW_PODS = 100
"""A shorter rest than these would earn costs more than it saves."""


def plan(cluster: RayCluster, seen: Seen, now: datetime, settings: Settings) -> Plan:
    subject = Subject(cluster, settings, seen.pods)
    if cluster.metadata.deletion_timestamp:
        return deletion.plan(subject, seen, now)

    parts = [concern.plan(subject, found, now) for concern, found in seen.found.items()]
    if seen.problems:
        where = "Metadata" if seen.problems[0].path[0] == "metadata" else "Spec"
        invalid = Blocker("InvalidSpec", summary(seen.problems), event=f"InvalidRayCluster{where}")
        parts.append(Part(blockers=[invalid]))

    creations: Sequence[Sequence[Step]] = ()
    if stopped := suspension.plan(subject):
        parts.append(stopped)
    elif not seen.problems:
        parts.append(recreate.plan(subject))
        if not recreate.is_due(subject):
            creations = _keep_pods(subject, seen, now, parts)

    first = [step for part in parts for step in part.prerequisites]
    first += (replace(s, independent=True) for part in parts for s in part.needed + part.upkeep)
    told = [
        *refusals.of_failures(subject, seen.failures, parts, creations),
        *(blocker for part in parts for blocker in part.blockers),
    ]
    if any(part.prerequisites or part.needed for part in parts):
        told.append(Blocker(blockers.STARTING, "Its objects are being created", Weight.PROGRESS))
    next_status, events = status.report(cluster, seen, told, now)
    wakes = [seconds for part in parts for seconds in part.deadlines]
    wakes += (blocker.recheck_seconds for blocker in told if blocker.recheck_seconds)
    size = seen.pods.size
    return Plan(
        stages=[stage for stage in (first, *creations) if stage],
        status=next_status,
        events=events,
        polls=[poll for part in parts for poll in part.polls],
        wake_after_seconds=min(wakes, default=None),
        rest_seconds=0 if size < RESTLESS_BELOW_PODS else size * REST_SECONDS_PER_POD,
    )


def _keep_pods(
    subject: Subject, seen: Seen, now: datetime, parts: list[Part]
) -> Sequence[Sequence[Step]]:
    """Adds the head's and the workers' parts, and returns the stages that create Pods."""
    parts.append(head.plan(subject, now))
    if head.is_lost(subject):
        return ()
    part, vacancies = workers.plan(subject, now, seen.entropy)
    parts.append(part)
    if any(part.holds_pods for part in parts):
        return ()
    factory = Factory(subject.cluster, subject.settings, token=seen.of(token.CONCERN).given)
    try:
        new_head = [] if subject.pods.head.all else [factory.head()]
        # A cluster's birth is one event, not one for each kind of Pod.
        event = "CreatedHeadPod" if new_head else "CreatedWorkerPod"
        return new_head, factory.workers(vacancies, event)
    except HookError as error:
        parts.append(Part(blockers=[Blocker("PodHookFailed", str(error), event="PodHookFailed")]))
        return ()
