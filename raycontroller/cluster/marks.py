"""The labels and annotations by which a Pod remembers what it was made from, and its place."""

REPLICA_INDEX = "ray.io/worker-group-replica-index"
REPLICA_NAME = "ray.io/worker-group-replica-name"
HOST_INDEX = "ray.io/replica-host-index"

SPEC_HASH = "ray.io/upgrade-strategy-recreate-hash"
"""On the head: the fingerprint of the whole spec."""
TEMPLATE_HASH = "raycontroller/template-hash"
"""The fingerprint of the Pod's group. KubeRay's Pods have none, and count as current."""
TOKEN = "raycontroller/generated-token"
""""true" if the Pod was given the generated token."""
DRAIN = "raycontroller/drain"
"""On a worker that Ray has been told to drain: when, and its restart count at the time."""
