"""The runtime's series, under controller-runtime's and client-go's names where those have one.

Counters cost the hot path a lookup and an addition. Whatever can be read off a queue or a cache is
read only when scraped. No label takes a value that grows with the number of objects.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Mapping, Sized

from prometheus_client import Counter, Histogram, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from raycontroller.kube.errors import Unreachable
from raycontroller.kube.transport import Pool, Request, Response, Transport
from raycontroller.runtime.caches import Caches

_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
"""Seconds, from a pass that writes nothing to a request that runs into its deadline."""

_PASSES = Counter(
    "controller_runtime_reconcile_total", "Passes, by how they ended.", ["controller", "result"]
)
_ERRORS = Counter("controller_runtime_reconcile_errors_total", "Failed passes.", ["controller"])
_PASS_SECONDS = Histogram(
    "controller_runtime_reconcile_time_seconds",
    "How long passes took.",
    ["controller"],
    buckets=_BUCKETS,
)
_REQUESTS = Counter(
    "rest_client_requests_total", "Requests to the API server.", ["code", "method", "host"]
)
_REQUEST_SECONDS = Histogram(
    "rest_client_request_duration_seconds",
    "How long the API server took to answer.",
    ["verb", "host"],
    buckets=_BUCKETS,
)


class PassMeter:
    """Its series exist from the start, so that a rate over the first failure is not lost."""

    def __init__(self, controller: str, results: list[str]) -> None:
        self._passes = {result: _PASSES.labels(controller, result) for result in results}
        self._errors = _ERRORS.labels(controller)
        self._seconds = _PASS_SECONDS.labels(controller)

    def record(self, result: str, seconds: float, *, failed: bool) -> None:
        self._passes[result].inc()
        self._seconds.observe(seconds)
        if failed:
            self._errors.inc()


class MeteredTransport:
    """A `Transport`. What it only relays to Ray says nothing of the API server, and is left out."""

    def __init__(self, transport: Transport, host: str) -> None:
        self._transport = transport
        self._host = host

    async def send(self, request: Request) -> Response:
        if request.pool is Pool.PROXY:
            return await self._transport.send(request)
        now = asyncio.get_running_loop().time
        began = now()
        try:
            reply = await self._transport.send(request)
        except Unreachable:
            _REQUESTS.labels("<error>", request.method, self._host).inc()
            raise
        _REQUESTS.labels(reply.status, request.method, self._host).inc()
        _REQUEST_SECONDS.labels(request.method, self._host).observe(now() - began)
        return reply

    def stream(self, request: Request) -> AsyncGenerator[bytes]:
        return self._transport.stream(request)


def leadership(name: str, leading: bool) -> Metric:
    family = GaugeMetricFamily(
        "leader_election_master_status", "1 in the process that acts.", labels=["name"]
    )
    family.add_metric([name], leading)
    return family


def queues(by_controller: Mapping[str, Sized]) -> Metric:
    family = GaugeMetricFamily(
        "workqueue_depth", "Objects waiting for a pass.", labels=["name", "controller"]
    )
    for name, queue in by_controller.items():
        family.add_metric([name, name], len(queue))
    return family


def tasks() -> Metric:
    return GaugeMetricFamily("raycontroller_tasks", "Live asyncio tasks.", len(asyncio.all_tasks()))


def caches(informers: Caches) -> Iterator[Metric]:
    labels = ["resource", "selector", "watched_namespace"]
    objects = GaugeMetricFamily("raycontroller_cache_objects", "Objects held.", labels=labels)
    lists = CounterMetricFamily("raycontroller_cache_lists", "Full lists begun.", labels=labels)
    silence = GaugeMetricFamily(
        "raycontroller_cache_silence_seconds",
        "Time since the API server last showed the cache to be current.",
        labels=labels,
    )
    now = asyncio.get_running_loop().time()
    for informer in informers:
        if informer.synced:
            source = informer.source
            values = [str(source.resource), str(source.selector or ""), informer.namespace]
            objects.add_metric(values, len(informer.store))
            lists.add_metric(values, informer.lists_begun)
            silence.add_metric(values, now - informer.heard_at)
    yield from (objects, lists, silence)
