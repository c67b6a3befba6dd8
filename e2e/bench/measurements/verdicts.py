"""From a job's end on Ray until `status.jobStatus` says so, with 500 RayJobs running: the p99.

Pods and dashboards are stand-ins, and the jobs are in `HTTPMode`. Once all run, a tenth of the
dashboards stop answering, and after a pause 100 of the other jobs end, evenly spread. We reach the
dashboards through the API server's proxy. The peer reaches them directly, as in a cluster: through
that proxy it would wait 10 s for a hung one instead of 2 s.
"""

import math
import random
import time

from e2e.bench.dashboards import Dashboards
from e2e.bench.load import arrivals, cluster_of, cluster_spec, create_all, pods_become_ready
from e2e.bench.trial import AtLeast, Figure, Measurement, Trial, Values, until
from e2e.harness.api import Json
from e2e.harness.kube import name_of
from e2e.harness.kubelet import listen_address
from e2e.harness.manifests import ray_job
from raycontroller.job.run import EAGER_FOR

_JOBS, _HANGING, _ENDING = 500, 50, 100
# We poll new jobs faster, and must have slowed down.
_PAUSE_SECONDS = EAGER_FOR.total_seconds()
_ENDING_SECONDS = 5
# A verdict later than this is reported as a lower bound, rather than waited for.
_CUTOFF_SECONDS = 40


def run(trial: Trial) -> Values:
    kube = trial.control_namespace("endpoint")
    dashboards = Dashboards()
    proxy = trial.cleanup.enter_context(dashboards.serving())
    if trial.contender == "ours":
        trial.operator(kube)
    else:
        trial.operator(kube, "--use-kubernetes-proxy=false", env={"HTTP_PROXY": proxy})
    count = trial.scaled(_JOBS)
    clusters: dict[str, str] = {}

    def is_running(job: Json) -> bool:
        if running := job.get("status", {}).get("jobStatus") == "RUNNING":
            clusters[name_of(job)] = job["status"]["rayClusterName"]
        return running

    with (
        pods_become_ready(
            kube, lambda pod: dashboards.listen(cluster_of(pod), listen_address(pod))
        ),
        arrivals(kube, "rayjobs", is_running) as running,
    ):
        spec = cluster_spec(workers=None)
        jobs = (ray_job(f"job-{n}", "true", spec, submissionMode="HTTPMode") for n in range(count))
        started = time.monotonic()
        create_all(kube, jobs)
        start = running.nth(count) - started

    names = random.Random(trial.number).sample(sorted(clusters), count)
    dashboards.hanging = {clusters[name] for name in names[: trial.scaled(_HANGING)]}
    ending = names[-trial.scaled(_ENDING) :]
    ended: dict[str, float] = {}
    with arrivals(kube, "rayjobs", lambda job: job["status"]["jobStatus"] == "SUCCEEDED") as seen:
        time.sleep(_PAUSE_SECONDS)
        for name in ending:
            time.sleep(_ENDING_SECONDS / len(ending))
            ended[name] = time.monotonic()
            dashboards.succeed(clusters[name])
        cutoff = time.monotonic() + _CUTOFF_SECONDS
        stopped = until(kube, lambda: len(seen.times) == len(ended) or time.monotonic() > cutoff)
    delays = sorted(seen.times.get(name, stopped) - at for name, at in ended.items())
    p99 = delays[math.ceil(0.99 * len(delays)) - 1]
    return {"start": start, "p99": p99 if len(seen.times) == len(ended) else AtLeast(p99)}


MEASUREMENT = Measurement(
    "verdicts",
    ("ours", "peer", "tuned"),
    {
        "start": Figure("500 RayJobs: apply to all running", "s"),
        "p99": Figure("Those jobs, 50 hung dashboards: Ray's verdict to status, p99", "s"),
    },
    run,
    has_size=True,
)
