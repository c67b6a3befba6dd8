"""The four kinds, by name."""

from raycontroller.api.cluster import RayCluster
from raycontroller.api.cronjob import RayCronJob
from raycontroller.api.job import RayJob
from raycontroller.api.service import RayService

type RayObject = RayCluster | RayJob | RayCronJob | RayService

KINDS: dict[str, type[RayObject]] = {
    model.__name__: model for model in (RayCluster, RayJob, RayCronJob, RayService)
}

# Still served, with the same fields as v1. RayCronJob never had it.
OLD_VERSION = "v1alpha1"
KINDS_WITH_OLD_VERSION = ("RayCluster", "RayJob", "RayService")
