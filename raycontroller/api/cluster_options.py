"""The optional features of a RayCluster's spec, a model for each."""

from typing import Annotated, Literal

from pydantic import Field

from raycontroller.api.meta import Json, Kubernetes, Model, Quantity, cel, keyed_by

Env = list[Annotated[Json, Kubernetes("EnvVar")]]
Resources = Annotated[Json, Kubernetes("ResourceRequirements")]


class ClusterUpgradeStrategy(Model):
    type: Literal["Recreate", "None"] | None = None
    """`Recreate` replaces every Pod when the spec changes. With `None`, the default, an edit
    reaches only the Pods created after it."""


class AuthOptions(Model):
    enable_k8s_token_auth: bool | None = None
    """Have Ray check Kubernetes service account tokens, in place of one shared token."""
    secret_name: str | None = None
    """A Secret of yours with the token under `auth_token`. Without it, one is generated."""
    mode: Literal["disabled", "token"] | None = None
    """Whether Ray asks for a token. Unset means `token`."""


class AutoscalerOptions(Model):
    resources: Resources | None = None
    """The autoscaler container's requests and limits, in place of 500m CPU and 512Mi."""
    image: str | None = None
    """The autoscaler's image. Unset means the head's."""
    image_pull_policy: str | None = None
    """When to pull that image. Unset means `IfNotPresent`."""
    security_context: Annotated[Json, Kubernetes("SecurityContext")] | None = None
    """The autoscaler container's security context."""
    idle_timeout_seconds: int | None = None
    """How long a worker may idle before it is removed. Unset means 60."""
    upscaling_mode: Literal["Default", "Aggressive", "Conservative"] | None = None
    """`Conservative` keeps the pending workers to the number running. The others set no limit."""
    version: Literal["v1", "v2"] | None = None
    """Which of Ray's autoscalers runs. Unset leaves the choice to Ray."""
    env: Env = Field(default_factory=list)
    """More environment variables for the autoscaler."""
    env_from: list[Annotated[Json, Kubernetes("EnvFromSource")]] = Field(default_factory=list)
    """ConfigMaps and Secrets to take more variables from."""
    volume_mounts: list[Annotated[Json, Kubernetes("VolumeMount")]] = Field(default_factory=list)
    """Volumes of the head Pod to mount in the autoscaler."""
    command: list[str] = Field(default_factory=list)
    """Replaces the autoscaler container's command."""
    args: list[str] = Field(default_factory=list)
    """Replaces the autoscaler container's arguments."""


class IdleTerminationOptions(Model):
    timeout_seconds: int | None = None
    """How long the cluster may be without a driver."""
    policy: Literal["Suspend", "Delete"] | None = None
    """What then happens to the cluster. Unset means `Suspend`."""


class RedisCredential(Model):
    value_from: Annotated[Json, Kubernetes("EnvVarSource")] | None = None
    """Where to read it from, usually a `secretKeyRef`."""
    value: str | None = None
    """The text itself. Anyone who may read this object can see it."""


class GcsStorage(Model):
    claim_name: str | None = None
    """A PersistentVolumeClaim of yours. Without it, one is created."""
    size: Quantity | None = None
    """The size of the created claim. Unset means 1Gi."""
    storage_class_name: str | None = None
    """The storage class of the created claim."""
    access_modes: list[str] = Field(default_factory=list)
    """The access modes of the created claim. Unset means `ReadWriteOnce`."""
    sub_path: str | None = None
    """The folder within the volume that holds the database."""
    deletion_policy: Literal["DeleteWithCluster", "Retain"] | None = None
    """Whether the created claim outlives the cluster. Unset means `DeleteWithCluster`."""


class GcsFaultToleranceOptions(Model):
    backend: (
        Annotated[
            Literal["redis", "rocksdb"],
            cel(("self == oldSelf", "gcsFaultToleranceOptions.backend is immutable")),
        ]
        | None
    ) = None
    """Where the state is kept. Unset means `redis`. Cannot be changed."""
    redis_username: RedisCredential | None = None
    """The user to log in to Redis as."""
    redis_password: RedisCredential | None = None
    """That user's password."""
    external_storage_namespace: str | None = None
    """Sets this cluster's keys apart in Redis. Unset means the cluster's UID."""
    redis_address: str | None = None
    """Redis' `host:port`. Put `rediss://` in front for TLS."""
    storage: GcsStorage | None = None
    """The volume for `rocksdb`."""


class CollectorOptions(Model):
    image: str | None = None
    """The collector's image. It must be given."""
    image_pull_policy: str | None = None
    """When to pull that image. Unset means `IfNotPresent`."""
    resources: Resources | None = None
    """The collector container's requests and limits."""
    env: Env = Field(default_factory=list)
    """The collector's settings: `STORAGE_BACKEND`, and what that backend needs."""


class HistoryServerOptions(Model):
    collector_options: CollectorOptions | None = None
    """The container that uploads each Pod's logs and events."""


class NetworkRules(Model):
    ingress_rules: list[Annotated[Json, Kubernetes("NetworkPolicyIngressRule")]] = Field(
        default_factory=list
    )
    """Incoming traffic to allow, besides that from the cluster's own Pods."""
    egress_rules: list[Annotated[Json, Kubernetes("NetworkPolicyEgressRule")]] = Field(
        default_factory=list
    )
    """Outgoing traffic to allow, besides that to the cluster's own Pods."""


class GroupNetworkRules(NetworkRules):
    group_name: str
    """The worker group that these rules are for."""


class NetworkPolicyOptions(Model):
    mode: Literal["DenyAll", "DenyAllIngress", "DenyAllEgress"] = "DenyAll"
    """The directions in which traffic is refused unless a rule allows it."""
    head: NetworkRules | None = None
    """Rules for the head."""
    worker: NetworkRules | None = None
    """Rules for every worker group that has none of its own."""
    worker_groups: Annotated[list[GroupNetworkRules], keyed_by("groupName")] = Field(
        default_factory=list
    )
    """Rules for single groups, each in place of `worker`."""


class TlsOptions(Model):
    enabled: bool | None = None
    """Turns mutual TLS on. Needs cert-manager."""


class IngressOptions(Model):
    host: str | None = None
    """The host name to answer for. Unset means any."""
    path: str | None = None
    """The path that leads to the dashboard. Unset means `/`."""
    path_type: Literal["Exact", "Prefix", "ImplementationSpecific"] | None = None
    """How the path is matched. Unset means `Prefix`."""
    tls: list[Annotated[Json, Kubernetes("IngressTLS")]] = Field(default_factory=list)
    """The Ingress' certificates."""
