"""The one definition of "these Pods": a cluster's head, its workers, one group, or all.

One value gives the cache lookup, the live list and the bulk delete, so that they cannot disagree,
and it always names a cluster, so that it cannot be empty.

Membership is by label, as in KubeRay, so that Pods restored from a backup without their owner
still count. A Pod that something else controls, such as an older cluster of the same name, is a
stranger: it is never counted and never deleted.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from raycontroller.api import labels
from raycontroller.api.sources import PODS
from raycontroller.api.views import Pod
from raycontroller.kube.resources import POD
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.plan import Delete, DeleteAll, Step, Target
from raycontroller.runtime.reconciler import Reader


@dataclass(frozen=True, slots=True)
class AssociationOptions:
    cluster_name: str
    cluster_uid: str
    node_types: tuple[str, ...] = (labels.HEAD, labels.WORKER)
    group_name: str | None = None

    def __post_init__(self) -> None:
        if not self.cluster_name or not self.node_types:
            raise ValueError("an association needs a cluster and a type of node")

    @classmethod
    def all(cls, cluster: Target) -> Self:
        return cls(cluster.name, cluster.uid)

    @classmethod
    def head(cls, cluster: Target) -> Self:
        return cls(cluster.name, cluster.uid, (labels.HEAD,))

    @classmethod
    def workers(cls, cluster: Target) -> Self:
        return cls(cluster.name, cluster.uid, (labels.WORKER,))

    @classmethod
    def group(cls, cluster: Target, name: str) -> Self:
        return cls(cluster.name, cluster.uid, (labels.WORKER,), name)

    @property
    def selector(self) -> Selector:
        """Matches strangers too."""
        group = {} if self.group_name is None else {labels.GROUP: self.group_name}
        return Selector.of(
            {labels.CLUSTER: self.cluster_name, labels.NODE_TYPE: self.node_types, **group}
        )

    def labelled(self, read: Reader) -> list[Pod]:
        """From the cache: members and strangers alike."""
        return read.select(PODS, self.selector)

    def cached(self, read: Reader) -> list[Pod]:
        return self._members(self.labelled(read))

    async def live(self, read: Reader) -> list[Pod]:
        """From the API server, for when "none is left" has to be true."""
        return self._members(await read.fetch_all(PODS, self.selector))

    def among(self, pods: Iterable[Pod]) -> list[Pod]:
        selector = self.selector
        return self._members(pod for pod in pods if selector.matches(pod.metadata.labels))

    def delete(
        self, pods: Sequence[Pod], *, why: str, event: str = "", failure: str = ""
    ) -> list[Step]:
        """Steps that delete every member among `pods`; none once all are terminating.

        A bulk delete cannot check owners, so it selects by the cluster's UID. Pods that lack that
        label, as KubeRay's do, go one by one.
        """
        alive = [pod.metadata for pod in self.among(pods) if not pod.metadata.terminating]
        by_uid = ((labels.CLUSTER_UID, (self.cluster_uid,)),)
        selector = Selector(self.selector.requirements + by_uid)
        bulk = [meta for meta in alive if selector.matches(meta.labels)]
        steps: list[Step] = [
            Delete(POD, meta, why=why, event=event, failure=failure)
            for meta in alive
            if not selector.matches(meta.labels)
        ]
        if bulk:
            steps.append(DeleteAll(POD, selector, bulk, why=why, event=event, failure=failure))
        return steps

    def is_stranger(self, pod: Pod) -> bool:
        return pod.metadata.controller_uid not in (self.cluster_uid, None)

    def _members(self, pods: Iterable[Pod]) -> list[Pod]:
        return [pod for pod in pods if not self.is_stranger(pod)]
