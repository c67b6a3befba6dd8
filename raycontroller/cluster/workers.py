"""Keeps each worker group at its size. No group's trouble reaches another.

The unit is the replica: one Pod, or `numOfHosts` Pods that live and die together.
"""

from collections.abc import Sequence
from datetime import datetime

from raycontroller.api.cluster import WorkerGroupSpec
from raycontroller.association import AssociationOptions
from raycontroller.cluster import blockers, refusals, removal, replicas
from raycontroller.cluster.census import Members, age_order, is_scheduled
from raycontroller.cluster.concern import Blocker, Part, Subject, Weight
from raycontroller.cluster.factory import Vacancies
from raycontroller.cluster.replicas import Replica

STEPS_PER_PLAN = 1000
"""Creations, and likewise single deletions: seconds of work. The next pass plans the rest."""

_DOUBLED = "another has the same index"


def plan(subject: Subject, now: datetime, entropy: bytes) -> tuple[Part, list[Vacancies]]:
    part = Part()
    groups = {group.group_name: group for group in subject.cluster.spec.worker_group_specs}
    for name, members in sorted(subject.pods.groups.items()):
        if name not in groups:
            _empty(subject, name, members, "it is no longer in the spec", part)
        elif groups[name].suspend:
            _empty(subject, name, members, "it is suspended", part)

    unsettled = []
    for name, group in groups.items():
        members = subject.pods.group(name)
        if not group.suspend:
            part.blockers += blockers.of_pods(
                blockers.group_title(name), members, group.desired_pods, now=now
            )
            if not _is_settled(group, members):
                unsettled.append((group, members))

    vacancies = []
    for group, members in unsettled:
        share = max(STEPS_PER_PLAN // len(unsettled), 1)
        kept = _thin(subject, group, members, now, share, part)
        places, held = replicas.vacancies(group, members, kept, share, entropy)
        if places:
            vacancies.append(Vacancies(group, places))
        if held:
            title = blockers.group_title(group.group_name)
            message = f"{title}: a new replica waits until the Pods that had its index have gone"
            part.blockers.append(Blocker("ReplicaTerminating", message))
    if part.upkeep:
        part.blockers.append(Blocker("Scaling", "Workers are being removed", Weight.PROGRESS))
    return part, vacancies


def _is_settled(group: WorkerGroupSpec, members: Members) -> bool:
    """A shortcut for the common case. False only means that the group needs a closer look."""
    if group.num_of_hosts > 1 or len(members.alive) != group.desired_pods or members.dead:
        return False
    # Autoscaler v2 leaves the names there long after the Pods have gone.
    named = set(group.scale_strategy.workers_to_delete)
    return not named or named.isdisjoint(pod.metadata.name for pod in members.alive)


def _empty(subject: Subject, name: str, members: Members, because: str, part: Part) -> None:
    if not name:
        return  # No selector can name Pods without a group, and no operator made them.
    part.upkeep += AssociationOptions.group(subject.cluster.metadata, name).delete(
        members.all,
        why=f"Deleted the Pods of group {name}: {because}",
        event="DeletedWorkerPod",
        failure="FailedToDeleteWorkerPodCollection",
    )


def _thin(
    subject: Subject, group: WorkerGroupSpec, members: Members, now: datetime, most: int, part: Part
) -> list[Replica]:
    """Adds the deletions that the group needs, and returns the replicas that still count."""
    named = set(group.scale_strategy.workers_to_delete)
    dead = {pod.metadata.name: pod for pod in members.dead}
    refused = refusals.creation_was_refused(subject.cluster, group.group_name)
    kept: list[Replica] = []
    doomed: list[tuple[Replica, str]] = []
    indexes: set[int | None] = set()
    for replica in replicas.of(group, members):
        names = [pod.metadata.name for pod in replica.pods]
        part.upkeep += (removal.delete(pod, _DOUBLED) for pod in replica.twins)
        corpse = next((dead[name] for name in names if name in dead), None)
        if not named.isdisjoint(names):
            doomed.append((replica, "workersToDelete asks for it"))
        elif corpse and (wait := removal.seconds_until_replaceable(corpse, now)):
            part.deadlines.append(wait)
            kept.append(replica)
        elif corpse:
            whose = f"host {corpse.metadata.name} ended: " if replica.hosts > 1 else ""
            doomed.append((replica, whose + blockers.cause_of_end(corpse).message))
        elif replica.is_broken(refused=refused):
            doomed.append((replica, "its replica is not whole"))
        elif replica.hosts > 1 and replica.index in indexes:
            doomed.append((replica, _DOUBLED))
        else:
            kept.append(replica)
            if replica.index is not None:
                indexes.add(replica.index)

    # Only the autoscaler knows which workers are idle, and it names them.
    may_choose = (
        subject.settings.random_pod_delete or not subject.cluster.spec.enable_in_tree_autoscaling
    )
    wanted = replicas.wanted(group, members)
    if len(kept) > wanted:
        kept.sort(key=_dispensability)
        if may_choose:
            doomed += ((each, "the group has more than it wants") for each in kept[wanted:][::-1])
            del kept[wanted:]
        else:
            doomed += ((each, _DOUBLED) for each in _unready_twins(kept)[: len(kept) - wanted])
    for replica, because in doomed[:most]:
        part.upkeep += (removal.delete(pod, because) for pod in replica.pods)
    return kept


def _unready_twins(best_first: Sequence[Replica]) -> list[Replica]:
    """Our own surplus, from creates that landed late. Nobody asked for them, and they idle."""
    holders = {replica.index: replica for replica in reversed(best_first)}
    return [
        replica
        for replica in best_first
        if replica.index is not None
        and holders[replica.index] is not replica
        and not replica.is_ready
    ]


def _dispensability(replica: Replica) -> tuple[object, ...]:
    """The greatest goes first: whatever does no work yet, then the highest index or the newest."""
    pods = replica.pods
    return (
        sum(not is_scheduled(pod) for pod in pods),
        sum(pod.status.phase != "Running" for pod in pods),
        not replica.is_ready,
        replica.is_draining,
        replica.index or 0,
        age_order(pods[0]),
    )
