"""The RayCronJob reconciler."""
