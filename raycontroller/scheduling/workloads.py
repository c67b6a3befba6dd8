"""Kubernetes' own workload-aware scheduling: a Workload and a PodGroup, both immutable."""

from raycontroller.api import labels
from raycontroller.api.meta import GROUP
from raycontroller.kube.resources import Resource
from raycontroller.scheduling.gang import ENABLED, Gang
from raycontroller.scheduling.scheduler import Group, Marks, Scheduler, source
from raycontroller.scheduling.shares import members, shares_of

WORKLOAD = Resource("scheduling.k8s.io/v1alpha2", "workloads", "Workload")
POD_GROUP = Resource("scheduling.k8s.io/v1alpha2", "podgroups", "PodGroup")
_WORKLOADS = source(WORKLOAD, labels.CLUSTER)
_POD_GROUPS = source(POD_GROUP, labels.CLUSTER)

PROTECTION = "scheduling.k8s.io/podgroup-protection"
_TEMPLATE = "cluster"


class WorkloadAware(Scheduler):
    sources = (_WORKLOADS, _POD_GROUPS)

    def groups(self, gang: Gang) -> list[Group]:
        if gang.owner.kind != "RayCluster":
            return []
        name, wanted = gang.owner.metadata.name, _is_gang(gang)
        pods = members(shares_of(gang.spec, least=False))
        policy = {"schedulingPolicy": {"gang": {"minCount": pods}}}
        templates = {"podGroupTemplates": [{"name": _TEMPLATE, **policy}]}
        controller = {"apiGroup": GROUP, "kind": gang.owner.kind, "name": name}
        template = {"workload": {"workloadName": name, "podGroupTemplateName": _TEMPLATE}}
        metadata = {"labels": {labels.CLUSTER: name}}
        workload = Group(
            _WORKLOADS,
            name,
            templates if wanted else None,
            {"controllerRef": controller},
            metadata,
            immutable=True,
        )
        pod_group = Group(
            _POD_GROUPS,
            _pod_group_name(gang),
            policy if wanted else None,
            {"podGroupTemplateRef": template},
            metadata,
            immutable=True,
            finalizer=PROTECTION,
        )
        return [workload, pod_group]

    def marks(self, gang: Gang, group: str) -> Marks:
        if not _is_gang(gang):
            return Marks()
        membership = {"podGroupName": _pod_group_name(gang)}
        return Marks(spec={"schedulerName": "default-scheduler", "schedulingGroup": membership})


def _is_gang(gang: Gang) -> bool:
    asks = gang.owner.metadata.labels.get(ENABLED, "").lower() == "true"
    return asks and gang.owner.kind == "RayCluster" and not gang.autoscales


def _pod_group_name(gang: Gang) -> str:
    return f"{gang.owner.metadata.name}-{_TEMPLATE}"
