"""Joins `plan` to the runtime. Of its jobs it decodes only the state: there may be thousands."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from raycontroller.api import sources
from raycontroller.api.cronjob import RayCronJob
from raycontroller.api.settings import Settings
from raycontroller.cronjob.plan import Run, Seen, plan
from raycontroller.kube.objects import Document, View
from raycontroller.runtime.plan import Plan
from raycontroller.runtime.reconciler import Reader


class _JobState(View, frozen=True):
    job_deployment_status: str | None = None


_decode_state = msgspec.json.Decoder(_JobState).decode


@dataclass(frozen=True)
class CronJobReconciler:
    settings: Settings

    name = "raycronjob-controller"
    source = sources.RAY_CRON_JOBS
    reads = (sources.RAY_JOBS,)

    def parse(self, document: Document, /) -> RayCronJob:
        return sources.parse(RayCronJob, document)

    async def observe(self, cron: RayCronJob, read: Reader, /) -> Seen:
        runs = [
            Run(job.metadata, _decode_state(job.parts.get("status", b"{}")).job_deployment_status)
            for job in read.owned(sources.RAY_JOBS, cron.metadata.uid)
        ]
        return Seen(runs=tuple(sorted(runs, key=lambda run: run.metadata.name)))

    def plan(self, cron: RayCronJob, seen: Seen, now: datetime, /) -> Plan:
        return plan(cron, seen, now, self.settings)
