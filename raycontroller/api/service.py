"""RayService: Ray Serve applications on a cluster that is replaced without downtime."""

from enum import StrEnum
from typing import Annotated, ClassVar

from pydantic import Field

from raycontroller.api.cluster import RayClusterSpec, RayClusterStatus, empty_cluster_spec
from raycontroller.api.meta import (
    OMIT_EMPTY,
    Conditions,
    Int64,
    Json,
    Kubernetes,
    ManagedBy,
    Model,
    Resource,
    Schema,
    Time,
)


class UpgradeType(StrEnum):
    """The values of `upgradeStrategy.type` that mean something. The CRD admits any string."""

    NEW_CLUSTER = "NewCluster"
    INCREMENTAL = "NewClusterWithIncrementalUpgrade"
    NONE = "None"


class ClusterUpgradeOptions(Model):
    max_surge_percent: int = 100
    """How much capacity is added to the new cluster at a time, from 1 to 100."""
    step_size_percent: int
    """How much traffic moves at a time, from 1 to `maxSurgePercent`."""
    interval_seconds: int
    """The pause between two moves of traffic."""
    gateway_class_name: str
    """The class of the Gateway that splits the traffic."""


class ServiceUpgradeStrategy(Model):
    type: str | None = None
    """`NewCluster`, the default, moves all traffic to a second cluster once that serves.
    `NewClusterWithIncrementalUpgrade` moves it in steps. `None` builds no second cluster."""
    cluster_upgrade_options: ClusterUpgradeOptions | None = None
    """The steps of an incremental upgrade."""


class RayServiceSpec(Model):
    ray_cluster_config: RayClusterSpec = Field(default_factory=empty_cluster_spec)
    """The cluster to serve from. Most edits to it start an upgrade."""
    serve_config_v2: str | None = None
    """Ray Serve's config, as YAML. An edit is applied to the running cluster."""
    serve_service: Annotated[Json, Kubernetes("Service")] | None = None
    """A Service to build the serve Service on. Its selector and namespace are overwritten."""
    exclude_head_pod_from_serve_svc: bool | None = None
    """Send no requests to the head."""
    upgrade_strategy: ServiceUpgradeStrategy | None = None
    """How the cluster is replaced."""
    ray_cluster_deletion_delay_seconds: Annotated[int, Schema(minimum=0)] | None = None
    """How long a replaced cluster is kept, to finish its requests. Unset means 60."""
    suspend: bool | None = None
    """Delete the clusters and Services, and start afresh when unset."""
    managed_by: ManagedBy | None = None
    """The controller in charge. This operator acts only if it is unset or
    `ray.io/kuberay-operator`. Cannot be changed."""
    service_unhealthy_second_threshold: int | None = None
    """Accepted, and has no effect."""
    deployment_unhealthy_second_threshold: int | None = None
    """Accepted, and has no effect."""


class ServeDeploymentStatus(Model):
    status: str | None = None
    """Serve's status for the deployment, such as `HEALTHY`."""
    message: str | None = None
    """Serve's message about it."""


class ApplicationStatus(Model):
    status: str | None = None
    """Serve's status for the application, such as `RUNNING`."""
    message: str | None = None
    """Serve's message about it."""
    serve_deployment_statuses: Annotated[dict[str, ServeDeploymentStatus], OMIT_EMPTY] = Field(
        default_factory=dict
    )
    """The application's deployments, by name."""


class ServeClusterStatus(Model):
    """One of a RayService's two clusters."""

    ray_cluster_name: str | None = None
    """The RayCluster in this role."""
    ray_cluster_status: RayClusterStatus = Field(default_factory=RayClusterStatus)
    """A copy of its status."""
    application_statuses: Annotated[dict[str, ApplicationStatus], OMIT_EMPTY] = Field(
        default_factory=dict
    )
    """Its Serve applications, by name."""
    target_capacity: int | None = None
    """In an incremental upgrade, the percentage of its replicas that it runs."""
    traffic_routed_percent: int | None = None
    """In an incremental upgrade, its share of the traffic."""
    last_traffic_migrated_time: Time | None = None
    """When that share last changed."""


class RayServiceStatus(Model):
    conditions: Conditions = Field(default_factory=list)
    """Whether the service is ready, upgrading, rolling back or suspended, and why."""
    service_status: str | None = None
    """`Running` while the `Ready` condition is true."""
    num_serve_endpoints: int | None = None
    """Pods that are ready for requests."""
    active_service_status: ServeClusterStatus = Field(default_factory=ServeClusterStatus)
    """The cluster that serves."""
    pending_service_status: ServeClusterStatus = Field(default_factory=ServeClusterStatus)
    """The cluster that is being prepared to."""
    observed_generation: Int64 | None = None
    """The `metadata.generation` that this status was worked out from."""
    last_update_time: Time | None = None
    """When this status was written."""


class RayService(Resource):
    """Ray Serve applications, on a cluster that is replaced without downtime when it changes."""

    plural: ClassVar[str] = "rayservices"

    kind: str = "RayService"
    spec: RayServiceSpec = Field(default_factory=RayServiceSpec)
    """What to serve, and on what cluster."""
    status: RayServiceStatus = Field(default_factory=RayServiceStatus)
    """What is being served."""
