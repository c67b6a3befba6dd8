"""Plays the reconcilers on a `Stage` until nothing changes, to see what they would create.

The same manifest and settings give the same objects, but for the token.
"""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec

from raycontroller.api import schedule
from raycontroller.api.cronjob import RayCronJob
from raycontroller.api.kinds import RayObject
from raycontroller.api.settings import Settings
from raycontroller.cli import wiring
from raycontroller.cli.render.stage import Stage
from raycontroller.cluster.observed import Seen
from raycontroller.dashboard.serve import PutApplications
from raycontroller.kube.objects import Json
from raycontroller.runtime.plan import Create, Patch, Plan
from raycontroller.runtime.reconciler import Reconciler

ROUNDS = 60
"""A cron job's tick, its job's name and its cluster take a few each; 1,000 Pods take one."""
START = datetime(2000, 1, 1, tzinfo=UTC)
"""Fixed, so that a cron job's first job has the same name each time."""


class Rehearsal:
    def __init__(self, resource: RayObject, settings: Settings) -> None:
        self.created: list[Json] = []
        self._reconcilers = wiring.reconcilers(settings)
        self._stage = Stage(resource.metadata.namespace or "default", START)
        manifest = resource.dump()
        kept = ("name", "labels", "annotations")
        metadata = {key: value for key, value in manifest["metadata"].items() if key in kept}
        self._stage.create(resource.kind, {"metadata": metadata, "spec": manifest["spec"]})
        if isinstance(resource, RayCronJob):
            spec = resource.spec
            ticks = schedule.parse(spec.schedule, spec.time_zone, settings.time_zone)
            self._stage.now = ticks.next_after(START) or START

    def waits_for(self) -> str | None:
        """Why a cluster got no Pods: it needs something that only a real cluster can give."""
        if self._stage.objects("Pod"):
            return None
        for cluster in self._stage.objects("RayCluster"):
            for condition in cluster.get("status", {}).get("conditions", ()):
                if condition["type"] == "Ready":
                    return str(condition["message"])
        return None

    async def run(self) -> None:
        for _ in range(ROUNDS):
            changed = False
            for reconciler in self._reconcilers:
                for item in self._stage.objects(reconciler.source.resource.kind):
                    changed |= self._apply(await self._plan(reconciler, item), item)
            if not changed:
                return
            self._stage.route()

    async def _plan(self, reconciler: Reconciler[Any, Any], item: Json) -> Plan:
        resource = reconciler.parse(reconciler.source.decode(msgspec.json.encode(item)))
        seen = await reconciler.observe(resource, self._stage)
        if isinstance(seen, Seen):
            seen = replace(seen, entropy=b"")  # It names multi-host replicas.
        return reconciler.plan(resource, seen, self._stage.now)

    def _apply(self, plan: Plan, owner: Json) -> bool:
        changed = False
        for step in (step for stage in plan.stages for step in stage):
            match step:
                case Create(resource, body):
                    typed = {"apiVersion": resource.api_version, "kind": resource.kind}
                    self.created.append(typed | body)
                    self._stage.create(resource.kind, body)
                case Patch(resource, target, patch):
                    self._stage.patch(resource.kind, target.name, patch)
                case PutApplications():
                    self._stage.deploy(step)
                case _:
                    continue
            changed = True
        if plan.status and plan.status.value != owner.get("status", {}):
            owner["status"] = plan.status.value
            changed = True
        return changed
