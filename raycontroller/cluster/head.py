"""The head's life: there is one, it is replaced when it has ended, and it is never doubled."""

from datetime import datetime

from raycontroller.api import conditions, known
from raycontroller.cluster import blockers, marks, removal
from raycontroller.cluster.concern import Blocker, Part, Subject, Weight


def is_lost(subject: Subject) -> bool:
    """Whether the head has gone from a cluster that must never get another."""
    cluster = subject.cluster
    return (
        not subject.pods.head.all
        and cluster.metadata.annotations.get(known.NO_HEAD_RESTART) == "true"
        and conditions.is_true(cluster.status.conditions, marks.PROVISIONED)
    )


def plan(subject: Subject, now: datetime) -> Part:
    """All but the creation, which waits until no head is left, terminating or not."""
    heads = subject.pods.head
    part = Part(blockers=blockers.of_pods(blockers.HEAD, heads, now=now))
    for pod in heads.dead:
        if wait := removal.seconds_until_replaceable(pod, now):
            part.deadlines.append(wait)
        else:
            part.upkeep.append(removal.delete(pod, blockers.cause_of_end(pod).message))
    # A create can land so late that the head of its name has come and gone, and another runs.
    for pod in heads.alive:
        if pod is not subject.pods.the_head and marks.TEMPLATE_HASH in pod.metadata.annotations:
            part.upkeep.append(removal.delete(pod, "the cluster already had a head"))
    if blocker := _obstacle(subject):
        part.blockers.append(blocker)
    # Our Service selects a foreign head too, so new workers would join it.
    part.holds_pods = bool(subject.pods.foreign_heads) and not heads.alive
    return part


def _obstacle(subject: Subject) -> Blocker | None:
    heads = subject.pods.head
    if len(heads.alive) > 1:
        names = ", ".join(sorted(pod.metadata.name for pod in heads.alive))
        return Blocker(
            "MultipleHeads", f"There are several head Pods ({names}); delete all but one"
        )
    if heads.alive or heads.dead:
        return None
    if is_lost(subject):
        return Blocker(
            "HeadLost", f"The head Pod has gone, and {known.NO_HEAD_RESTART} forbids another"
        )
    if heads.terminating:
        name = min(pod.metadata.name for pod in heads.terminating)
        message = f"Head Pod {name} is terminating; its replacement waits until it has gone"
        return Blocker("HeadTerminating", message)
    if subject.pods.foreign_heads:
        name = min(pod.metadata.name for pod in subject.pods.foreign_heads)
        message = (
            f"Pod {name} is labelled as this cluster's head but has another owner, such as an "
            "earlier cluster of this name; no Pod is created until it has gone"
        )
        return Blocker("ForeignHead", message)
    return Blocker(blockers.STARTING, f"{blockers.HEAD}: not ready yet", Weight.PROGRESS)
