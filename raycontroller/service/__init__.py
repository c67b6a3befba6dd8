"""The RayService reconciler. Start at `plan`, which puts the other modules' decisions together.

A service has at most one active and one pending cluster, named in its status. Any other cluster
of its own is retired, and waits to be deleted.
"""
