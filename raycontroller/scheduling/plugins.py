"""The coscheduling plugin of kubernetes-sigs/scheduler-plugins: a PodGroup for each gang."""

from raycontroller.api.job import RayJob
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.api.validation import Problem
from raycontroller.kube.resources import Resource
from raycontroller.runtime.children import owner_reference
from raycontroller.scheduling.gang import ENABLED, Gang
from raycontroller.scheduling.scheduler import Group, Marks, Scheduler, source
from raycontroller.scheduling.shares import members, resources, shares_of

POD_GROUP = Resource("scheduling.x-k8s.io/v1alpha1", "podgroups", "PodGroup")
_POD_GROUPS = source(POD_GROUP)


class SchedulerPlugins(Scheduler):
    sources = (_POD_GROUPS,)

    def groups(self, gang: Gang) -> list[Group]:
        meta = gang.owner.metadata
        if gang.owner.kind != RAY_CLUSTER.kind or ENABLED not in meta.labels:
            return []
        shares = list(shares_of(gang.spec, least=False))
        size = {"minMember": members(shares), "minResources": resources(shares)}
        reference = owner_reference(RAY_CLUSTER, meta)
        del reference["controller"], reference["blockOwnerDeletion"]
        metadata = {"ownerReferences": [reference]}
        # An autoscaler's new Pods must not wait for each other, so its gang keeps its first size.
        followed, fixed = ({}, size) if gang.autoscales else (size, {})
        return [Group(_POD_GROUPS, meta.name, followed, fixed, metadata)]

    def marks(self, gang: Gang, group: str) -> Marks:
        meta = gang.owner.metadata
        membership = {"scheduling.x-k8s.io/pod-group": meta.name} if ENABLED in meta.labels else {}
        return Marks(membership, spec={"schedulerName": "scheduler-plugins-scheduler"})

    def refusals(self, job: RayJob) -> list[Problem]:
        message = "this operator uses scheduler-plugins, which schedules only RayClusters"
        return [Problem(("kind",), message, "run the job under an operator with another scheduler")]
