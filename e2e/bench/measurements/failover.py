"""From sending the leader SIGTERM until the standby creates a Pod. No Pod runs.

The RayCluster is created only once the leader has exited, so the Pod can only be the standby's.
"""

import random
import time
from contextlib import AbstractContextManager

from e2e.bench.load import arrivals, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values, bare_namespace
from e2e.harness.kube import Kube

# Replicas renew and retry every two seconds. The signal may come anywhere in that cycle.
_STANDBY_SECONDS = (1, 3)


def _control_plane(_: Trial) -> AbstractContextManager[Kube]:
    return bare_namespace()


def run(trial: Trial) -> Values:
    kube = Kube.in_new_namespace(trial.once(_control_plane).api)
    flags = ("--enable-leader-election=true", f"--leader-election-namespace={kube.namespace}")
    with arrivals(kube, "pods") as pods:
        leader = trial.operator(kube, *flags)
        kube.create(ray_cluster("before", workers=None))
        pods.nth(1)
        trial.operator(kube, *flags)
        time.sleep(random.uniform(*_STANDBY_SECONDS))
        started = time.monotonic()
        leader.stop()
        kube.create(ray_cluster("after", workers=None))
        return {"seconds": pods.nth(2) - started}


MEASUREMENT = Measurement(
    "failover",
    ("ours", "peer"),
    {"seconds": Figure("The leader gets SIGTERM: until the standby acts", "s")},
    run,
)
