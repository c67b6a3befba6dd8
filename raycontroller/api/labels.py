"""The labels by which Ray's objects find each other. Ray, Kueue and users' tools read them too."""

CLUSTER = "ray.io/cluster"
NODE_TYPE = "ray.io/node-type"
GROUP = "ray.io/group"
IDENTIFIER = "ray.io/identifier"
SERVE = "ray.io/serve"
HEADLESS_SERVICE = "ray.io/headless-worker-svc"
ORIGIN_NAME = "ray.io/originated-from-cr-name"
ORIGIN_KIND = "ray.io/originated-from-crd"
SUBMISSION_MODE = "ray.io/job-submission-mode"
APP_NAME = "app.kubernetes.io/name"
CREATED_BY = "app.kubernetes.io/created-by"

CLUSTER_UID = "raycontroller/cluster-uid"
"""Lets one request delete a cluster's Pods, and never those of a newer cluster of its name."""

HEAD = "head"
WORKER = "worker"
REDIS_CLEANUP = "redis-cleanup"
HEAD_GROUP = "headgroup"

STANDARD = {APP_NAME: "kuberay", CREATED_BY: "kuberay-operator"}
"""KubeRay's own values: existing Services, policies and dashboards select by them."""


def origin(kind: str, name: str) -> dict[str, str]:
    return {ORIGIN_NAME: name, ORIGIN_KIND: kind}
