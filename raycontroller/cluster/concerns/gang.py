"""The objects that the operator's gang scheduler wants for a cluster, before any of its Pods."""

from datetime import datetime

from raycontroller import scheduling
from raycontroller.cluster import suspension
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject, Weight
from raycontroller.runtime.reconciler import Reader
from raycontroller.scheduling import groups
from raycontroller.scheduling.gang import Gang


def _gang(subject: Subject) -> Gang:
    cluster = subject.cluster
    return Gang.of(cluster, idle=suspension.is_wanted(cluster) and not subject.pods.size)


async def _observe(subject: Subject, read: Reader) -> groups.Found:
    return await groups.observe(scheduling.chosen(subject.settings), _gang(subject), read)


def _plan(subject: Subject, found: groups.Found, now: datetime) -> Part:
    outcome = groups.plan(_gang(subject), found)
    part = Part(prerequisites=list(outcome.steps))
    if hold := outcome.hold:
        weight, event = (Weight.PROGRESS, "") if hold.passes else (Weight.FAULT, hold.reason)
        part.hold(Blocker(hold.reason, hold.message, weight, event, groups.RECHECK_SECONDS))
    return part


CONCERN = Concern((), _observe, _plan)
"""What it reads depends on the settings, so the reconciler declares that."""
