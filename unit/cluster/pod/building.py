"""Builds Pods from the few fields that a test cares about."""

from raycontroller.api.cluster import RayCluster
from raycontroller.api.settings import Settings
from raycontroller.cluster import pod

HOST = "c-head-svc.ns.svc.cluster.local"


def cluster(*, ray=None, pod_spec=None, group=None, metadata=None, template_meta=None, **spec):
    """The head and the one worker group get the same container, Pod spec and group fields."""
    containers = [{"name": "ray", "image": "ray:1", **(ray or {})}]
    template = {"metadata": template_meta, "spec": {"containers": containers, **(pod_spec or {})}}
    both = {"template": template, **(group or {})}
    groups = {"headGroupSpec": both, "workerGroupSpecs": [{"groupName": "g", **both}]}
    identity = {"name": "c", "namespace": "ns", "uid": "uid-1", **(metadata or {})}
    return RayCluster.model_validate({"metadata": identity, "spec": groups | spec})


def head(*, token=True, settings=None, **fields):
    return pod.head(cluster(**fields), settings or Settings(), token=token)


def worker(*, token=True, settings=None, **fields):
    built = cluster(**fields)
    return pod.worker(built, built.spec.worker_group_specs[0], settings or Settings(), token=token)


def ray(manifest):
    return manifest["spec"]["containers"][0]


def env(container):
    """As the kubelet reads it: the last entry of a name wins."""
    return {e["name"]: e.get("valueFrom", e.get("value")) for e in container.get("env", ())}


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def start_command(manifest):
    return env(ray(manifest))["KUBERAY_GEN_RAY_START_CMD"]
