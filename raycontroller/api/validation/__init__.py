"""Whether a parsed object makes sense: every problem at once, each with its field and its mend.

An object without problems is safe to build from: its embedded Kubernetes JSON has the right types
and its required fields. That is no promise that Kubernetes or Ray will accept what is built.
Only the object itself is judged, never its status or what else exists.
"""

from raycontroller.api.cluster import RayCluster
from raycontroller.api.cronjob import RayCronJob
from raycontroller.api.job import RayJob
from raycontroller.api.kinds import RayObject
from raycontroller.api.service import RayService
from raycontroller.api.validation.cluster import validate_cluster
from raycontroller.api.validation.cronjob import validate_cronjob
from raycontroller.api.validation.job import validate_job
from raycontroller.api.validation.problem import Problem, summary
from raycontroller.api.validation.service import validate_service

__all__ = [
    "Problem",
    "summary",
    "validate",
    "validate_cluster",
    "validate_cronjob",
    "validate_job",
    "validate_service",
]


def validate(resource: RayObject) -> list[Problem]:
    match resource:
        case RayCluster():
            return validate_cluster(resource)
        case RayJob():
            return validate_job(resource)
        case RayCronJob():
            return validate_cronjob(resource)
        case RayService():
            return validate_service(resource)
