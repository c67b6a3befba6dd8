"""The RayJob reconciler. Start at `machine`, which holds every state and transition."""
