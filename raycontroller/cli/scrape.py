"""Answers a scrape without holding up the event loop.

The loop only takes a snapshot: lists of the caches' objects, which are immutable. Decoding and
formatting them, which grows with their number, is left to a thread, one scrape at a time.
"""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from prometheus_client import REGISTRY, Metric, disable_created_metrics, generate_latest
from prometheus_client.core import InfoMetricFamily

from raycontroller import __version__
from raycontroller.api import sources
from raycontroller.cli import series
from raycontroller.cli.config import Options
from raycontroller.kube.objects import Object
from raycontroller.runtime import metrics
from raycontroller.runtime.manager import Manager
from raycontroller.runtime.source import Source

disable_created_metrics()  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class _Families:
    families: list[Metric]

    def collect(self) -> Iterable[Metric]:
        return self.families


class Scraper:
    def __init__(self, manager: Manager, options: Options) -> None:
        self._manager = manager
        self._options = options
        self._lock = asyncio.Lock()

    async def scrape(self) -> bytes:
        manager = self._manager
        async with self._lock:
            own = [
                InfoMetricFamily("raycontroller_build", "The version.", {"version": __version__}),
                metrics.leadership(self._options.leader_election_id, manager.leading),
                metrics.queues({c.reconciler.name: c.queue for c in manager.controllers}),
                metrics.tasks(),
                *metrics.caches(manager.caches),
            ]
            # A standby's copies would double every sum.
            snapshot = series.Snapshot()
            if manager.leading and self._options.enable_metrics:
                snapshot = series.Snapshot(
                    self._all(sources.RAY_CLUSTERS),
                    self._all(sources.RAY_JOBS),
                    self._all(sources.RAY_SERVICES),
                    self._all(sources.PODS),
                )
            return await asyncio.to_thread(_render, own, snapshot)

    def _all[ObjectT: Object](self, source: Source[ObjectT]) -> list[ObjectT]:
        return [item for informer in self._manager.caches.of(source) for item in informer.store]


def _render(own: list[Metric], snapshot: series.Snapshot) -> bytes:
    return generate_latest(_Families([*REGISTRY.collect(), *own, *series.of(snapshot)]))
