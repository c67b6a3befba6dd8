"""Joins the RayService's observing and planning to the runtime."""

from dataclasses import dataclass
from datetime import datetime

from raycontroller.api.service import RayService
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_SERVICES, parse
from raycontroller.kube.objects import Document
from raycontroller.runtime.plan import Plan
from raycontroller.runtime.reconciler import Reader
from raycontroller.service.observed import SOURCES, Seen, observe
from raycontroller.service.plan import plan


@dataclass(frozen=True)
class ServiceReconciler:
    settings: Settings

    name = "rayservice-controller"
    source = RAY_SERVICES
    reads = SOURCES

    def parse(self, document: Document) -> RayService:
        return parse(RayService, document)

    async def observe(self, service: RayService, read: Reader) -> Seen:
        return await observe(service, read)

    def plan(self, service: RayService, seen: Seen, now: datetime) -> Plan:
        return plan(service, seen, self.settings, now)
