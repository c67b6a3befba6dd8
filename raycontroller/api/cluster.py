"""RayCluster: a head and groups of workers. The models of its options are in `cluster_options`."""

from typing import Annotated, ClassVar

from pydantic import Field

from raycontroller.api import known
from raycontroller.api.cluster_options import (
    AuthOptions,
    AutoscalerOptions,
    ClusterUpgradeStrategy,
    GcsFaultToleranceOptions,
    HistoryServerOptions,
    IdleTerminationOptions,
    IngressOptions,
    NetworkPolicyOptions,
    TlsOptions,
)
from raycontroller.api.meta import (
    OMIT_EMPTY,
    Conditions,
    Int64,
    Json,
    Kubernetes,
    ManagedBy,
    Model,
    PodTemplate,
    Quantity,
    Resource,
    Schema,
    Time,
)

INT32_MAX = 2**31 - 1


class GroupSpec(Model):
    """What the head and a worker group have in common."""

    template: PodTemplate
    """The template of the group's Pods. Its first container runs Ray."""
    ray_start_params: dict[str, str] = Field(default_factory=dict)
    """Flags for `ray start`, without their dashes. A shell expands the values."""
    resources: dict[str, str] = Field(default_factory=dict)
    """What each node offers to Ray's scheduler, in place of figures taken from its limits."""
    labels: dict[str, str] = Field(default_factory=dict)
    """Labels for both the Ray nodes and their Pods."""


class HeadGroupSpec(GroupSpec):
    head_service: Annotated[Json, Kubernetes("Service")] | None = None
    """A Service to build the head Service on. Its selector and namespace are overwritten."""
    service_type: str | None = None
    """The head Service's type. Unset means a headless `ClusterIP`."""
    enable_ingress: bool | None = None
    """Create an Ingress, or a Route on OpenShift, that leads to the dashboard."""
    ingress_options: IngressOptions | None = None
    """The host, path and certificates of that Ingress."""


class ScaleStrategy(Model):
    workers_to_delete: list[str] = Field(default_factory=list)
    """Names of this group's Pods to delete. They are replaced unless `replicas` is lowered too."""


class WorkerGroupSpec(GroupSpec):
    group_name: str
    """The group's name, unique in the cluster."""
    replicas: int = 0
    """How many replicas are wanted. It is held between `minReplicas` and `maxReplicas`."""
    min_replicas: int = 0
    """The fewest replicas."""
    max_replicas: int = INT32_MAX
    """The most replicas."""
    num_of_hosts: int = 1
    """Pods in each replica, as for a TPU slice. They are created and deleted together."""
    suspend: bool | None = None
    """Delete this group's Pods, and create none until it is unset."""
    idle_timeout_seconds: int | None = None
    """How long a worker of this group may idle before autoscaler v2 removes it."""
    priority: int = 0
    """Among groups that fit equally well, autoscaler v2 grows the one with the highest."""
    scale_strategy: ScaleStrategy = Field(default_factory=ScaleStrategy)
    """Which workers go. Ray's autoscaler writes this."""

    @property
    def desired_replicas(self) -> int:
        """`replicas` within its bounds; none while the group is suspended."""
        return 0 if self.suspend else max(self.min_replicas, min(self.replicas, self.max_replicas))

    @property
    def desired_pods(self) -> int:
        return self.desired_replicas * self.num_of_hosts


class RayClusterSpec(Model):
    head_group_spec: HeadGroupSpec
    """The head: one Pod that runs Ray's control store and dashboard."""
    worker_group_specs: list[WorkerGroupSpec] = Field(default_factory=list)
    """Groups of like workers."""
    ray_version: str | None = None
    """The version of Ray in the images."""
    suspend: bool | None = None
    """Delete every Pod, and create none until it is unset. The other objects stay."""
    managed_by: ManagedBy | None = None
    """The controller in charge. This operator acts only if it is unset or
    `ray.io/kuberay-operator`. Cannot be changed."""
    upgrade_strategy: ClusterUpgradeStrategy | None = None
    """What an edit does to running Pods."""
    auth_options: AuthOptions | None = None
    """Token authentication. Unset, the cluster is given a token and Ray's own default decides."""
    enable_in_tree_autoscaling: bool | None = None
    """Run Ray's autoscaler beside the head. It then sets each group's `replicas`."""
    autoscaler_options: AutoscalerOptions | None = None
    """The autoscaler's settings and container."""
    idle_termination_options: IdleTerminationOptions | None = None
    """Have autoscaler v2 suspend or delete the cluster once no driver uses it."""
    idle_suspend: bool | None = None
    """Set by the autoscaler to suspend an idle cluster. Unset it to resume."""
    head_service_annotations: dict[str, str] = Field(default_factory=dict)
    """Annotations for the head Service."""
    gcs_fault_tolerance_options: GcsFaultToleranceOptions | None = None
    """Keep the control store's state outside the head, so that the cluster survives its loss."""
    history_server_options: HistoryServerOptions | None = None
    """Upload logs and events for Ray's history server."""
    network_policy: NetworkPolicyOptions | None = None
    """Fence the cluster's Pods in with NetworkPolicies."""
    tls_options: TlsOptions | None = None
    """Mutual TLS between Ray's processes."""


def empty_cluster_spec() -> RayClusterSpec:
    """Stands in where a spec is missing, which the CRDs allow. It does not pass validation."""
    return RayClusterSpec(head_group_spec=HeadGroupSpec(template={}))


class HeadInfo(Model):
    pod_ip: str | None = None
    """The head Pod's address."""
    pod_name: str | None = None
    """The head Pod's name."""
    service_ip: str | None = None
    """The head Service's address; the Pod's when the Service is headless."""
    service_name: str | None = None
    """The head Service's name."""


class RayClusterStatus(Model):
    state: str | None = None
    """`ready` once every Pod has been ready, or `suspended`. It stays `ready` through later
    failures: the `Ready` condition tells of the present."""
    reason: str | None = None
    """Not set. The conditions give reasons."""
    conditions: Conditions = Field(default_factory=list)
    """The cluster's present state. While `Ready` is false, its message says what is in the way."""
    state_transition_times: Annotated[dict[str, Time], OMIT_EMPTY] = Field(default_factory=dict)
    """When each `state` was last entered."""
    desired_worker_replicas: int | None = None
    """Worker Pods that the spec asks for."""
    min_worker_replicas: int | None = None
    """The fewest worker Pods that the spec allows."""
    max_worker_replicas: int | None = None
    """The most worker Pods that the spec allows."""
    available_worker_replicas: int | None = None
    """Worker Pods that are running."""
    ready_worker_replicas: int | None = None
    """Worker Pods that are running and ready."""
    outdated_pods: int | None = None
    """Pods that were created from an earlier version of their template."""
    desired_cpu: Quantity | None = None
    """CPUs that the head and the desired workers ask for."""
    desired_memory: Quantity | None = None
    """Memory that they ask for."""
    desired_gpu: Quantity | None = None
    """GPUs that they ask for."""
    desired_tpu: Quantity | None = None
    """TPUs that they ask for."""
    endpoints: Annotated[dict[str, str], OMIT_EMPTY] = Field(default_factory=dict)
    """The head Service's ports by name: the node port if there is one, else the target port."""
    head: HeadInfo = Field(default_factory=HeadInfo)
    """Where the head is."""
    observed_generation: Int64 | None = None
    """The `metadata.generation` that this status was worked out from."""
    last_update_time: Annotated[Time, Schema(nullable=True)] | None = None
    """When this status was written."""


class RayCluster(Resource):
    """A Ray cluster: one head and any number of worker groups."""

    plural: ClassVar[str] = "rayclusters"

    kind: str = "RayCluster"
    spec: RayClusterSpec = Field(default_factory=empty_cluster_spec)
    """The cluster that is wanted."""
    status: RayClusterStatus = Field(default_factory=RayClusterStatus)
    """The cluster as it was last seen."""

    @property
    def fault_tolerant(self) -> bool:
        """Whether its control store outlives its head."""
        annotated = known.asks_for_fault_tolerance(self.metadata.annotations)
        return annotated or self.spec.gcs_fault_tolerance_options is not None
