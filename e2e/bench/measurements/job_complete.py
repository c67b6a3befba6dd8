"""Real Ray: from creating a one-task RayJob, in the default mode, until it is `Complete`.

The floor starts bare Pods, posts the job over HTTP once they are ready, and polls Ray.
"""

import time

from e2e.bench import bare
from e2e.bench.load import ONE_TASK, cluster_spec
from e2e.bench.trial import Figure, Measurement, Trial, Values, until
from e2e.harness.api import Json
from e2e.harness.kube import Kube
from e2e.harness.manifests import ray_job


def run(trial: Trial) -> Values:
    kube = trial.ray_namespace()
    if trial.contender == "floor":
        return {"seconds": _floor(kube)}
    trial.operator(kube)

    def status() -> Json:
        return kube.get("rayjob", "small")["status"]

    started = time.monotonic()
    kube.create(ray_job("small", ONE_TASK, cluster_spec()))
    ended = until(kube, lambda: status()["jobDeploymentStatus"] in ("Complete", "Failed"))
    assert (status()["jobDeploymentStatus"], status()["jobStatus"]) == ("Complete", "SUCCEEDED")
    return {"seconds": ended - started}


def _floor(kube: Kube) -> float:
    job = {"entrypoint": ONE_TASK, "submission_id": "one"}

    def status() -> str:
        return kube.proxy(bare.DASHBOARD, "/api/jobs/one", headers=bare.HEADERS).json()["status"]

    started = time.monotonic()
    bare.start_ray(kube)
    until(kube, lambda: kube.proxy(bare.DASHBOARD, "/api/jobs/", "POST", job, bare.HEADERS))
    ended = until(kube, lambda: status() in ("SUCCEEDED", "FAILED"))
    assert status() == "SUCCEEDED"
    return ended - started


MEASUREMENT = Measurement(
    "job-complete",
    ("ours", "peer", "floor"),
    {"seconds": Figure("RayJob on real Ray: apply to Complete", "s")},
    run,
)
