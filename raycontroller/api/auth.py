"""How a cluster authenticates, and what a container needs in order to talk to it.

Ray 2.61 asks for a token unless told otherwise and will not start without one, while older
versions ask only when told to. So a manifest that says nothing gets a token and no mode, which is
right for every version. `rayVersion` is never consulted: it is often wrong.
"""

from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from raycontroller.api import names
from raycontroller.api.cluster import RayCluster, RayClusterSpec
from raycontroller.api.meta import Json
from raycontroller.api.pods import env_of, ray_container
from raycontroller.api.settings import Settings

MODE = "RAY_AUTH_MODE"
TOKEN = "RAY_AUTH_TOKEN"
TOKEN_PATH = "RAY_AUTH_TOKEN_PATH"
KUBERNETES_TOKENS = "RAY_ENABLE_K8S_TOKEN_AUTH"
_VARIABLES = (MODE, TOKEN, TOKEN_PATH, KUBERNETES_TOKENS)

_ACCOUNT_VOLUME = "ray-token"
_ACCOUNT_DIRECTORY = "/var/run/secrets/ray.io/serviceaccount"  # Where Ray looks.


@dataclass(frozen=True, slots=True)
class Credentials:
    """Shares its parts with the cluster's spec: none of them may be changed in place."""

    env: list[Json] = field(default_factory=list)
    mounts: list[Json] = field(default_factory=list)
    volumes: list[Json] = field(default_factory=list)
    fallback: Json | None = None
    """The same as `env`, as an `envFrom` source, if a container's own sources may overrule it."""

    def give(self, pod_spec: Json, container: Json) -> None:
        """Adds them to a container of that Pod. Whatever the container sets itself stays."""
        own = set(env_of(container))
        if own & {TOKEN, TOKEN_PATH}:
            own |= {TOKEN, TOKEN_PATH}
        env = [entry for entry in self.env if entry["name"] not in own]
        if env and self.fallback and container.get("envFrom"):
            # Those may hold a token, unseen. `env` would beat it, but an earlier source loses.
            container["envFrom"] = [self.fallback, *container["envFrom"]]
        elif env:
            container["env"] = [*container.get("env", ()), *env]
        _add_missing(container, "volumeMounts", self.mounts, "mountPath")
        _add_missing(pod_spec, "volumes", self.volumes, "name")


def wants_secret(spec: RayClusterSpec, settings: Settings) -> bool:
    """Whether the operator generates the token, in the Secret that `names.token_secret` names."""
    if options := spec.auth_options:
        return not (
            options.mode == "disabled" or options.secret_name or options.enable_k8s_token_auth
        )
    return is_silent(spec, settings)


def secret_data(token: str) -> dict[str, str]:
    """The generated Secret's entries: the key that clients read, and one for `envFrom`."""
    return dict.fromkeys((names.TOKEN_KEY, TOKEN), token)


def is_silent(spec: RayClusterSpec, settings: Settings) -> bool:
    """Whether nothing is said about authentication. Only such a cluster may lack its Secret."""
    return spec.auth_options is None and not _head_variables(spec, settings)


def for_node(cluster: RayCluster, settings: Settings, *, token: bool) -> Credentials:
    """For the containers of the cluster's own Pods.

    `token` is False for a silent cluster that already runs without a generated token. Its new
    Pods then get nothing, exactly like those that they join.
    """
    if is_silent(cluster.spec, settings):
        return _unasked_token(cluster) if token else Credentials()
    return _credentials(cluster, settings)


def for_client(cluster: RayCluster, settings: Settings) -> Credentials:
    """For a container in another Pod, which starts whether or not a silent cluster has a token."""
    if is_silent(cluster.spec, settings):
        return _unasked_token(cluster, optional=True)
    return _credentials(cluster, settings)


def _credentials(cluster: RayCluster, settings: Settings) -> Credentials:
    """What the head's own environment says, completed by what `authOptions` implies."""
    given = _head_variables(cluster.spec, settings)
    options = cluster.spec.auth_options
    if options is None:
        implied = Credentials()
    elif options.mode == "disabled":
        implied = Credentials([{"name": MODE, "value": "disabled"}])
    elif options.enable_k8s_token_auth:
        implied = _service_account_token()
    else:
        implied = Credentials([{"name": MODE, "value": "token"}, _token_variable(cluster)])
    env = {entry["name"]: entry for entry in implied.env} | given
    if TOKEN_PATH in given and TOKEN not in given:
        env.pop(TOKEN, None)
        implied = _mount_of(cluster.spec, given[TOKEN_PATH].get("value", ""))
    elif KUBERNETES_TOKENS in given and not implied.mounts:
        implied = _mount_of(cluster.spec, f"{_ACCOUNT_DIRECTORY}/token")
    return replace(implied, env=list(env.values()))


def _head_variables(spec: RayClusterSpec, settings: Settings) -> dict[str, Json]:
    own = ray_container(spec.head_group_spec.template).get("env", ())
    entries = (*settings.default_container_envs, *own)
    return {entry["name"]: entry for entry in entries if entry["name"] in _VARIABLES}


def _unasked_token(cluster: RayCluster, **reference: bool) -> Credentials:
    secret = {"name": names.token_secret(cluster.metadata.name, cluster.spec), **reference}
    return Credentials([_token_variable(cluster, **reference)], fallback={"secretRef": secret})


def _token_variable(cluster: RayCluster, **reference: bool) -> Json:
    secret = names.token_secret(cluster.metadata.name, cluster.spec)
    key = {"name": secret, "key": names.TOKEN_KEY, **reference}
    return {"name": TOKEN, "valueFrom": {"secretKeyRef": key}}


def _service_account_token() -> Credentials:
    sources = [{"serviceAccountToken": {"path": "token"}}]
    return Credentials(
        env=[{"name": MODE, "value": "token"}, {"name": KUBERNETES_TOKENS, "value": "true"}],
        mounts=[{"name": _ACCOUNT_VOLUME, "mountPath": _ACCOUNT_DIRECTORY, "readOnly": True}],
        volumes=[{"name": _ACCOUNT_VOLUME, "projected": {"sources": sources}}],
    )


def _mount_of(spec: RayClusterSpec, file: str) -> Credentials:
    """The head's volume with that file, if it is of a kind that any number of Pods can mount."""
    template = spec.head_group_spec.template
    volumes = {
        volume["name"]: volume
        for volume in template["spec"].get("volumes", ())
        if volume.keys() & {"secret", "projected", "configMap", "csi"}
    }
    mounts = [
        mount
        for mount in ray_container(template).get("volumeMounts", ())
        if mount["name"] in volumes and PurePosixPath(file).is_relative_to(mount["mountPath"])
    ]
    return Credentials([], mounts, [volumes[mount["name"]] for mount in mounts])


def _add_missing(holder: Json, key: str, entries: list[Json], identity: str) -> None:
    for entry in entries:
        present = holder.get(key, ())
        if all(other[identity] != entry[identity] for other in present):
            holder[key] = [*present, entry]
