"""A Pod while it is being built, and the small edits that every step makes to one."""

from dataclasses import dataclass

import msgspec

from raycontroller.api import labels, names
from raycontroller.api.cluster import GroupSpec, RayCluster, WorkerGroupSpec
from raycontroller.api.meta import Json
from raycontroller.api.pods import env_of, ray_container
from raycontroller.api.settings import Settings

GCS_PORT = "6379"

PROBES = frozenset({"livenessProbe", "readinessProbe", "startupProbe"})


@dataclass(slots=True)
class Draft:
    """`pod` and `params` are private copies, for the steps to change. The rest is read only."""

    cluster: RayCluster
    group: GroupSpec
    settings: Settings
    pod: Json
    params: dict[str, str]

    @classmethod
    def of(cls, cluster: RayCluster, group: GroupSpec, settings: Settings) -> Draft:
        spec = msgspec.json.decode(msgspec.json.encode(group.template["spec"]))
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {}, "spec": spec}
        return cls(cluster, group, settings, pod, dict(group.ray_start_params))

    @property
    def spec(self) -> Json:
        spec: Json = self.pod["spec"]
        return spec

    @property
    def ray(self) -> Json:
        return ray_container(self.pod)

    @property
    def is_head(self) -> bool:
        return not isinstance(self.group, WorkerGroupSpec)

    @property
    def creator_kind(self) -> str:
        kind = self.cluster.metadata.labels.get(labels.ORIGIN_KIND, "")
        return kind if kind in ("RayJob", "RayService") else "RayCluster"

    @property
    def head_host(self) -> str:
        return names.head_host(self.cluster, self.settings.cluster_domain)

    @property
    def gcs_port(self) -> str:
        """Text, since it may be a variable for the shell to expand."""
        return self.cluster.spec.head_group_spec.ray_start_params.get("port") or GCS_PORT

    @property
    def shell(self) -> list[str]:
        return ["/bin/bash", "-cl" if self.settings.login_shell else "-c", "--"]

    def mount(self, container: Json, name: str, path: str, source: Json, **options: object) -> None:
        """Mounts a volume unless the path is taken. A volume of that name is used as it is."""
        if any(mount["mountPath"] == path for mount in container.get("volumeMounts", ())):
            return
        extend(container, "volumeMounts", {"name": name, "mountPath": path, **options})
        if all(volume["name"] != name for volume in self.spec.get("volumes", ())):
            extend(self.spec, "volumes", {"name": name, **source})

    def share_logs(self, sidecar: Json) -> None:
        """Lets a sidecar see Ray's session directory."""
        for container in (self.ray, sidecar):
            self.mount(container, "ray-logs", "/tmp/ray", {"emptyDir": {}})


def extend(holder: Json, key: str, *entries: Json) -> None:
    """Appends to a list by replacing it, so that a list shared with the spec is safe."""
    if entries:
        holder[key] = [*holder.get(key, ()), *entries]


def variable(name: str, value: str) -> Json:
    return {"name": name, "value": value}


def field_variable(name: str, path: str) -> Json:
    return {"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}}


def default_env(container: Json, *entries: Json) -> None:
    """Adds those variables that the container does not set."""
    own = env_of(container)
    extend(container, "env", *(entry for entry in entries if entry["name"] not in own))


def fixed_resources(cpu: str, memory: str) -> Json:
    return {kind: {"cpu": cpu, "memory": memory} for kind in ("limits", "requests")}
