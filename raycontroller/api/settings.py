"""The operator-wide settings that shape what reconcilers build. `cli` fills them in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any

from raycontroller.api.hooks import PodHook


@dataclass(frozen=True, kw_only=True)
class Settings:
    cluster_domain: str = "cluster.local"
    inject_init_container: bool = True
    inject_probes: bool = True
    redis_cleanup: bool = True
    random_pod_delete: bool = False
    head_cluster_ip_service: bool = False
    deterministic_head_pod_name: bool = False
    login_shell: bool = False
    ingress_on_openshift: bool = False
    zero_downtime: bool = True
    delete_job_after_finish: bool = False
    job_transition_grace_seconds: int = 300
    job_status_check_timeout_seconds: int = 300
    batch_scheduler: str = ""
    time_zone: tzinfo = UTC
    head_sidecar_containers: Sequence[dict[str, Any]] = ()
    worker_sidecar_containers: Sequence[dict[str, Any]] = ()
    default_container_envs: Sequence[dict[str, Any]] = ()
    default_pod_labels: Mapping[str, str] = field(default_factory=dict)
    default_pod_annotations: Mapping[str, str] = field(default_factory=dict)
    pod_hooks: Mapping[str, PodHook] = field(default_factory=dict)
