"""Valid manifests of each kind, and a short way to change them."""

import copy

from raycontroller.api.kinds import KINDS

HEAD = "headGroupSpec"
HEAD_POD = "headGroupSpec.template.spec"
HEAD_RAY = "headGroupSpec.template.spec.containers.0"
GROUP = "workerGroupSpecs.0"
GROUP_RAY = "workerGroupSpecs.0.template.spec.containers.0"
SERVE_CONFIG = "applications:\n- import_path: main:app\n"


def template():
    resources = {"limits": {"cpu": 1, "memory": "2Gi"}}
    container = {"name": "ray", "image": "rayproject/ray:2.61.0", "resources": resources}
    return {"spec": {"containers": [container]}}


def group(name="workers"):
    return {"groupName": name, "replicas": 1, "template": template()}


def cluster_spec():
    return {"headGroupSpec": {"template": template()}, "workerGroupSpecs": [group()]}


def job_spec():
    return {
        "entrypoint": "python main.py",
        "shutdownAfterJobFinishes": True,
        "rayClusterSpec": cluster_spec(),
    }


def manifest(kind, changes=None, **metadata):
    """`changes` maps dotted paths within the spec to new values; None removes a field."""
    spec = {
        "RayCluster": cluster_spec(),
        "RayJob": job_spec(),
        "RayCronJob": {"schedule": "@daily", "jobTemplate": job_spec()},
        "RayService": {"serveConfigV2": SERVE_CONFIG, "rayClusterConfig": cluster_spec()},
    }[kind]
    for path, value in (changes or {}).items():
        put(spec, [int(step) if step.isdigit() else step for step in path.split(".")], value)
    metadata = {"name": "demo"} | metadata
    return {"apiVersion": "ray.io/v1", "kind": kind, "metadata": metadata, "spec": spec}


def resource(kind, changes=None, **metadata):
    return KINDS[kind].model_validate(manifest(kind, changes, **metadata))


def put(target, path, value):
    *steps, last = path
    for step in steps:
        target = target.setdefault(step, {}) if isinstance(target, dict) else target[step]
    if value is None and isinstance(target, dict):
        target.pop(last, None)
    elif isinstance(target, list) and last == len(target):
        target.append(copy.deepcopy(value))
    else:
        target[last] = copy.deepcopy(value)


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def dotted(problems):
    """Each problem's path, written as for `changes`."""
    return [".".join(map(str, problem.path)).removeprefix("spec.") for problem in problems]
