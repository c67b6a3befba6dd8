"""The manifests that the benchmarks apply, and cheap ways to make and follow many objects."""

import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from e2e.bench.trial import until
from e2e.harness import manifests
from e2e.harness.api import CONNECTIONS, METADATA_ONLY, Json
from e2e.harness.kube import Kube, name_of
from e2e.harness.kubelet import running_status
from e2e.harness.watch import watching

ONE_TASK = "python -c 'import ray; print(ray.get(ray.remote(lambda: 1).remote()))'"

# Enough to keep up with any operator, and too few to crowd one out of the API server.
_STAND_IN_THREADS = 8


def cluster_spec(workers: int | None = 1, **fields: Any) -> Json:
    """With a token, which the peer needs to be told to make before it can start this Ray."""
    return manifests.cluster_spec(workers, authOptions={"mode": "token"}, **fields)


def ray_cluster(name: str, workers: int | None = 1, **fields: Any) -> Json:
    return manifests.ray_object("RayCluster", name, cluster_spec(workers, **fields))


def is_ready(cluster: Json) -> bool:
    return cluster.get("status", {}).get("state") == "ready"


def cluster_of(pod: Json) -> str:
    return pod["metadata"]["labels"]["ray.io/cluster"]


def create_all(kube: Kube, things: Iterable[Json], in_flight: int = CONNECTIONS) -> None:
    def create(thing: Json) -> None:
        kube.api.send("POST", kube.path(thing["kind"]), thing, METADATA_ONLY)

    with ThreadPoolExecutor(in_flight) as pool:
        list(pool.map(create, things))


class Arrivals:
    """When each object, by name, was first seen to pass a check."""

    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self.times: dict[str, float] = {}

    def nth(self, count: int) -> float:
        """Wait for `count` of them, and return when the last of those arrived."""
        until(self._kube, lambda: len(self.times) >= count, poll_seconds=0.02)
        return sorted(self.times.copy().values())[count - 1]


@contextmanager
def arrivals(kube: Kube, kind: str, check: Callable[[Json], object] = bool) -> Generator[Arrivals]:
    """Of Pods, `check` sees only the metadata."""
    seen = Arrivals(kube)

    def note(thing: Json) -> None:
        if check(thing):
            seen.times.setdefault(name_of(thing), time.monotonic())

    with watching(kube, kind, note, metadata_only=kind == "pods"):
        yield seen


@contextmanager
def pods_become_ready(kube: Kube, first: Callable[[Json], object] = bool) -> Generator[None]:
    """Stand in for kubelets with one write a Pod, made after `first` has seen its metadata."""
    seen: set[str] = set()
    headers = METADATA_ONLY | {"Content-Type": "application/merge-patch+json"}

    def mark(pod: Json) -> None:
        first(pod)
        container = manifests.pod_template(f"ray-{pod['metadata']['labels']['ray.io/node-type']}")
        status = running_status(pod | container)
        kube.api.send("PATCH", kube.path("pod", pod, "status"), {"status": status}, headers)

    def notice(pod: Json) -> None:
        if pod["metadata"]["uid"] not in seen:
            seen.add(pod["metadata"]["uid"])
            pool.submit(mark, pod)

    with (
        ThreadPoolExecutor(_STAND_IN_THREADS) as pool,
        watching(kube, "pods", notice, metadata_only=True),
    ):
        yield
