"""Steps that delete Pods, with the events that say why."""

from datetime import datetime

from raycontroller.api import labels
from raycontroller.api.views import Pod
from raycontroller.association import AssociationOptions
from raycontroller.cluster.concern import Subject
from raycontroller.kube.resources import POD
from raycontroller.runtime.plan import Delete, Step

SHORTEST_LIFE_SECONDS = 2.0
"""A Pod that fails at once is kept until it is this old, or its successors would come and go as
fast as the API server allows."""


def delete(pod: Pod, because: str) -> Step:
    role = pod.metadata.labels[labels.NODE_TYPE]
    return Delete(
        POD,
        pod.metadata,
        why=f"Deleted {role} Pod {pod.metadata.name}: {because}",
        event=f"Deleted{role.capitalize()}Pod",
        failure=f"FailedToDelete{role.capitalize()}Pod",
    )


def delete_all(subject: Subject, because: str, *, spare_head: bool = False) -> list[Step]:
    select = AssociationOptions.workers if spare_head else AssociationOptions.all
    return select(subject.cluster.metadata).delete(
        [*subject.pods.head.all, *subject.pods.workers()],
        why=f"Deleted the cluster's Pods: {because}",
        event="DeletedPod",
        failure="FailedToDeletePodCollection",
    )


def seconds_until_replaceable(pod: Pod, now: datetime) -> float:
    created = pod.metadata.creation_timestamp
    age = (now - created).total_seconds() if created else SHORTEST_LIFE_SECONDS
    # A Pod from the future means that the clocks disagree, which must not delay healing.
    return SHORTEST_LIFE_SECONDS - age if 0 <= age < SHORTEST_LIFE_SECONDS else 0
