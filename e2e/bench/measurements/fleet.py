"""From creating 1,000 RayClusters of 4 Pods until all are ready. A stand-in marks Pods ready.

No two specs are alike, so nothing worked out for one serves another.
CPU and writes are counted from the first creation until the operator stops writing, since events
trail the work. In such a burst we drop most Normal events, so a lone cluster costs more writes.
Our operator is then run on a tenth of the clusters, to see how its CPU grows: afterwards, so that
every contender is timed on an API server that has served nothing yet.
"""

import time

from e2e.bench import usage
from e2e.bench.load import arrivals, create_all, is_ready, pods_become_ready, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values
from e2e.harness.api import Json
from e2e.harness.kube import Kube

_CLUSTERS = 1000
_WORKERS = 3
_REST_SECONDS = 5
# As many as a user's script might keep going; it leaves the API server to the operator.
_CREATIONS_IN_FLIGHT = 4


def run(trial: Trial) -> Values:
    kube = trial.control_namespace()
    if trial.contender != "ours":
        return _bring_up(trial, kube, trial.scaled(_CLUSTERS))
    values = _bring_up(trial, kube, trial.scaled(_CLUSTERS), rest=True)
    tenth = _bring_up(trial, Kube.in_new_namespace(kube.api), trial.scaled(_CLUSTERS // 10))
    return values | {"cpu_growth": values["cpu"] / tenth["cpu"]}


def _distinct(name: str) -> Json:
    cluster = ray_cluster(name, _WORKERS)
    for group in (cluster["spec"]["headGroupSpec"], *cluster["spec"]["workerGroupSpecs"]):
        group["template"]["spec"]["containers"][0]["env"] = [{"name": "TEAM", "value": name}]
    return cluster


def _bring_up(trial: Trial, kube: Kube, count: int, *, rest: bool = False) -> Values:
    operator = trial.operator(kube)
    clusters = [_distinct(f"cluster-{index}") for index in range(count)]
    with pods_become_ready(kube), arrivals(kube, "rayclusters", is_ready) as ready:
        started, cpu_before = time.monotonic(), usage.cpu_seconds(operator)
        create_all(kube, clusters, _CREATIONS_IN_FLIGHT)
        values = {"seconds": ready.nth(count) - started}
    usage.wait_for_last_write(kube)
    values["cpu"] = usage.cpu_seconds(operator) - cpu_before
    values["writes"] = usage.writes_but_pod_creations(kube) / count
    if rest:
        kube.forget_writes()
        time.sleep(_REST_SECONDS)
        values["writes_at_rest"] = len(kube.writes())
    operator.kill()
    return values


MEASUREMENT = Measurement(
    "fleet",
    ("ours", "peer", "tuned"),
    {
        "seconds": Figure("1,000 clusters of 4 Pods: apply to all ready", "s"),
        "cpu": Figure("The operator's CPU time for them", "s"),
        "cpu_growth": Figure("That CPU time, over the same for 100 clusters", "times"),
        "writes": Figure("API writes for each of them, Pod creations aside", ""),
        "writes_at_rest": Figure(f"API writes in {_REST_SECONDS} s at rest afterwards", ""),
    },
    run,
    has_size=True,
)
