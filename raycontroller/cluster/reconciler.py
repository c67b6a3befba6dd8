"""The RayCluster reconciler: gathers what `plan` needs, and nothing more."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from raycontroller import scheduling
from raycontroller.api import sources
from raycontroller.api.cluster import RayCluster
from raycontroller.api.memo import per_model
from raycontroller.api.meta import MANAGED_BY_OPERATOR
from raycontroller.api.settings import Settings
from raycontroller.api.validation import validate_cluster
from raycontroller.association import AssociationOptions
from raycontroller.cluster import census, concerns, deletion
from raycontroller.cluster.concern import Subject
from raycontroller.cluster.observed import Seen
from raycontroller.cluster.plan import plan
from raycontroller.kube.objects import Document
from raycontroller.runtime.plan import Plan
from raycontroller.runtime.reconciler import Reader
from raycontroller.runtime.source import Source

ENTROPY_BYTES = 16

_problems = per_model(validate_cluster)
"""Most passes are for a Pod's sake, and find the cluster itself as it was."""


@dataclass(frozen=True)
class ClusterReconciler:
    settings: Settings

    name: ClassVar[str] = "raycluster-controller"
    source: ClassVar[Source[Document]] = sources.RAY_CLUSTERS

    @property
    def reads(self) -> tuple[Source[Any], ...]:
        return (
            sources.PODS,
            sources.JOBS,
            *(source for concern in concerns.ALL for source in concern.reads),
            *scheduling.chosen(self.settings).sources,
        )

    def parse(self, document: Document) -> RayCluster:
        return sources.parse(RayCluster, document)

    async def observe(self, cluster: RayCluster, read: Reader) -> Seen:
        if not _is_ours(cluster):
            return Seen()
        meta = cluster.metadata
        pods = census.take(AssociationOptions.all(meta).labelled(read), meta)
        problems = _problems(cluster)
        if meta.deletion_timestamp:
            return await deletion.observe(cluster, Seen(pods=pods, problems=problems), read)
        if problems:
            return Seen(pods=pods, problems=problems)
        subject = Subject(cluster, self.settings, pods)
        found = {concern: await concern.observe(subject, read) for concern in concerns.ALL}
        return Seen(pods=pods, found=found, entropy=secrets.token_bytes(ENTROPY_BYTES))

    def plan(self, cluster: RayCluster, seen: Seen, now: datetime) -> Plan:
        return plan(cluster, seen, now, self.settings) if _is_ours(cluster) else Plan()


def _is_ours(cluster: RayCluster) -> bool:
    return (cluster.spec.managed_by or MANAGED_BY_OPERATOR) == MANAGED_BY_OPERATOR
