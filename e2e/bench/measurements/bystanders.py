"""What needs nothing from the operator: other people's objects, and jobs that have long ended.

The operator starts cold on each, and is timed until it has given a new cluster its Pods.
"""

import time
from concurrent.futures import ThreadPoolExecutor

from e2e.bench import usage
from e2e.bench.load import create_all, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values
from e2e.harness.api import CONNECTIONS, METADATA_ONLY
from e2e.harness.kube import Kube
from e2e.harness.manifests import ray_job
from e2e.harness.operator import Operator

_STRANGERS, _JOBS = 20_000, 5000
_ENDED = {
    "jobDeploymentStatus": "Complete",
    "jobStatus": "SUCCEEDED",
    "succeeded": 1,
    "startTime": "2025-01-01T00:00:00Z",
    "endTime": "2025-01-01T01:00:00Z",
}


def run(trial: Trial) -> Values:
    kube = trial.control_namespace()
    pod = {"kind": "Pod", "spec": {"containers": [{"name": "main", "image": "theirs"}]}}
    secret = {"kind": "Secret", "stringData": {"key": "x" * 1000}}
    named = {"apiVersion": "v1", "metadata": {"generateName": "theirs-"}}
    create_all(kube, [pod | named, secret | named] * trial.scaled(_STRANGERS // 2))
    operator, seconds = _start(trial, kube, "first")
    values = {"strangers": seconds, "strangers_peak": usage.peak_mebibytes(operator)}
    operator.kill()

    _leave_finished_jobs(trial, kube)
    kube.forget_writes()
    operator, values["jobs"] = _start(trial, kube, "second")
    usage.wait_for_idle(operator)
    values["jobs_cpu"] = usage.cpu_seconds(operator)
    values["jobs_writes"] = sum(write.resource.startswith("rayjobs") for write in kube.writes())
    started = time.monotonic()
    operator.metrics()
    values["scrape"] = time.monotonic() - started
    return values | {"jobs_peak": usage.peak_mebibytes(operator)}


def _start(trial: Trial, kube: Kube, name: str) -> tuple[Operator, float]:
    started = time.monotonic()
    operator = trial.operator(kube)
    kube.create(ray_cluster(name))
    kube.wait(lambda: len(kube.pods(f"ray.io/cluster={name}")) == 2)
    return operator, time.monotonic() - started


def _leave_finished_jobs(trial: Trial, kube: Kube) -> None:
    headers = METADATA_ONLY | {"Content-Type": "application/merge-patch+json"}

    def leave(number: int) -> None:
        job = ray_job(f"job-{number}", shutdownAfterJobFinishes=True)
        kube.api.send("POST", kube.path("rayjob"), job, METADATA_ONLY)
        status = _ENDED | {"rayClusterName": f"job-{number}-bcdfg", "jobId": "done"}
        kube.api.send("PATCH", kube.path("rayjob", job, "status"), {"status": status}, headers)

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(leave, range(trial.scaled(_JOBS))))


MEASUREMENT = Measurement(
    "bystanders",
    ("ours",),
    {
        "strangers": Figure("Beside 20,000 Pods and Secrets of others: start to a new Pod", "s"),
        "strangers_peak": Figure("Peak resident memory there", "MiB"),
        "jobs": Figure("With 5,000 finished RayJobs too: start to a new Pod", "s"),
        "jobs_cpu": Figure("CPU time until idle", "s"),
        "jobs_writes": Figure("Writes to those jobs", ""),
        "scrape": Figure("A scrape of `/metrics` at that size", "s"),
        "jobs_peak": Figure("Peak resident memory, the scrape included", "MiB"),
    },
    run,
    has_size=True,
)
