"""An attempt runs at most once, a verdict is Ray's and never changes, and a tick makes one job."""

from itertools import pairwise

from raycontroller.api import labels
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD
from unit.sim.apiserver import Change
from unit.sim.documents import dig
from unit.sim.invariants.base import Invariants, deletes
from unit.sim.ray import TERMINAL, Run
from unit.sim.standin import ended, label_of, name_of, owner_of, terminating, uid_of
from unit.sim.world import OPERATOR, World

FINISHED = ("Complete", "Failed")
_COMPLETING = ("SUCCEEDED", "STOPPED")
_VERDICT = ("jobDeploymentStatus", "reason", "succeeded", "failed", "endTime")


def state_of(job: Json | None) -> str:
    return dig(job, "status.jobDeploymentStatus", "")


class JobInvariants(Invariants):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._ticks: set[tuple[str, str]] = set()
        self._clusters: dict[str, Json] = {}
        world.ray.on_run.append(self._ran)

    def check(self, change: Change) -> None:
        if change.resource == RAY_CLUSTER:
            self._clusters[uid_of(change.item)] = change.item
            if change.actor == OPERATOR and deletes(change):
                self._cluster_deleted(change.old)
        elif change.resource == RAY_JOB and change.new:
            if change.old:
                self._moved(change.old, change.new)
            elif cron := owner_of(change.new):
                self._scheduled(change.new, cron)

    def _attempt(self, run: Run) -> tuple[str | None, str, str]:
        cluster = self._clusters[run.cluster_uid]
        return owner_of(cluster), name_of(cluster), run.id

    def _ran(self, run: Run) -> None:
        same = [each for each in self.world.ray.runs if self._attempt(each) == self._attempt(run)]
        self.require(len(same) == 1, f"attempt {run.id} was submitted twice")
        if job := self._attempt(run)[0]:
            mine = [each for each in self.world.ray.runs if self._attempt(each)[0] == job]
            active = sum(each.active for each in mine)
            self.require(active == 1, f"attempt {run.id} runs beside an earlier one")
            states = self.versions(job)
            resumed = sum(state_of(a) == "Suspended" != state_of(b) for a, b in pairwise(states))
            attempts = 1 + resumed + max(dig(state, "status.failed", 0) for state in states)
            self.require(len(mine) <= attempts, f"run {run.id} is one more than its job's attempts")

    def _moved(self, old: Json, new: Json) -> None:
        before, after, name = old.get("status", {}), new.get("status", {}), name_of(new)
        if state_of(old) in FINISHED:
            settled = _VERDICT + (("jobStatus",) if before.get("jobStatus") in TERMINAL else ())
            changed = [field for field in settled if before.get(field) != after.get(field)]
            self.require(not changed, f"the verdict of {name} changed: {changed}")
            return
        limit = max(v["spec"].get("backoffLimit", 0) for v in self.versions(uid_of(new)))
        self.require(after.get("failed", 0) <= limit + 1, f"{name} was retried too often")
        truths = [run.status for run in self.world.ray.runs if run.id == after.get("jobId")]
        if after.get("jobStatus") in _COMPLETING or state_of(new) == "Complete":
            true = after.get("jobStatus") in _COMPLETING and after["jobStatus"] in truths
            self.require(true, f"{name} is said to have ended; Ray has {truths}")
        if state_of(new) == "Suspended" != state_of(old):
            left = [
                name_of(pod)
                for pod in self.server.list(POD, labels.CLUSTER)
                if owner_of(self._clusters.get(owner_of(pod), pod)) == uid_of(new)
                and label_of(pod, labels.NODE_TYPE) != labels.REDIS_CLEANUP
                and "nodeName" in pod["spec"]
                and not ended(pod)
            ]
            self.require(not left, f"{name} is Suspended with Pods left: {left}")

    def _cluster_deleted(self, cluster: Json) -> None:
        job = self.server.by_uid(owner_of(cluster))
        if job and job["kind"] == "RayJob" and not terminating(job):
            current = dig(job, "status.rayClusterName") == name_of(cluster)
            suspended = any(state["spec"].get("suspend") for state in self.in_view(uid_of(job)))
            self.require(
                not current or suspended or state_of(job) not in ("Running", "Waiting"),
                f"the cluster of running job {name_of(job)} was deleted",
            )

    def _scheduled(self, job: Json, cron: str) -> None:
        tick = (cron, name_of(job))
        self.require(tick not in self._ticks, f"the tick of {name_of(job)} made two jobs")
        self._ticks.add(tick)
        if all(dig(state, "spec.concurrencyPolicy") == "Forbid" for state in self.in_view(cron)):
            jobs = [item for _, item in self.server.dependents(cron) if not terminating(item)]
            active = [name_of(each) for each in jobs if state_of(each) not in FINISHED]
            self.require(len(active) <= 1, f"jobs overlap under Forbid: {active}")
