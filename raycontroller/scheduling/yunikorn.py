"""Apache YuniKorn: no objects. Every Pod of a gang carries a description of all of it."""

import json

from raycontroller.api.meta import Json
from raycontroller.scheduling.gang import ENABLED, Gang, Share, resources
from raycontroller.scheduling.scheduler import Marks, Scheduler

_APPLICATION = "yunikorn.apache.org/app-id"
_QUEUE = "yunikorn.apache.org/queue"
_TASK_GROUP = "yunikorn.apache.org/task-group-name"
_TASK_GROUPS = "yunikorn.apache.org/task-groups"


class YuniKorn(Scheduler):
    def marks(self, gang: Gang, group: str) -> Marks:
        described = self.handed_down(gang)
        return Marks(
            gang.labels(applicationId=_APPLICATION, queue=_QUEUE),
            described and described | {_TASK_GROUP: group},
            {"schedulerName": "yunikorn"},
        )

    def handed_down(self, gang: Gang) -> dict[str, str]:
        meta = gang.owner.metadata
        if ENABLED not in meta.labels:
            return {}
        if own := meta.annotations.get(_TASK_GROUPS):
            return {_TASK_GROUPS: own}
        groups = [_task_group(share) for share in (*gang.shares(least=True), *gang.submitters())]
        return {_TASK_GROUPS: json.dumps(groups, separators=(",", ":"))}


def _task_group(share: Share) -> Json:
    spec = share.pod_spec
    placement = {k: spec[k] for k in ("nodeSelector", "affinity", "tolerations") if spec.get(k)}
    each = resources([share._replace(pods=1)])
    return {"minResource": each, **placement, "name": share.group, "minMember": share.pods}
