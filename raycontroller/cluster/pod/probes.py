"""The Ray container's probes. Each is added only where the template has none of its kind.

They ask for paths that every Ray 2 serves without a token, so they need no `rayVersion`. The
kubelet runs the start-up probe every second, and the readiness probe at once when that first
passes: readiness is seen early, and checked seldom.
"""

from raycontroller.api.meta import Json
from raycontroller.api.pods import serve_port_of
from raycontroller.cluster.pod import command
from raycontroller.cluster.pod.draft import PROBES, Draft
from raycontroller.dashboard.endpoint import DASHBOARD_PORT

_RAYLET_PATH = "/api/local_raylet_healthz"

_STEADY_SECONDS = 5
_TIMEOUT_SECONDS = 5
_UNREADY_AFTER_SECONDS = 50
_RESTART_AFTER_SECONDS = 600  # A node that is merely slow must not lose its work.
_WAIT_FOR_HEAD_SECONDS = 7 * 24 * 3600  # A head may queue long for room: no fault of a worker's.
_FASTEST_START_SECONDS = 2  # Earlier probes would only add warning events.


def add(draft: Draft) -> None:
    if not draft.settings.inject_probes:
        return
    raylet = _ask_raylet(draft)
    # Ray ends the container when its raylet dies. So once a head's raylet has been seen, what is
    # left to watch is the dashboard, and through it the control store.
    starts_probed = draft.ray.keys().isdisjoint(PROBES)
    health = raylet
    if _has_open_dashboard(draft):
        health = _get(
            int(draft.params.get("dashboard-port", str(DASHBOARD_PORT))), "/api/gcs_healthz"
        )
    if starts_probed:
        waits = command.waits_in_shell(draft)
        patience = _WAIT_FOR_HEAD_SECONDS if waits else _RESTART_AFTER_SECONDS
        delay = {"initialDelaySeconds": _FASTEST_START_SECONDS}
        draft.ray["startupProbe"] = _probe(raylet, 1, patience) | delay
    if draft.creator_kind == "RayService" and not draft.is_head:
        # Serve's proxy comes and goes with the node's replicas, and traffic must follow at once.
        readiness = _probe(_get(serve_port_of(draft.ray), "/-/healthz"), 1, 1)
    else:
        check = health if starts_probed else raylet
        readiness = _probe(check, _STEADY_SECONDS, _UNREADY_AFTER_SECONDS)
    draft.ray.setdefault("readinessProbe", readiness)
    draft.ray.setdefault("livenessProbe", _probe(health, _STEADY_SECONDS, _RESTART_AFTER_SECONDS))


def _probe(check: Json, period_seconds: int, patience_seconds: int) -> Json:
    return {
        **check,
        "periodSeconds": period_seconds,
        "timeoutSeconds": _TIMEOUT_SECONDS,
        "successThreshold": 1,
        "failureThreshold": patience_seconds // period_seconds,
    }


def _get(port: int, path: str) -> Json:
    return {"httpGet": {"path": path, "port": port}}


def _ask_raylet(draft: Draft) -> Json:
    """The kubelet asks by itself, which starts no process, unless it cannot know where."""
    port = draft.params["dashboard-agent-listen-port"]
    # Ray's agent listens on loopback and on the node's address, which need not be the Pod's.
    moved = "node-ip-address" in draft.params or "node-ip-address" in command.users_text(draft)
    if _is_port(port) and not moved:
        return _get(int(port), _RAYLET_PATH)
    script = (
        f"exec 3<>/dev/tcp/localhost/{port} && printf 'GET {_RAYLET_PATH} HTTP/1.0\\r\\n\\r\\n' >&3"
        " && read -r _ code _ <&3 && [[ $code == 200 ]]"
    )
    return {"exec": {"command": ["bash", "-c", script]}}


def _is_port(text: str) -> bool:
    return text.isdecimal() and len(text) <= 5 and 0 < int(text) < 2**16


def _has_open_dashboard(draft: Draft) -> bool:
    """Whether the kubelet is sure to reach one, on a port that is known."""
    params = draft.params
    return (
        draft.is_head
        and not command.is_users_own(draft)
        and params["dashboard-host"] == "0.0.0.0"
        and params.get("include-dashboard", "true").lower() == "true"
        and _is_port(params.get("dashboard-port", str(DASHBOARD_PORT)))
    )
