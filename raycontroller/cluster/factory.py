"""Steps that create Pods: `pod`'s manifests, with the name and the marks of each single Pod."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from raycontroller.api import fingerprint, names
from raycontroller.api.cluster import GroupSpec, RayCluster, WorkerGroupSpec
from raycontroller.api.meta import Json
from raycontroller.api.settings import Settings
from raycontroller.cluster import marks, pod
from raycontroller.kube.resources import POD
from raycontroller.runtime.plan import Create, Step


@dataclass(frozen=True, slots=True)
class Vacancies:
    """The workers that a group lacks, each as the labels that give its place."""

    group: WorkerGroupSpec
    places: Sequence[Mapping[str, str]]


def spec_marks(cluster: RayCluster) -> dict[str, str]:
    return {
        marks.SPEC_HASH: fingerprint.of_spec(cluster.spec),
        fingerprint.SCHEME_ANNOTATION: fingerprint.SCHEME,
    }


@dataclass(frozen=True, slots=True)
class Factory:
    cluster: RayCluster
    settings: Settings
    token: bool

    def head(self) -> Step:
        manifest = pod.head(self.cluster, self.settings, token=self.token)
        metadata = self._marked(manifest, self.cluster.spec.head_group_spec)
        metadata["annotations"] |= spec_marks(self.cluster)
        metadata["name"] = name = self._head_name(metadata)
        return Create(
            POD,
            manifest | {"metadata": metadata},
            why=f"Created head Pod {name}",
            event="CreatedHeadPod",
            failure="FailedToCreateHeadPod",
        )

    def workers(self, vacancies: Sequence[Vacancies], event: str) -> list[Step]:
        steps: list[Step] = []
        for each in vacancies:
            name = each.group.group_name
            manifest = pod.worker(self.cluster, each.group, self.settings, token=self.token)
            metadata = self._marked(manifest, each.group)
            steps += (
                Create(
                    POD,
                    manifest | {"metadata": metadata | {"labels": {**metadata["labels"], **place}}},
                    why=f"Created a worker Pod in group {name}",
                    event=event,
                    failure="FailedToCreateWorkerPod",
                    lane=name,
                )
                for place in each.places
            )
        return steps

    def _marked(self, manifest: Json, group: GroupSpec) -> Json:
        metadata: Json = manifest["metadata"]
        ours = {marks.TEMPLATE_HASH: fingerprint.of_group(group)}
        if self.token:
            ours[marks.TOKEN] = "true"
        return metadata | {"annotations": metadata.get("annotations", {}) | ours}

    def _head_name(self, metadata: Json) -> str:
        """Fixed until the status names this head, so that the server refuses a second one.

        A create that timed out may land at any later time; a generated name would then give two.
        """
        prefix: str = metadata["generateName"]
        if self.settings.deterministic_head_pod_name:
            return prefix.removesuffix("-")
        previous = self.cluster.status.head.pod_name or ""
        seed = f"{self.cluster.metadata.uid}/{previous}".encode()
        given = self.cluster.spec.head_group_spec.template.get("metadata", {}).get("name")
        return given or prefix + names.suffix(seed)
