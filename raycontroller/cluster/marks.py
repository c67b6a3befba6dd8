"""All that one pass leaves for the next: labels and annotations on Pods, and conditions."""

from raycontroller.api.views import Pod
from raycontroller.kube.resources import POD
from raycontroller.runtime.plan import Patch, Step

READY = "Ready"
HEAD_POD_READY = "HeadPodReady"
PROVISIONED = "RayClusterProvisioned"
SUSPENDING = "RayClusterSuspending"
SUSPENDED = "RayClusterSuspended"
REPLICA_FAILURE = "ReplicaFailure"

REPLICA_INDEX = "ray.io/worker-group-replica-index"
REPLICA_NAME = "ray.io/worker-group-replica-name"
HOST_INDEX = "ray.io/replica-host-index"

SPEC_HASH = "ray.io/upgrade-strategy-recreate-hash"
"""On the head: the fingerprint of the whole spec."""
TEMPLATE_HASH = "raycontroller/template-hash"
"""The fingerprint of the Pod's group. KubeRay's Pods have none, and count as current."""
TOKEN = "raycontroller/generated-token"
"""Present if the Pod was given the generated token."""
DRAIN = "raycontroller/drain"
"""On a worker that Ray has been told to drain: when, and its restart count at the time."""
ISSUED = "raycontroller/certificate-issued"
"""On a waiting Pod. Any edit has the kubelet refresh its volumes now, and not within a minute."""

ALL_READY = "All Pods are ready"
"""How the message of a true `Ready` starts. Any notices follow, as further sentences."""


def annotate(pod: Pod, values: dict[str, str], why: str) -> Step:
    return Patch(POD, pod.metadata, {"metadata": {"annotations": values}}, guarded=False, why=why)
