"""Gives the same manifests to KubeRay and to us, and compares the objects that each creates."""
