"""The `ray start` command line. Values of `rayStartParams` are shell text, and stay unquoted."""

from raycontroller.cluster.pod import resources
from raycontroller.cluster.pod.draft import Draft

METRICS_PORT = "8080"
AGENT_PORT = "52365"
# These take `true` or `false` as a value. Every other such flag is a bare switch.
_VALUED = frozenset({"log-color", "include-dashboard", "include-log-monitor"})


def ray_start(draft: Draft) -> str:
    """Completes `draft.params`, and renders them. Scripts match on this very spacing."""
    params = draft.params
    resources.add_flags(draft)
    if node_labels := draft.group.labels:
        params["labels"] = ",".join(f"{key}={node_labels[key]}" for key in sorted(node_labels))
    params["block"] = "true"
    params.setdefault("metrics-export-port", METRICS_PORT)
    params.setdefault("dashboard-agent-listen-port", AGENT_PORT)
    if draft.is_head:
        params.setdefault("dashboard-host", "0.0.0.0")
    else:
        params.setdefault("address", f"{draft.head_host}:{draft.gcs_port}")
    flags = "".join(_flag(name, params[name]) for name in sorted(params))
    return f"ray start --head {flags}" if draft.is_head else f"ray start {flags}"


def _flag(name: str, value: str) -> str:
    if name in _VALUED or value.lower() not in ("true", "false"):
        return f" --{name}={value} "
    return f" --{name} " if value.lower() == "true" else ""
