"""RayJob: one run of a program, on a cluster of its own or on an existing one.

Modes and states are plain strings in the models, because the CRD does not restrict them. The
enumerations here name the values that mean something, and compare equal to those strings.
"""

from enum import StrEnum
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from raycontroller.api.cluster import RayClusterSpec, RayClusterStatus
from raycontroller.api.meta import (
    Conditions,
    Int64,
    ManagedBy,
    Model,
    PodTemplate,
    Resource,
    Schema,
    Time,
    cel,
)


class SubmissionMode(StrEnum):
    K8S_JOB = "K8sJobMode"
    HTTP = "HTTPMode"
    INTERACTIVE = "InteractiveMode"
    SIDECAR = "SidecarMode"


class JobStatus(StrEnum):
    """What Ray says of the job."""

    PENDING = "PENDING"
    RUNNING = "RUNNING"
    STOPPED = "STOPPED"
    SUCCEEDED = "SUCCEEDED"
    FAILED = "FAILED"


class JobDeploymentStatus(StrEnum):
    """Where the operator is with the job. A new RayJob has none."""

    INITIALIZING = "Initializing"
    WAITING = "Waiting"
    RUNNING = "Running"
    SUSPENDING = "Suspending"
    SUSPENDED = "Suspended"
    RETRYING = "Retrying"
    COMPLETE = "Complete"
    FAILED = "Failed"
    VALIDATION_FAILED = "ValidationFailed"


DeletionPolicyType = Literal["DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone"]

_ONE_STATUS = cel(
    (
        "!(has(self.jobStatus) && has(self.jobDeploymentStatus))",
        "jobStatus and jobDeploymentStatus cannot be used together in one condition",
    ),
    (
        "has(self.jobStatus) || has(self.jobDeploymentStatus)",
        "a condition requires either jobStatus or jobDeploymentStatus",
    ),
)
_ONE_FORM = cel(
    (
        "!(has(self.deletionRules) && (has(self.onSuccess) || has(self.onFailure)))",
        "onSuccess and onFailure cannot be used together with deletionRules",
    ),
    (
        "has(self.deletionRules) || (has(self.onSuccess) && has(self.onFailure))",
        "deletionStrategy requires either deletionRules, or both onSuccess and onFailure",
    ),
)


class DeletionPolicy(Model):
    policy: DeletionPolicyType | None = None
    """What to delete once `ttlSecondsAfterFinished` has passed."""


class DeletionCondition(Model):
    job_status: Literal["SUCCEEDED", "FAILED"] | None = None
    """Matches Ray's verdict. Give this or `jobDeploymentStatus`."""
    job_deployment_status: Literal["Failed"] | None = None
    """Matches every failure, also one that Ray never saw."""
    ttl_seconds: Annotated[int, Schema(minimum=0)] = 0
    """How long after the job's end the rule applies."""


class DeletionRule(Model):
    policy: DeletionPolicyType
    """What to delete: the workers, the cluster, the RayJob itself, or nothing."""
    condition: Annotated[DeletionCondition, _ONE_STATUS]
    """After which ending, and how long after."""


class DeletionStrategy(Model):
    on_success: DeletionPolicy | None = None
    """The clean-up after a success. Goes with `onFailure`; `deletionRules` is the newer form."""
    on_failure: DeletionPolicy | None = None
    """The clean-up after a failure. Goes with `onSuccess`."""
    deletion_rules: Annotated[list[DeletionRule], Schema(minItems=1)] = Field(default_factory=list)
    """Clean-up in stages. Of the rules that are due, the one that deletes most applies."""


class SubmitterConfig(Model):
    backoff_limit: int | None = None
    """How often a failed submitter Pod is replaced. Unset means 2."""


class RayJobSpec(Model):
    entrypoint: str | None = None
    """The shell command that Ray runs."""
    runtime_env_yaml: str | None = None
    """Ray's runtime environment for the job, as YAML."""
    metadata: dict[str, str] = Field(default_factory=dict)
    """Metadata to store with the job in Ray."""
    job_id: str | None = None
    """Ray's submission id. Unset, one is generated; in `InteractiveMode`, set it once you have
    submitted the job."""
    entrypoint_num_cpus: int | float | None = None
    """CPUs to reserve for the driver."""
    entrypoint_num_gpus: int | float | None = None
    """GPUs to reserve for the driver."""
    entrypoint_resources: str | None = None
    """Other resources to reserve for the driver, as a JSON object of numbers."""
    submission_mode: str = "K8sJobMode"
    """Who submits the job: a Pod of its own (`K8sJobMode`), the operator (`HTTPMode`), a container
    beside the head (`SidecarMode`), or you (`InteractiveMode`)."""
    ray_cluster_spec: RayClusterSpec | None = None
    """The cluster to create for the job."""
    cluster_selector: dict[str, str] = Field(default_factory=dict)
    """Run on the existing RayCluster named under `ray.io/cluster`, and create none."""
    submitter_pod_template: PodTemplate | None = None
    """Replaces the submitter's Pod in `K8sJobMode`. Its first container submits the job."""
    submitter_config: SubmitterConfig | None = None
    """Settings for the submitter's Job."""
    backoff_limit: int = 0
    """How often a failed job is tried again, each time on a new cluster."""
    active_deadline_seconds: int | None = None
    """Fail the job if an attempt has not ended this long after it began, start-up included."""
    pre_running_deadline_seconds: Annotated[int, Schema(minimum=1)] | None = None
    """Fail the job if an attempt is not `Running` this long after it began."""
    shutdown_after_job_finishes: bool | None = None
    """Delete the cluster when the job has ended."""
    ttl_seconds_after_finished: int = 0
    """How long to wait before that deletion."""
    deletion_strategy: Annotated[DeletionStrategy, _ONE_FORM] | None = None
    """What to delete after which ending."""
    suspend: bool | None = None
    """Delete the cluster, and start afresh when unset. Needs `shutdownAfterJobFinishes`."""
    managed_by: ManagedBy | None = None
    """The controller in charge. This operator acts only if it is unset or
    `ray.io/kuberay-operator`. Cannot be changed."""


class RayJobInfo(Model):
    start_time: Time | None = None
    """When Ray took the job."""
    end_time: Time | None = None
    """When Ray saw it end."""


class RayJobStatus(Model):
    job_deployment_status: str | None = None
    """`Initializing`, `Waiting`, `Running`, `Suspending`, `Suspended`, `Retrying`, `Complete`,
    `Failed` or `ValidationFailed`."""
    job_status: str | None = None
    """What Ray says: `PENDING`, `RUNNING`, `STOPPED`, `SUCCEEDED` or `FAILED`."""
    reason: str | None = None
    """Why the job failed, as one word."""
    message: str | None = None
    """Ray's message, the cause of a failure, or what keeps the job from starting."""
    conditions: Conditions = Field(default_factory=list)
    """The job's state, in the form that `kubectl wait` reads."""
    job_id: str | None = None
    """This attempt's submission id in Ray."""
    ray_cluster_name: str | None = None
    """This attempt's RayCluster."""
    dashboard_url: str | None = None
    """The `host:port` of that cluster's dashboard."""
    start_time: Time | None = None
    """When this attempt began."""
    end_time: Time | None = None
    """When the job became `Complete` or `Failed`."""
    ray_job_info: RayJobInfo = Field(default_factory=RayJobInfo)
    """The job's times by Ray's clock."""
    succeeded: int = 0
    """Attempts that succeeded."""
    failed: int = 0
    """Attempts that failed."""
    ray_cluster_status: RayClusterStatus = Field(default_factory=RayClusterStatus)
    """A copy of the cluster's status."""
    job_status_check_failure_start_time: Time | None = None
    """Since when Ray has not answered about the job."""
    observed_generation: Int64 | None = None
    """The `metadata.generation` that this status was worked out from."""


class RayJob(Resource):
    """One run of a program on Ray, on a cluster made for it or on an existing one."""

    plural: ClassVar[str] = "rayjobs"

    kind: str = "RayJob"
    spec: RayJobSpec = Field(default_factory=RayJobSpec)
    """What to run, where, and what to clean up afterwards."""
    status: RayJobStatus = Field(default_factory=RayJobStatus)
    """How far the job is, and how it ended."""
