"""Volcano: one PodGroup for each cluster, or for each RayJob together with its cluster."""

from raycontroller.api import known, labels
from raycontroller.api.job import RayJob
from raycontroller.api.meta import Json
from raycontroller.api.validation import Problem
from raycontroller.kube.resources import Resource
from raycontroller.scheduling.gang import Gang
from raycontroller.scheduling.scheduler import BadLabel, Group, Marks, Scheduler, source
from raycontroller.scheduling.shares import members, resources, shares_of

POD_GROUP = Resource("scheduling.volcano.sh/v1beta1", "podgroups", "PodGroup")
_POD_GROUPS = source(POD_GROUP)

_QUEUE = "volcano.sh/queue-name"
_PRIORITY = "ray.io/priority-class-name"
_TOPOLOGY_MODE = "volcano.sh/network-topology-mode"
_HIGHEST_TIER = "volcano.sh/network-topology-highest-tier-allowed"


class Volcano(Scheduler):
    sources = (_POD_GROUPS,)

    def groups(self, gang: Gang) -> list[Group]:
        if _job_behind(gang):
            return []
        shares = [] if gang.idle else list(shares_of(gang.spec, least=gang.autoscales))
        # A submitter is created only once its cluster is ready. So room is kept for it, but as a
        # member it would keep the others from ever starting.
        size = {"minMember": members(shares), "minResources": resources(shares + gang.submitters())}
        fixed: Json = gang.labels(queue=_QUEUE, priorityClassName=_PRIORITY) | _topology(gang)
        annotations = known.shareable(gang.owner.metadata.annotations)
        return [Group(_POD_GROUPS, _name(gang), size, fixed, {"annotations": annotations})]

    def marks(self, gang: Gang, group: str) -> Marks:
        return Marks(
            gang.labels(**{_QUEUE: _QUEUE, _PRIORITY: _PRIORITY}),
            {"scheduling.k8s.io/group-name": _name(gang), "volcano.sh/task-spec": group},
            {"schedulerName": "volcano"},
        )

    def refusals(self, job: RayJob) -> list[Problem]:
        if not job.spec.cluster_selector:
            return []
        message = "Volcano cannot schedule a job on an existing cluster"
        return [Problem(("spec", "clusterSelector"), message, "use rayClusterSpec")]


def _job_behind(gang: Gang) -> str | None:
    """The name of the RayJob whose PodGroup this cluster is part of."""
    given = gang.owner.metadata.labels
    is_jobs = gang.owner.kind == "RayCluster" and given.get(labels.ORIGIN_KIND) == "RayJob"
    return given.get(labels.ORIGIN_NAME) if is_jobs else None


def _name(gang: Gang) -> str:
    return f"ray-{_job_behind(gang) or gang.owner.metadata.name}-pg"


def _topology(gang: Gang) -> Json:
    topology: Json = gang.labels(mode=_TOPOLOGY_MODE, highestTierAllowed=_HIGHEST_TIER)
    if "mode" not in topology:
        return {}
    if tier := topology.get("highestTierAllowed"):
        if not tier.isdecimal():
            raise BadLabel(f'Label {_HIGHEST_TIER} is "{tier}"; use a whole number')
        topology["highestTierAllowed"] = int(tier)
    return {"networkTopology": topology}
