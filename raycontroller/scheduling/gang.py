"""The Pods that are to be placed together, and the object that asks for it."""

from dataclasses import dataclass

from raycontroller.api.cluster import RayCluster, RayClusterSpec
from raycontroller.api.job import RayJob
from raycontroller.api.meta import Json
from raycontroller.scheduling.shares import Share

ENABLED = "ray.io/gang-scheduling-enabled"
"""The label by which an object asks for a gang, of the schedulers that do not always make one."""
SUBMITTER_GROUP = "submittergroup"


@dataclass(frozen=True, slots=True)
class Gang:
    owner: RayCluster | RayJob
    spec: RayClusterSpec
    submitter: Json | None = None
    """The Pod spec of a RayJob's submitter, while one is needed."""
    idle: bool = False
    """It has no Pods and wants none for now."""

    @classmethod
    def of(cls, cluster: RayCluster, *, idle: bool = False) -> Gang:
        return cls(cluster, cluster.spec, idle=idle)

    @property
    def autoscales(self) -> bool:
        return bool(self.spec.enable_in_tree_autoscaling)

    def submitters(self) -> list[Share]:
        return [Share(SUBMITTER_GROUP, 1, self.submitter)] if self.submitter else []

    def labels(self, **keys: str) -> dict[str, str]:
        """Those of the owner's labels that are set, each under the name of its argument."""
        given = self.owner.metadata.labels
        return {name: given[key] for name, key in keys.items() if given.get(key)}
