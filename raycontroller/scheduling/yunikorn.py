"""Apache YuniKorn: no objects. Every Pod of a gang carries a description of all of it."""

import json
from collections.abc import Iterable

from raycontroller.api.cluster import RayClusterSpec
from raycontroller.api.job import RayJob
from raycontroller.api.memo import per_model
from raycontroller.api.meta import Json
from raycontroller.api.validation import Problem
from raycontroller.scheduling.gang import ENABLED, Gang
from raycontroller.scheduling.scheduler import Marks, Scheduler
from raycontroller.scheduling.shares import Share, resources, shares_of

_APPLICATION = "yunikorn.apache.org/app-id"
_QUEUE = "yunikorn.apache.org/queue"
_TASK_GROUP = "yunikorn.apache.org/task-group-name"
_TASK_GROUPS = "yunikorn.apache.org/task-groups"


class YuniKorn(Scheduler):
    def marks(self, gang: Gang, group: str) -> Marks:
        annotations = {}
        if ENABLED in gang.owner.metadata.labels:
            annotations[_TASK_GROUPS] = _description(gang)
            if group:
                annotations[_TASK_GROUP] = group
        return Marks(
            gang.labels(applicationId=_APPLICATION, queue=_QUEUE),
            annotations,
            {"schedulerName": "yunikorn"},
        )

    def refusals(self, job: RayJob) -> list[Problem]:
        if not (job.spec.cluster_selector and ENABLED in job.metadata.labels):
            return []
        message = "an existing cluster cannot be part of this job's gang"
        return [Problem(("spec", "clusterSelector"), message, f"remove label {ENABLED}")]


def _description(gang: Gang) -> str:
    """The owner's own comes first. That is how a RayJob's cluster learns of the submitter."""
    if own := gang.owner.metadata.annotations.get(_TASK_GROUPS):
        return own
    if gang.submitter:
        return _text([*shares_of(gang.spec, least=True), *gang.submitters()])
    return _of_cluster(gang.spec)


@per_model
def _of_cluster(spec: RayClusterSpec) -> str:
    """Covers every group, and is asked for by each."""
    return _text(shares_of(spec, least=True))


def _text(shares: Iterable[Share]) -> str:
    return json.dumps([_task_group(share) for share in shares], separators=(",", ":"))


def _task_group(share: Share) -> Json:
    spec = share.pod_spec
    placement = {k: spec[k] for k in ("nodeSelector", "affinity", "tolerations") if spec.get(k)}
    each = resources([share._replace(pods=1)])
    return {"minResource": each, **placement, "name": share.group, "minMember": share.pods}
