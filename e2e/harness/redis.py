"""A real Redis in the test's namespace, for Ray's fault tolerance."""

from dataclasses import dataclass

from e2e.harness.kube import Kube, is_true
from e2e.local.images import REDIS_IMAGE

_NAME = "redis"
_PORT = 6379


@dataclass(frozen=True)
class Redis:
    kube: Kube
    address: str  # As Pods reach it.

    def cli(self, *command: str) -> str:
        return self.kube.exec(_NAME, "redis-cli", *command).strip()


def start_redis(kube: Kube) -> Redis:
    """Start one that asks for no password, until `cli("config", "set", "requirepass", ...)`."""
    metadata = {"name": _NAME, "labels": {"app": _NAME}}
    container = {
        "name": _NAME,
        "image": REDIS_IMAGE,
        "command": ["redis-server", "--protected-mode", "no", "--save", ""],
        "readinessProbe": {"tcpSocket": {"port": _PORT}, "periodSeconds": 1},
    }
    specs = {
        "Pod": {"containers": [container]},
        "Service": {"selector": metadata["labels"], "ports": [{"port": _PORT}]},
    }
    for kind, spec in specs.items():
        kube.apply({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})
    kube.wait_for("pod", _NAME, lambda pod: is_true(pod, "Ready"))
    return Redis(kube, f"{_NAME}:{_PORT}")
