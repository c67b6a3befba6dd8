"""Suspension: every Pod goes, and the other objects stay.

The conditions are the memory. Pods are deleted only once `RayClusterSuspending` is stored, so a
suspension finishes even if it is called off, and no head is ever left with half of its workers.
They return only once `RayClusterSuspended` is stored as false.
"""

from enum import Enum

from raycontroller.api import conditions
from raycontroller.api.cluster import RayCluster
from raycontroller.cluster import removal
from raycontroller.cluster.census import Census
from raycontroller.cluster.concern import Blocker, Part, Subject, Weight
from raycontroller.cluster.marks import SUSPENDED, SUSPENDING


class Phase(Enum):
    RUNNING = "Running"
    SUSPENDING = "Suspending"
    SUSPENDED = "Suspended"
    RESUMING = "Resuming"


def is_wanted(cluster: RayCluster) -> bool:
    return bool(cluster.spec.suspend or cluster.spec.idle_suspend)


def phase(cluster: RayCluster, pods: Census) -> Phase:
    """The one that the next status reports."""
    if is_wanted(cluster) or conditions.is_true(cluster.status.conditions, SUSPENDING):
        return Phase.SUSPENDING if pods.size else Phase.SUSPENDED
    was_suspended = conditions.is_true(cluster.status.conditions, SUSPENDED)
    return Phase.RESUMING if was_suspended else Phase.RUNNING


def plan(subject: Subject) -> Part | None:
    """None if Pods should run."""
    cluster = subject.cluster
    idle = cluster.spec.idle_suspend and not cluster.spec.suspend
    because = (
        "it was idle; unset spec.idleSuspend to resume" if idle else "spec.suspend asks for it"
    )
    match now := phase(cluster, subject.pods):
        case Phase.RUNNING:
            return None
        case Phase.RESUMING:
            return Part(blockers=[Blocker(now.value, "The cluster is resuming", Weight.PROGRESS)])
        case Phase.SUSPENDED:
            return Part(blockers=[Blocker(now.value, f"The cluster is suspended: {because}")])
        case Phase.SUSPENDING:
            part = Part(blockers=[Blocker(now.value, "The cluster waits for its Pods to go")])
            if conditions.is_true(cluster.status.conditions, SUSPENDING):
                part.upkeep += removal.delete_all(subject, "it is being suspended")
            return part
