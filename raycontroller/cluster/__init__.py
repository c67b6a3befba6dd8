"""The RayCluster reconciler."""
