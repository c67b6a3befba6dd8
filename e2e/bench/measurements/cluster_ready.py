"""Real Ray: from creating a RayCluster of a head and a worker until its state is `ready`.

The run fails unless both Pods are ready by then. Writes are counted where there is an audit log.
"""

import time

from e2e.bench import bare, usage
from e2e.bench.load import is_ready, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values, until
from e2e.harness.kube import is_true


def run(trial: Trial) -> Values:
    kube = trial.ray_namespace()
    if trial.contender == "floor":
        started = time.monotonic()
        return {"seconds": bare.start_ray(kube) - started}
    trial.operator(kube)
    started = time.monotonic()
    kube.create(ray_cluster("small"))
    values = {"seconds": until(kube, lambda: is_ready(kube.get("raycluster", "small"))) - started}
    assert [is_true(pod, "Ready") for pod in kube.pods()] == [True, True], "ready too early"
    if kube.cluster.audit_log.exists():
        usage.wait_for_last_write(kube)
        values["writes"] = usage.writes_but_pod_creations(kube)
    return values


MEASUREMENT = Measurement(
    "cluster-ready",
    ("ours", "peer", "floor"),
    {
        "seconds": Figure("RayCluster on real Ray: apply to ready", "s"),
        "writes": Figure("API writes for that cluster, Pod creations aside", ""),
    },
    run,
)
