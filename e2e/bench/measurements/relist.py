"""A cold start, and then a forced relist, on many Pods and under a Lease. Part of `memory`.

The operator goes through a proxy, which ends its watch of Pods and answers the next with a 410.
The proxy also times the writes to the Lease.
"""

import asyncio
import time
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from e2e.bench import usage
from e2e.bench.load import ray_cluster
from e2e.bench.trial import Figure, Trial, Values, until
from e2e.harness.fault_proxy import Exchange, Forward, fault_proxy, refusal
from e2e.harness.kube import Kube
from e2e.harness.operator import Operator

FIGURES = {
    "cold": Figure("Cold start on those Pods, with a Lease: until a new cluster has a Pod", "s"),
    "relist": Figure("A relist of them", "s"),
    "lease_gap": Figure("The longest gap between renewals of the Lease through both", "s"),
    "relist_peak": Figure("Peak resident memory through both", "MiB"),
}


class _Meddler:
    def __init__(self) -> None:
        self.renewals: list[float] = []
        self.pod_watches: list[float] = []
        self._first: asyncio.Task[object] | None = None

    async def __call__(self, exchange: Exchange, forward: Forward) -> web.StreamResponse:
        if "/leases" in exchange.path and exchange.method != "GET":
            self.renewals.append(time.monotonic())
        if not (exchange.watch and exchange.path.endswith("/pods")):
            return await forward()
        self.pod_watches.append(time.monotonic())
        if len(self.pod_watches) == 1:
            self._first = asyncio.current_task()
        return refusal(410) if len(self.pod_watches) == 2 else await forward()

    def end_first_watch(self) -> None:
        assert self._first
        self._first.get_loop().call_soon_threadsafe(self._first.cancel)


def run(trial: Trial, kube: Kube) -> Values:
    directory = Path(trial.cleanup.enter_context(TemporaryDirectory()))
    proxy = trial.cleanup.enter_context(fault_proxy(kube.api, directory))
    proxy.intercept = meddler = _Meddler()
    operator = Operator(proxy.kubeconfig(), kube.namespace, directory / "operator.log")
    trial.cleanup.callback(operator.kill)
    kube.alarms[:] = [operator.raise_if_crashed]

    name, started = f"cold-{trial.number}", time.monotonic()
    kube.create(ray_cluster(name, workers=None))
    operator.start("--enable-leader-election=true", f"--leader-election-namespace={kube.namespace}")
    values = {"cold": until(kube, lambda: kube.pods(f"ray.io/cluster={name}")) - started}
    usage.wait_for_idle(operator)

    meddler.end_first_watch()
    until(kube, lambda: len(meddler.pod_watches) > 2)
    usage.wait_for_idle(operator)
    values["relist"] = meddler.pod_watches[2] - meddler.pod_watches[1]
    values["lease_gap"] = max(later - earlier for earlier, later in pairwise(meddler.renewals))
    values["relist_peak"] = usage.peak_mebibytes(operator)
    operator.stop()
    kube.alarms.clear()
    return values
