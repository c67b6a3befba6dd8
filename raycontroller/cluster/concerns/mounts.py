"""Names the missing Secret or ConfigMap that a Pod waits to mount.

The kubelet tells of that only in events, while the Pod's status reads like any other start. So
while Pods wait for their volumes, and only then, we look for what their template names.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from raycontroller.api.cluster import GroupSpec
from raycontroller.api.sources import SECRETS
from raycontroller.api.views import Pod
from raycontroller.cluster import blockers
from raycontroller.cluster.census import is_scheduled
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject
from raycontroller.kube.errors import KubeError
from raycontroller.kube.objects import Object, decode_object
from raycontroller.kube.resources import Resource
from raycontroller.runtime.reconciler import Reader
from raycontroller.runtime.source import Source

_CONFIG_MAPS = Source(Resource("v1", "configmaps", "ConfigMap"), decode_object)
"""Only ever fetched, never watched."""

RECHECK_SECONDS = 30.0
"""The kubelet can take two minutes to try again, and until then no Pod changes."""


def _required(group: GroupSpec) -> Iterator[tuple[Source[Object], str]]:
    for volume in group.template["spec"].get("volumes", ()):
        for place in (volume, *volume.get("projected", {}).get("sources", ())):
            for key, source in (("secret", SECRETS), ("configMap", _CONFIG_MAPS)):
                reference = place.get(key, {})
                name = reference.get("secretName") or reference.get("name")
                if name and not reference.get("optional"):
                    yield source, name


def _awaits_volumes(pod: Pod) -> bool:
    mounted = pod.condition("PodReadyToStartContainers")
    placed = pod.status.phase == "Pending" and is_scheduled(pod)
    return placed and not (mounted and mounted.status == "True")


async def _observe(subject: Subject, read: Reader) -> list[Blocker]:
    spec, pods = subject.cluster.spec, subject.pods
    groups = [
        (blockers.HEAD, spec.head_group_spec, pods.head),
        *(
            (blockers.group_title(group.group_name), group, pods.group(group.group_name))
            for group in spec.worker_group_specs
        ),
    ]
    missing: dict[tuple[Source[Object], str], bool] = {}
    found = []
    for title, group, members in groups:
        required = dict.fromkeys(_required(group)) if members.unready else {}
        waiting = sum(map(_awaits_volumes, members.unready)) if required else 0
        for source, name in required if waiting else ():
            if (source, name) not in missing:
                missing[source, name] = False
                with suppress(KubeError):  # We may not be allowed to look.
                    missing[source, name] = await read.fetch(source, name) is None
            if missing[source, name]:
                kind = source.resource.kind
                message = f'{blockers.counted(title, waiting)}: {kind} "{name}" does not exist'
                found.append(Blocker(f"Missing{kind}", message, recheck_seconds=RECHECK_SECONDS))
    return found


def _plan(subject: Subject, found: list[Blocker], now: datetime) -> Part:
    return Part(blockers=found)


CONCERN = Concern((), _observe, _plan)
