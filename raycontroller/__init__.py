"""A Kubernetes operator for Ray that serves KubeRay's API."""

__version__ = "0.1.0"
