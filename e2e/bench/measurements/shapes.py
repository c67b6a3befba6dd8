"""Uncommon shapes, each from apply until all is ready. Pods and Serve are stand-ins.

One operator serves every namespace, and keeps all that the earlier shapes left.
"""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from e2e.bench import usage
from e2e.bench.dashboards import Dashboards
from e2e.bench.load import (
    arrivals,
    cluster_of,
    cluster_spec,
    create_all,
    is_ready,
    pods_become_ready,
    ray_cluster,
)
from e2e.bench.trial import Figure, Measurement, Trial, Values
from e2e.harness.api import CONNECTIONS, Json
from e2e.harness.kube import Kube, is_true
from e2e.harness.kubelet import Kubelet, listen_address
from e2e.harness.manifests import ray_service, worker_group
from e2e.harness.operator import Operator

_REST_SECONDS = 10


def run(trial: Trial) -> Values:
    kube = trial.control_namespace("endpointslice")
    operator = trial.operator(kube, "--watch-namespace=")
    values = {name: _until_ready(kube, cluster) for name, cluster in _clusters(trial)}
    values["namespaces"] = _namespaces(trial, kube)
    return values | _services(trial, Kube.in_new_namespace(kube.api), operator)


def _clusters(trial: Trial) -> Iterator[tuple[str, Json]]:
    groups = [worker_group(f"group-{n}", trial.scaled(20)) for n in range(50)]
    yield "groups", ray_cluster("groups", workerGroupSpecs=groups)
    slices = worker_group("slices", trial.scaled(125), numOfHosts=8)
    yield "hosts", ray_cluster("hosts", workerGroupSpecs=[slices])
    heavy = worker_group("heavy", trial.scaled(100))
    variables = [{"name": f"V{n}", "value": "x" * 1000} for n in range(100)]
    heavy["template"]["spec"]["containers"][0]["env"] = variables
    yield "heavy", ray_cluster("heavy", workerGroupSpecs=[heavy])


def _until_ready(near: Kube, cluster: Json) -> float:
    kube = Kube.in_new_namespace(near.api)
    with pods_become_ready(kube), arrivals(kube, "rayclusters", is_ready) as ready:
        started = time.monotonic()
        kube.create(cluster)
        return ready.nth(1) - started


def _namespaces(trial: Trial, kube: Kube) -> float:
    count = trial.scaled(500)
    everywhere = Kube(kube.api, "")

    def apply(each: Kube) -> None:
        each.create(ray_cluster(each.namespace, workers=None))

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        spaces = list(pool.map(Kube.in_new_namespace, [kube.api] * count))
        with arrivals(everywhere, "pods", lambda pod: cluster_of(pod).startswith("test-")) as pods:
            started = time.monotonic()
            list(pool.map(apply, spaces))
            return pods.nth(count) - started


def _services(trial: Trial, kube: Kube, operator: Operator) -> Values:
    count, dashboards = trial.scaled(200), Dashboards()
    trial.cleanup.enter_context(dashboards.serving())

    def answer_for(pod: Json) -> bool:
        for port in (8265, 8000):
            dashboards.listen(cluster_of(pod), listen_address(pod), port)
        return True

    trial.cleanup.callback(Kubelet(kube).run(answer_for).stop)
    config = {"applications": [{"name": "app", "import_path": "app:app"}]}
    with arrivals(kube, "rayservices", lambda service: is_true(service, "UpToDate")) as ready:
        started = time.monotonic()
        create_all(kube, (ray_service(f"s{n}", config, cluster_spec(None)) for n in range(count)))
        values = {"services": ready.nth(count) - started}
    usage.wait_for_last_write(kube)
    kube.forget_writes()
    cpu_before = usage.cpu_seconds(operator)
    time.sleep(_REST_SECONDS)
    values["rest_cpu"] = 1000 * (usage.cpu_seconds(operator) - cpu_before) / _REST_SECONDS
    return values | {"rest_writes": len(kube.writes())}


MEASUREMENT = Measurement(
    "shapes",
    ("ours",),
    {
        "groups": Figure("50 groups of 20 Pods: apply to ready", "s"),
        "hosts": Figure("125 replicas of 8 hosts: apply to ready", "s"),
        "heavy": Figure("100 Pods from a template of 100 KB: apply to ready", "s"),
        "namespaces": Figure("A cluster in each of 500 namespaces: apply to their Pods", "s"),
        "services": Figure("200 RayServices: apply to all serving", "s"),
        "rest_cpu": Figure("CPU for those services at rest", "millicores"),
        "rest_writes": Figure(f"API writes for them in {_REST_SECONDS} s at rest", ""),
    },
    run,
    has_size=True,
)
