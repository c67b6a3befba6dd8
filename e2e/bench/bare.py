"""Ray with no operator: the Pods and the Service that set the floor of the real-Ray timings."""

import secrets

from e2e.bench.load import cluster_spec
from e2e.bench.trial import until
from e2e.harness.api import Json
from e2e.harness.kube import Kube, is_true

DASHBOARD = "pods/head:8265"

_TOKEN = secrets.token_hex()
HEADERS = {"X-Ray-Authorization": f"Bearer {_TOKEN}"}

_GCS_PORT = 6379
_AGENT_PORT = 52365


def _pod(name: str, group: Json, script: str) -> Json:
    flags = (f"--{key}={value}" for key, value in group["rayStartParams"].items())
    script = " ".join([script, "--block", *flags]).replace("=true", "")
    spec = group["template"]["spec"]
    spec.setdefault("volumes", []).append({"name": "shm", "emptyDir": {"medium": "Memory"}})
    [container] = spec["containers"]
    container |= {
        "command": ["bash", "-c", script],
        "env": [
            *container.get("env", ()),
            {"name": "RAY_AUTH_MODE", "value": "token"},
            {"name": "RAY_AUTH_TOKEN", "value": _TOKEN},
        ],
        "volumeMounts": [
            *container.get("volumeMounts", ()),
            {"name": "shm", "mountPath": "/dev/shm"},
        ],
        "readinessProbe": {
            "httpGet": {"path": "/api/healthz", "port": _AGENT_PORT},
            "periodSeconds": 1,
        },
    }
    metadata = {"name": name, "labels": {"role": name}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}


def worker_pod(spec: Json, head: str = "head") -> Json:
    wait = f"until (: </dev/tcp/{head}/{_GCS_PORT}) 2>/dev/null; do sleep 0.1; done"
    start = f"ray start --address={head}:{_GCS_PORT}"
    return _pod(f"{head}-worker", spec["workerGroupSpecs"][0], f"{wait}; {start}")


def create_ray(kube: Kube, spec: Json, head: str = "head") -> None:
    """Create a head of that name, and a worker."""
    service = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": {"role": head}}
    pod = _pod(head, spec["headGroupSpec"], "ray start --head --dashboard-host=0.0.0.0")
    kube.create(pod | {"kind": "Service", "spec": service})
    kube.create(pod)
    kube.create(worker_pod(spec, head))


def start_ray(kube: Kube) -> float:
    """Start a head and a worker, and return the time at which both were ready."""
    create_ray(kube, cluster_spec())
    return until(kube, lambda: all(is_true(pod, "Ready") for pod in kube.pods()))
