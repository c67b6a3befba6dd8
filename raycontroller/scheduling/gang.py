"""The Pods that are to be placed together, and how much they ask for.

Amounts come from the templates, so containers that the operator adds are not counted.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from raycontroller.api import labels, quantity
from raycontroller.api.cluster import RayCluster, RayClusterSpec
from raycontroller.api.job import RayJob
from raycontroller.api.meta import Json

ENABLED = "ray.io/gang-scheduling-enabled"
"""The label by which an object asks for a gang, of the schedulers that do not always make one."""
SUBMITTER_GROUP = "submittergroup"


class Share(NamedTuple):
    """So many Pods of one group."""

    group: str
    pods: int
    pod_spec: Json


@dataclass(frozen=True, slots=True)
class Gang:
    owner: RayCluster | RayJob
    spec: RayClusterSpec
    submitter: Json | None = None
    """The Pod spec of a RayJob's submitter, while one is needed."""
    idle: bool = False
    """It has no Pods and wants none for now."""

    @classmethod
    def of(cls, cluster: RayCluster, *, idle: bool = False) -> "Gang":
        return cls(cluster, cluster.spec, idle=idle)

    @property
    def autoscales(self) -> bool:
        return bool(self.spec.enable_in_tree_autoscaling)

    def shares(self, *, least: bool) -> Iterator[Share]:
        """The cluster's Pods: as many as are wanted now, or as few as it may shrink to."""
        yield Share(labels.HEAD_GROUP, 1, self.spec.head_group_spec.template["spec"])
        for group in self.spec.worker_group_specs:
            pods = group.min_replicas * group.num_of_hosts if least else group.desired_pods
            yield Share(group.group_name, 0 if group.suspend else pods, group.template["spec"])

    def submitters(self) -> list[Share]:
        return [Share(SUBMITTER_GROUP, 1, self.submitter)] if self.submitter else []

    def labels(self, **keys: str) -> dict[str, str]:
        """Those of the owner's labels that are set, each under the name of its argument."""
        given = self.owner.metadata.labels
        return {name: given[key] for name, key in keys.items() if given.get(key)}


def members(shares: Iterable[Share]) -> int:
    return sum(share.pods for share in shares)


def resources(shares: Iterable[Share]) -> dict[str, str]:
    """Requests, or else limits, summed and written as the API server would write them."""
    sums: dict[str, Decimal] = {}
    binary: dict[str, bool] = {}
    for share in shares:
        for container in share.pod_spec["containers"] if share.pods else ():
            asked = container.get("resources", {})
            for name, amount in (asked.get("limits", {}) | asked.get("requests", {})).items():
                sums[name] = sums.get(name, Decimal()) + quantity.parse(amount) * share.pods
                binary.setdefault(name, quantity.is_binary(amount))
    return {name: quantity.format(sums[name], binary=binary[name]) for name in sorted(sums)}
