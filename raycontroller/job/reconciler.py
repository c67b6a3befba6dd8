"""Joins `observed` and `machine` to the runtime."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from raycontroller import scheduling
from raycontroller.api import sources
from raycontroller.api.job import RayJob
from raycontroller.api.meta import MANAGED_BY_OPERATOR
from raycontroller.api.settings import Settings
from raycontroller.job import gang, machine, observed, recovery
from raycontroller.job.observed import Seen
from raycontroller.kube.objects import Document
from raycontroller.runtime.plan import Plan
from raycontroller.runtime.reconciler import Reader
from raycontroller.runtime.source import Source


@dataclass(frozen=True)
class JobReconciler:
    settings: Settings

    name = "rayjob-controller"
    source = sources.RAY_JOBS

    @property
    def reads(self) -> tuple[Source[Any], ...]:
        always = (sources.RAY_CLUSTERS, sources.PODS, sources.JOBS, sources.HEAD_SERVICES)
        return (*always, *scheduling.chosen(self.settings).sources)

    def parse(self, document: Document, /) -> RayJob:
        return sources.parse(RayJob, document)

    async def observe(self, job: RayJob, read: Reader, /) -> Seen:
        if not _ours(job):
            return Seen()
        if erased := await recovery.erased_names(job, read):
            return Seen(erased=erased)
        return await gang.observe(job, await observed.observe(job, read), self.settings, read)

    def plan(self, job: RayJob, seen: Seen, now: datetime, /) -> Plan:
        return machine.plan(job, seen, now, self.settings) if _ours(job) else Plan()


def _ours(job: RayJob) -> bool:
    return job.spec.managed_by in (None, MANAGED_BY_OPERATOR)
