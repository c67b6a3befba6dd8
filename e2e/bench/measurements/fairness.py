"""From creating a small RayCluster, during another's rise to 2,000 Pods, until its two Pods exist.

The small one is created when the large one has a twentieth of its Pods. No Pod runs.
"""

import time

from e2e.bench.load import arrivals, cluster_of, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values

_PODS = 2000


def run(trial: Trial) -> Values:
    kube = trial.control_namespace()
    trial.operator(kube)
    with arrivals(kube, "pods") as under_way:
        kube.create(ray_cluster("large", trial.scaled(_PODS) - 1))
        under_way.nth(trial.scaled(_PODS // 20))
    with arrivals(kube, "pods", lambda pod: cluster_of(pod) == "small") as small:
        started = time.monotonic()
        kube.create(ray_cluster("small"))
        return {"seconds": small.nth(2) - started}


MEASUREMENT = Measurement(
    "fairness",
    ("ours", "peer", "tuned"),
    {"seconds": Figure("A small cluster during a 2,000-Pod scale-up: apply to its Pods", "s")},
    run,
    has_size=True,
)
