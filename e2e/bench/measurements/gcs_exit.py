"""As `gcs_recovery`, but by SIGTERM, which `kill` and `pkill` send. Ray overlooks that ending.

It has a cluster of its own, because the kubelet delays a container's second restart.
"""

from functools import partial

from e2e.bench.measurements import gcs_recovery
from e2e.bench.trial import Figure, Measurement

MEASUREMENT = Measurement(
    "gcs-exit",
    ("ours", "peer"),
    {"seconds": Figure("gcs_server sent SIGTERM, with Redis: until a detached actor answers", "s")},
    partial(gcs_recovery.run, signal="TERM"),
)
