"""From creating a small RayCluster, during another's rise to 2,000 Pods, until its two Pods exist.

Five small ones are created, one at each tenth of the large one's first half, and the median
counts. No Pod runs.
"""

import statistics
import time

from e2e.bench.load import arrivals, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values

_PODS = 2000
_SMALL = 5


def run(trial: Trial) -> Values:
    kube = trial.control_namespace()
    trial.operator(kube)
    size, started = trial.scaled(_PODS), {}
    with arrivals(kube, "pods") as pods:
        kube.create(ray_cluster("large", size - 1))
        for number in range(_SMALL):
            pods.nth(size * (2 * number + 1) // 20 + 1)
            name = f"small{number}"
            started[name] = time.monotonic()
            kube.create(ray_cluster(name))
        pods.nth(size + 2 * _SMALL)
    # Pods are named after their cluster, and are listed in the order of their arrival.
    ended = {pod.partition("-")[0]: moment for pod, moment in pods.times.items()}
    return {"seconds": statistics.median(ended[name] - started[name] for name in started)}


MEASUREMENT = Measurement(
    "fairness",
    ("ours", "peer", "tuned"),
    {"seconds": Figure("A small cluster during a 2,000-Pod scale-up: apply to its Pods", "s")},
    run,
    has_size=True,
)
