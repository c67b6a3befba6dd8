"""The container that uploads a Pod's logs and events for Ray's history server."""

from raycontroller.api import labels
from raycontroller.api.meta import Json
from raycontroller.api.pods import env_of
from raycontroller.cluster.pod.draft import Draft, default_env, extend, field_variable, variable
from raycontroller.dashboard.endpoint import dashboard_port

CONTAINER = "ray-history-collector"
_EVENTS_PORT = "8084"
_RESOURCES = {
    "requests": {"cpu": "50m", "memory": "64Mi"},
    "limits": {"cpu": "200m", "memory": "256Mi"},
}
_EVENT_TYPES = ",".join(
    f"{subject}_EVENT"
    for subject in (
        *("TASK_DEFINITION", "TASK_LIFECYCLE", "ACTOR_TASK_DEFINITION", "TASK_PROFILE"),
        *("DRIVER_JOB_DEFINITION", "DRIVER_JOB_LIFECYCLE", "ACTOR_DEFINITION", "ACTOR_LIFECYCLE"),
        *("NODE_DEFINITION", "NODE_LIFECYCLE"),
    )
)
_AGENT = "RAY_DASHBOARD_AGGREGATOR_AGENT"
_EXPORT_EVENTS = (
    variable("RAY_enable_ray_event", "true"),
    variable("RAY_enable_core_worker_ray_event_to_aggregator", "true"),
    variable(f"{_AGENT}_EVENTS_EXPORT_ADDR", f"http://localhost:{_EVENTS_PORT}/v1/events"),
    variable(f"{_AGENT}_EXPOSABLE_EVENT_TYPES", _EVENT_TYPES),
    variable(f"{_AGENT}_PUBLISHER_HTTP_ENDPOINT_EXPOSABLE_EVENT_TYPES", _EVENT_TYPES),
)
_OWNER_LABELS = {"OWNER_KIND": labels.ORIGIN_KIND, "OWNER_NAME": labels.ORIGIN_NAME}


def add(draft: Draft) -> list[Json]:
    """Returns the containers that it added."""
    history = draft.cluster.spec.history_server_options
    if not (options := history and history.collector_options):
        return []
    container = {
        "name": CONTAINER,
        "image": options.image,
        "imagePullPolicy": options.image_pull_policy or "IfNotPresent",
        "resources": _RESOURCES if options.resources is None else options.resources,
        "env": _environment(draft, options.env),
    }
    extend(draft.spec, "containers", container)
    draft.share_logs(container)
    default_env(draft.ray, *_EXPORT_EVENTS)
    return [container]


def _environment(draft: Draft, users: list[Json]) -> list[Json]:
    cluster = draft.cluster.metadata
    values = {
        "RAY_CLUSTER_NAME": cluster.name,
        "RAY_CLUSTER_NAMESPACE": cluster.namespace,
        "RAY_ROLE": "Head" if draft.is_head else "Worker",
        "EVENTS_PORT": _EVENTS_PORT,
        "FQ_RAY_IP": draft.head_host,
        **{name: cluster.labels[k] for name, k in _OWNER_LABELS.items() if cluster.labels.get(k)},
    }
    if draft.is_head and "RAY_DASHBOARD_ADDRESS" not in env_of({"env": users}):
        values["RAY_DASHBOARD_ADDRESS"] = f"http://localhost:{dashboard_port(draft.cluster.spec)}"
    ours = (variable(name, value) for name, value in values.items())
    return [field_variable("POD_IP", "status.podIP"), *ours, *users]
