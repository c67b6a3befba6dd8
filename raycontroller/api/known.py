"""Annotations that KubeRay or kubectl named, and that more than one part of the operator uses."""

from collections.abc import Mapping

from raycontroller.api.annotations import PREFIX

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
"""The whole manifest, with any password in it, and so never copied to another object."""
NO_HEAD_RESTART = "ray.io/disable-provisioned-head-restart"
INITIALIZING_TIMEOUT = "ray.io/initializing-timeout"
FAULT_TOLERANT = "ray.io/ft-enabled"
STORAGE_NAMESPACE = "ray.io/external-storage-namespace"


def asks_for_fault_tolerance(annotations: Mapping[str, str]) -> bool:
    return annotations.get(FAULT_TOLERANT, "").lower() == "true"


def shareable(annotations: Mapping[str, str]) -> dict[str, str]:
    """Those of a Ray object's annotations that go on what it makes for another controller."""
    return {k: v for k, v in annotations.items() if not k.startswith((LAST_APPLIED, PREFIX))}
