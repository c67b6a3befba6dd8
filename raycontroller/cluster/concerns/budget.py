"""The opt-in disruption budget that keeps a node's drain from evicting a working head."""

from datetime import datetime

from raycontroller.api import annotations, labels
from raycontroller.cluster.concern import Concern, Part, Subject
from raycontroller.cluster.concerns import owned
from raycontroller.kube.objects import Document
from raycontroller.kube.resources import DISRUPTION_BUDGET
from raycontroller.runtime.children import converge
from raycontroller.runtime.reconciler import Reader

BUDGETS = owned.source(DISRUPTION_BUDGET)


def _name(subject: Subject) -> str:
    return f"{subject.cluster.metadata.name}-head"


def _is_wanted(subject: Subject) -> bool:
    return annotations.HEAD_DISRUPTION_BUDGET.read(subject.cluster.metadata.annotations)


async def _observe(subject: Subject, read: Reader) -> Document | None:
    name = _name(subject)
    return await owned.find(read, BUDGETS, name) if _is_wanted(subject) else read.get(BUDGETS, name)


def _plan(subject: Subject, existing: Document | None, now: datetime) -> Part:
    cluster = subject.cluster
    meta = cluster.metadata
    if not _is_wanted(subject):
        return Part(upkeep=converge(DISRUPTION_BUDGET, None, existing, meta.uid))
    spec = {
        # `maxUnavailable` works only for owners that have a scale subresource.
        "minAvailable": 1,
        "selector": {"matchLabels": {labels.CLUSTER: meta.name, labels.NODE_TYPE: labels.HEAD}},
        "unhealthyPodEvictionPolicy": "AlwaysAllow",
    }
    wanted = owned.manifest(DISRUPTION_BUDGET, cluster, _name(subject)) | {"spec": spec}
    return Part(
        upkeep=converge(DISRUPTION_BUDGET, wanted, existing, meta.uid),
        blockers=owned.foreign(DISRUPTION_BUDGET, existing, cluster),
    )


CONCERN = Concern((BUDGETS,), _observe, _plan)
