"""Peak resident memory of an operator that starts cold on 10,000 ready Pods in 100 clusters.

The first operator of the series creates the Pods, and every run then starts on those same Pods. A
run ends when the operator has served one more cluster and gone idle. Ours then goes through
`relist` on them too.
"""

from collections.abc import Generator
from contextlib import contextmanager

from e2e.bench import usage
from e2e.bench.load import arrivals, create_all, is_ready, pods_become_ready, ray_cluster
from e2e.bench.measurements import relist
from e2e.bench.trial import Figure, Measurement, Trial, Values, bare_namespace, until
from e2e.harness.kube import Kube

_CLUSTERS = 100
_PODS_EACH = 100


@contextmanager
def _populated(trial: Trial) -> Generator[Kube]:
    count = trial.scaled(_CLUSTERS)
    with bare_namespace() as kube:
        operator = trial.operator(kube)
        with pods_become_ready(kube), arrivals(kube, "rayclusters", is_ready) as ready:
            create_all(kube, (ray_cluster(f"cluster-{n}", _PODS_EACH - 1) for n in range(count)))
            ready.nth(count)
        operator.kill()
        yield kube


def _peak(trial: Trial, kube: Kube) -> float:
    operator = trial.operator(kube)
    name = f"{trial.contender}-{trial.number}"
    kube.create(ray_cluster(name, workers=None))
    until(kube, lambda: kube.get("raycluster", name)["status"])
    usage.wait_for_idle(operator)
    peak = usage.peak_mebibytes(operator)
    operator.kill()
    return peak


def run(trial: Trial) -> Values:
    kube = trial.once(_populated)
    idle, peak = _peak(trial, Kube.in_new_namespace(kube.api)), _peak(trial, kube)
    pods = trial.scaled(_CLUSTERS) * _PODS_EACH
    values = {"peak": peak, "idle": idle, "per_pod": (peak - idle) * 1024 / pods}
    return values | (relist.run(trial, kube) if trial.contender == "ours" else {})


MEASUREMENT = Measurement(
    "memory",
    ("ours", "peer"),
    {
        "peak": Figure("Peak resident memory with 10,000 Pods, cold start included", "MiB"),
        "idle": Figure("The same with one Pod", "MiB"),
        "per_pod": Figure("The difference, for each Pod", "KiB"),
        **relist.FIGURES,
    },
    run,
    has_size=True,
)
