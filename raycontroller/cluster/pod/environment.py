"""The variables by which Ray, its autoscaler and users' scripts find their way in a Pod."""

from raycontroller.api import labels
from raycontroller.cluster.pod.draft import Draft, default_env, extend, field_variable, variable

CLUSTER_IDENTITY = (
    field_variable("RAY_CLUSTER_NAME", f"metadata.labels['{labels.CLUSTER}']"),
    field_variable("RAY_CLUSTER_NAMESPACE", "metadata.namespace"),
)
_NODE_IDENTITY = (
    field_variable("RAY_CLOUD_INSTANCE_ID", "metadata.name"),
    field_variable("RAY_NODE_TYPE_NAME", f"metadata.labels['{labels.GROUP}']"),
)
# Serve must keep answering while the control store is away, so nothing waits long for that.
_SERVE_TIMEOUTS = (
    variable("RAY_timeout_ms_task_wait_for_death_info", "0"),
    variable("RAY_gcs_server_request_timeout_seconds", "5"),
    variable("RAY_SERVE_KV_TIMEOUT_S", "5"),
)
_SERVED_API = "v1.7.0"  # The release of KubeRay whose API this is.


def add(draft: Draft, start: str) -> None:
    ray, host, port = draft.ray, draft.head_host, draft.gcs_port
    head = (variable("FQ_RAY_IP", host), variable("RAY_IP", host.partition(".")[0]))
    for container in draft.spec.get("initContainers", ()):
        extend(container, "env", *head)
    default_env(ray, *draft.settings.default_container_envs)
    if not draft.is_head:
        extend(ray, "env", *head)
    generated = variable("KUBERAY_GEN_RAY_START_CMD", start)
    extend(ray, "env", *CLUSTER_IDENTITY, *_NODE_IDENTITY, generated)
    default_env(
        ray,
        variable("RAY_PORT", port),
        *(_SERVE_TIMEOUTS if draft.creator_kind == "RayService" else ()),
        variable("RAY_ADDRESS", f"{'127.0.0.1' if draft.is_head else host}:{port}"),
        variable("RAY_USAGE_STATS_KUBERAY_IN_USE", "1"),  # Ray picks autoscaler v2 by this too.
        variable("RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE", "1"),
    )
    if draft.is_head:
        tags = f"kuberay_version={_SERVED_API};kuberay_crd={draft.creator_kind}"
        extend(ray, "env", variable("RAY_USAGE_STATS_EXTRA_TAGS", tags))
