"""Ray's own autoscaler: a container beside the head, and what it asks of the other Pods."""

from raycontroller.api import names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.cluster_options import AutoscalerOptions
from raycontroller.api.meta import Json
from raycontroller.cluster.pod.command import EXIT_ON_SIGTERM
from raycontroller.cluster.pod.draft import (
    GCS_PORT,
    Draft,
    extend,
    field_variable,
    fixed_resources,
    variable,
)
from raycontroller.cluster.pod.environment import CLUSTER_IDENTITY

CONTAINER = "autoscaler"
_START = (
    "ray kuberay-autoscaler"
    " --cluster-name $(RAY_CLUSTER_NAME) --cluster-namespace $(RAY_CLUSTER_NAMESPACE)"
)


def users_service_account(cluster: RayCluster) -> str | None:
    """The one that the head's template names."""
    spec = cluster.spec.head_group_spec.template["spec"]
    named: str | None = spec.get("serviceAccountName") or spec.get("serviceAccount")
    return named


def service_account_name(cluster: RayCluster) -> str:
    """The account that an autoscaling head runs as: the user's, or else one of our making."""
    return users_service_account(cluster) or names.clip50(cluster.metadata.name)


def add(draft: Draft) -> list[Json]:
    """Returns the containers that it added."""
    if not draft.cluster.spec.enable_in_tree_autoscaling:
        return []
    options = draft.cluster.spec.autoscaler_options or AutoscalerOptions()
    if options.version == "v2":
        draft.spec["restartPolicy"] = "Never"  # It takes each Pod for one life of one Ray node.
    if not draft.is_head:
        return []
    draft.params["no-monitor"] = "true"
    draft.spec["serviceAccountName"] = service_account_name(draft.cluster)
    if options.version:
        is_v2 = str(options.version == "v2").lower()
        extend(draft.ray, "env", variable("RAY_enable_autoscaler_v2", is_v2))
    container = _container(draft, options)
    extend(draft.spec, "containers", container)
    draft.share_logs(container)
    return [container]


def _container(draft: Draft, options: AutoscalerOptions) -> Json:
    start = _START
    if draft.gcs_port != GCS_PORT and draft.gcs_port.isdecimal():
        start += f" --gcs-address 127.0.0.1:{draft.gcs_port}"
    # It has no handler for SIGTERM, and as the first process would sit out the grace period.
    script = start if options.command else f"{EXIT_ON_SIGTERM}; {start} & wait $!"
    container = {
        "name": CONTAINER,
        "image": options.image or draft.ray.get("image"),
        "imagePullPolicy": options.image_pull_policy or "IfNotPresent",
        "command": options.command or draft.shell,
        "args": options.args or [script],
        "env": [
            *CLUSTER_IDENTITY,
            field_variable("RAY_HEAD_POD_NAME", "metadata.name"),
            variable("KUBERAY_CRD_VER", "v1"),
            variable("KUBERAY_GEN_AUTOSCALER_START_CMD", start),
            *options.env,
        ],
        "envFrom": options.env_from,
        "volumeMounts": options.volume_mounts,
        "securityContext": options.security_context,
        "resources": (
            fixed_resources("500m", "512Mi") if options.resources is None else options.resources
        ),
    }
    return {key: value for key, value in container.items() if value}
