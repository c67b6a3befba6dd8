"""Joins `observed` and `machine` to the runtime."""

from dataclasses import dataclass
from datetime import datetime

from raycontroller.api import sources
from raycontroller.api.job import RayJob
from raycontroller.api.meta import MANAGED_BY_OPERATOR
from raycontroller.api.settings import Settings
from raycontroller.job import machine, observed
from raycontroller.job.observed import Seen
from raycontroller.kube.objects import Document
from raycontroller.runtime.plan import Plan
from raycontroller.runtime.reconciler import Reader


@dataclass(frozen=True)
class JobReconciler:
    settings: Settings

    name = "rayjob-controller"
    source = sources.RAY_JOBS
    reads = (sources.RAY_CLUSTERS, sources.PODS, sources.JOBS, sources.HEAD_SERVICES)

    def parse(self, document: Document, /) -> RayJob:
        return sources.parse(RayJob, document)

    async def observe(self, job: RayJob, read: Reader, /) -> Seen:
        return await observed.observe(job, read) if _ours(job) else Seen()

    def plan(self, job: RayJob, seen: Seen, now: datetime, /) -> Plan:
        return machine.plan(job, seen, now, self.settings) if _ours(job) else Plan()


def _ours(job: RayJob) -> bool:
    return job.spec.managed_by in (None, MANAGED_BY_OPERATOR)
