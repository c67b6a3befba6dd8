"""Small manifests that start quickly on two cores. Each call returns new dicts, free to edit.

Keyword arguments become fields of the spec. Nothing is said about authentication, so the peer can
start these only with `version=OLD_RAY_VERSION` or with `authOptions`.
"""

from typing import Any

import yaml

from e2e.harness.api import Json
from e2e.local.images import RAY_VERSION, ray_image

# Ray would take a third of the memory; it refuses less than 75 MiB.
_OBJECT_STORE_BYTES = 80 * 2**20


def pod_template(container: str, version: str = RAY_VERSION) -> Json:
    resources = {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "4Gi"}}
    return {
        "spec": {
            "terminationGracePeriodSeconds": 1,
            "containers": [
                {"name": container, "image": ray_image(version), "resources": resources}
            ],
        }
    }


def _start_params(cpus: int) -> dict[str, str]:
    return {"num-cpus": str(cpus), "object-store-memory": str(_OBJECT_STORE_BYTES)}


def worker_group(
    name: str = "workers", replicas: int = 1, version: str = RAY_VERSION, **fields: Any
) -> Json:
    return {
        "groupName": name,
        "replicas": replicas,
        "minReplicas": 0,
        "maxReplicas": max(replicas, 10),
        "rayStartParams": _start_params(cpus=1),
        "template": pod_template("ray-worker", version),
        **fields,
    }


def cluster_spec(workers: int | None = 1, version: str = RAY_VERSION, **fields: Any) -> Json:
    """Tasks run on the workers. With `workers=None` there is no group, and they run on the head."""
    head_params = _start_params(cpus=int(workers is None)) | {"disable-usage-stats": "true"}
    return {
        "rayVersion": version,
        "headGroupSpec": {
            "rayStartParams": head_params,
            "template": pod_template("ray-head", version),
        },
        "workerGroupSpecs": [] if workers is None else [worker_group("workers", workers, version)],
        **fields,
    }


def ray_object(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": "ray.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def ray_cluster(
    name: str = "small", workers: int | None = 1, version: str = RAY_VERSION, **fields: Any
) -> Json:
    return ray_object("RayCluster", name, cluster_spec(workers, version, **fields))


def ray_job(
    name: str = "small", entrypoint: str = "echo done", cluster: Json | None = None, **fields: Any
) -> Json:
    """`cluster` is a `cluster_spec`; none is added if a `clusterSelector` is given."""
    own = {} if "clusterSelector" in fields else {"rayClusterSpec": cluster or cluster_spec()}
    return ray_object("RayJob", name, {"entrypoint": entrypoint, **own, **fields})


def ray_service(name: str, serve_config: Json, cluster: Json | None = None, **fields: Any) -> Json:
    spec = {"serveConfigV2": yaml.safe_dump(serve_config)}
    return ray_object(
        "RayService", name, spec | {"rayClusterConfig": cluster or cluster_spec(), **fields}
    )


def mount_files(template: Json, name: str, files: dict[str, str]) -> Json:
    """Put `files` on a Pod template's Python path. Returns the ConfigMap to apply for it."""
    template["spec"].setdefault("volumes", []).append({"name": name, "configMap": {"name": name}})
    container = template["spec"]["containers"][0]
    container.setdefault("volumeMounts", []).append({"name": name, "mountPath": f"/{name}"})
    container.setdefault("env", []).append({"name": "PYTHONPATH", "value": f"/{name}"})
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": files}
