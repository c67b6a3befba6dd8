"""One cluster of 5,000 Pods through its life. A stand-in marks Pods ready.

The Pods have no node, so a deletion is one request and takes effect at once. Deleting the cluster
is left to Kubernetes' garbage collector, and costs the operator only the events.
"""

import subprocess
import sys
import time

from e2e.bench import usage
from e2e.bench.load import arrivals, is_ready, pods_become_ready, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values, until
from e2e.harness.api import Json
from e2e.local.cache import REPOSITORY

_PODS = 5000


def run(trial: Trial) -> Values:
    kube = trial.control_namespace("garbagecollector")
    operator = trial.operator(kube)
    workers, values = trial.scaled(_PODS) - 1, {}

    def cluster() -> Json:
        return kube.get("raycluster", "large")

    def scale(replicas: int) -> None:
        change = {"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": replicas}
        kube.patch("raycluster", "large", [change])

    def no_pod_is_left() -> bool:
        return not kube.api.send("GET", kube.path("pods"), limit=1).json()["items"]

    cpu_before = usage.cpu_seconds(operator)
    with pods_become_ready(kube):
        started = time.monotonic()
        kube.create(ray_cluster("large", workers))
        values["up"] = until(kube, lambda: is_ready(cluster())) - started
    values["cpu"] = usage.cpu_seconds(operator) - cpu_before

    where = (f"--kubeconfig={kube.cluster.kubeconfig}", f"--namespace={kube.namespace}")
    command = [sys.executable, "-m", "raycontroller", "status", *where, "raycluster/large"]
    started = time.monotonic()
    subprocess.run(command, check=True, capture_output=True, cwd=REPOSITORY)
    values["status"] = time.monotonic() - started

    started = time.monotonic()
    scale(workers // 2)
    halved = until(kube, lambda: cluster()["status"]["readyWorkerReplicas"] == workers // 2)
    values["down"] = halved - started

    started = time.monotonic()
    kube.patch("raycluster", "large", {"spec": {"suspend": True}})
    values["suspend"] = until(kube, lambda: cluster()["status"]["state"] == "suspended") - started

    scale(workers // 5)
    with arrivals(kube, "pods") as pods:
        kube.patch("raycluster", "large", {"spec": {"suspend": False}})
        pods.nth(workers // 5 + 1)
    started = time.monotonic()
    kube.delete("raycluster", "large")
    values["delete"] = until(kube, no_pod_is_left) - started
    return values | {"peak": usage.peak_mebibytes(operator)}


MEASUREMENT = Measurement(
    "large-cluster",
    ("ours",),
    {
        "up": Figure("One cluster of 5,000 Pods: apply to ready", "s"),
        "cpu": Figure("The operator's CPU time for that", "s"),
        "status": Figure("`raycontroller status` of that cluster", "s"),
        "down": Figure("Scaling it down by half", "s"),
        "suspend": Figure("Suspending the other half", "s"),
        "delete": Figure("Deleting it, resumed at 1,000 Pods, until none is left", "s"),
        "peak": Figure("Peak resident memory through all that", "MiB"),
    },
    run,
    has_size=True,
)
