"""Kubernetes on this machine: a bare control plane, a built-in node, or kind."""
