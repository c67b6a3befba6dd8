"""Walks: random edits, Pod failures and restarts, none of which waits for the one before.

Each ends by mending the spec, and requires what that spec asks for, however it got there.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from random import Random

from e2e.harness.manifests import ray_cluster, ray_job, worker_group
from raycontroller.api.annotations import RESTORE_LAST_GOOD_CONFIG
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import JOB, POD, SERVICE, Resource
from unit.sim.invariants.jobs import FINISHED, state_of
from unit.sim.lifecycles import jobs, services
from unit.sim.lifecycles.script import (
    HEAD_IMAGE,
    HEADS,
    REDIS,
    WORKER_IMAGE,
    WORKERS,
    image,
    incremental,
    ray_service,
    ready,
)
from unit.sim.standin import name_of
from unit.sim.world import Handle, World

PAUSE_SECONDS = (0.0, 0.005, 0.02, 0.3, 1.5, 4.0, 12.0)
"""From within one pass to past a whole start-up."""
MOST_MOVES = 10

type Move = Callable[[], object]


class Walk:
    """One user's object, and the moves that fit any kind."""

    def __init__(self, world: World, chance: Random, manifest: Json) -> None:
        self.world = world
        self.chance = chance
        self.manifest = manifest
        self.subject: Handle = world.apply(manifest)
        self.harmed = False
        """Whether a head or a cluster was destroyed."""

    async def wander(self, moves: Sequence[Move]) -> None:
        moves = [self.restart, self.harm_worker, self.harm_head, self.replace, *moves, *moves]
        for _ in range(self.chance.randint(1, MOST_MOVES)):
            await asyncio.sleep(self.chance.choice(PAUSE_SECONDS))
            if asyncio.iscoroutine(rest := self.chance.choice(moves)()):
                await rest

    def restart(self) -> None:
        self.world.crash(self.chance.choice((0.1, 5.0, 70.0)))

    def harm(self, selector: str) -> None:
        if pods := self.world.pods(selector):
            pod, kubelet, server = self.chance.choice(pods), self.world.kubelet, self.world.server
            how, act = self.chance.choice(
                [
                    ("kills", lambda: kubelet.kill(pod)),
                    ("evicts", lambda: kubelet.evict(pod)),
                    ("deletes", lambda: server.delete(POD, name_of(pod))),
                    ("loses", lambda: server.delete(POD, name_of(pod), now=True)),
                ]
            )
            self.world.trace.note(f"the test {how} {name_of(pod)}")
            act()

    def harm_worker(self) -> None:
        self.harm(WORKERS)

    def harm_head(self) -> None:
        self.harmed = True
        self.harm(HEADS)

    def remove(self, resource: Resource) -> None:
        if items := self.world.server.list(resource):
            self.harmed |= resource == RAY_CLUSTER
            self.world.server.delete(resource, name_of(self.chance.choice(items)))

    async def replace(self) -> None:
        self.subject.delete(foreground=self.chance.random() < 0.3)
        await self.subject.gone()
        self.world.apply(self.manifest)

    def sets(self, path: str, *values: object) -> Move:
        return lambda: self.subject.set(path, self.chance.choice(values))


async def cluster(world: World, chance: Random) -> None:
    flavours = [{}, {"upgradeStrategy": {"type": "Recreate"}}, {"gcsFaultToleranceOptions": REDIS}]
    hosts = chance.choice((1, 1, 2))
    groups = [worker_group(replicas=2, numOfHosts=hosts)]
    walk = Walk(world, chance, ray_cluster(workerGroupSpecs=groups, **chance.choice(flavours)))

    def retire_a_worker() -> None:
        names = [name_of(pod) for pod in world.pods(WORKERS)] or ["gone"]
        walk.subject.set(
            "workerGroupSpecs.0.scaleStrategy", {"workersToDelete": [chance.choice(names)]}
        )

    await walk.wander(
        [
            walk.sets("workerGroupSpecs.0.replicas", 0, 1, 2, 3),
            walk.sets("workerGroupSpecs.0.minReplicas", 0, 0, 11),  # Above the maximum: invalid.
            walk.sets("workerGroupSpecs.0.suspend", False, True),
            walk.sets("workerGroupSpecs", groups, [*groups, worker_group("more")]),
            walk.sets("suspend", False, True),
            walk.sets(chance.choice((HEAD_IMAGE, WORKER_IMAGE)), image(1), image(2)),
            lambda: walk.remove(SERVICE),
            retire_a_worker,
        ]
    )
    replicas = chance.randint(0, 3)
    final = [worker_group(replicas=replicas, numOfHosts=hosts)]
    walk.subject.edit(suspend=None, workerGroupSpecs=final)
    await world.settle()
    await ready(world, walk.subject, replicas * hosts)


async def job(world: World, chance: Random) -> None:
    code = chance.choice((0, 0, 1))
    manifest = ray_job(
        entrypoint=f"sleep {chance.choice((1, 8, 30))}; exit {code}",
        submissionMode=chance.choice(("K8sJobMode", "HTTPMode", "SidecarMode")),
        backoffLimit=chance.randint(0, 2),
        shutdownAfterJobFinishes=True,
    )
    walk = Walk(world, chance, manifest)
    await walk.wander(
        [
            walk.sets("suspend", False, True),
            walk.sets("ttlSecondsAfterFinished", 0, 3, -1),  # Below zero: invalid.
            lambda: walk.harm("job-name"),
            lambda: walk.remove(chance.choice((JOB, JOB, SERVICE, RAY_CLUSTER))),
            lambda: [world.ray.stop(run) for run in world.ray.runs if chance.random() < 0.3],
        ]
    )
    walk.subject.edit(suspend=False, ttlSecondsAfterFinished=0)
    await jobs.reaches(world, walk.subject, *FINISHED)
    await world.until(lambda: not world.pods(), "the Pods of a finished job to go")
    status = walk.subject.status
    if state_of(walk.subject.get()) == "Failed" and not (code or walk.harmed):
        assert status["reason"] == "SubmissionFailed", f"failed without cause: {status['message']}"
        assert all(run.id != status["jobId"] for run in world.ray.runs), "it was submitted"


async def cron_job(world: World, chance: Random) -> None:
    policies = ("Allow", "Forbid", "Replace")
    entrypoint = f"sleep {chance.choice((1, 70))}"
    manifest = jobs.ray_cron_job(entrypoint, concurrencyPolicy=chance.choice(policies))
    walk = Walk(world, chance, manifest)
    await asyncio.sleep(55)  # To just before the first tick.
    await walk.wander(
        [
            walk.sets("suspend", False, True),
            walk.sets("concurrencyPolicy", *policies),
            walk.sets("successfulJobsHistoryLimit", 0, 1),
            lambda: asyncio.sleep(50),
        ]
    )
    walk.subject.edit(suspend=False)
    runs = len(world.ray.runs)
    await world.until(lambda: len(world.ray.runs) > runs, "the next run")
    walk.subject.edit(suspend=True)
    await world.until(lambda: all(state_of(j) in FINISHED for j in world.server.list(RAY_JOB)))
    # A young job is spared for longer than the quiet that passes for rest.
    limit = walk.subject.get()["spec"].get("successfulJobsHistoryLimit")
    await world.until(
        lambda: (
            limit is None or [*map(state_of, world.server.list(RAY_JOB))].count("Complete") <= limit
        ),
        "the history to be trimmed",
    )


async def service(world: World, chance: Random) -> None:
    manifest = ray_service(**chance.choice(({}, incremental())))
    if chance.random() < 0.3:
        manifest["metadata"]["annotations"] = {RESTORE_LAST_GOOD_CONFIG.key: "true"}
    strategy = manifest["spec"].get("upgradeStrategy")
    walk = Walk(world, chance, manifest)
    if chance.random() < 0.7:
        await services.serves(world, walk.subject, "first:app")
    images = ("rayproject/ray:2.61.0", image(2), image(3))
    applications = ("first:app", "second:app")
    unusable = ("broken:app", "")  # Serve fails to deploy the one, and refuses the other.
    await walk.wander(
        [
            walk.sets(services.IMAGE, *images, "rayproject/ray:missing"),
            walk.sets(services.IMAGE, *images),
            walk.sets("rayClusterConfig.workerGroupSpecs.0.maxReplicas", 5, 10, -1),
            walk.sets("suspend", False, False, True),
            lambda: services.configure(walk.subject, chance.choice((*applications, *unusable))),
            walk.sets("serveConfigV2", "no: applications", manifest["spec"]["serveConfigV2"]),
            walk.sets("upgradeStrategy", strategy, {"type": "NewCluster"}, {"type": "None"}),
            lambda: walk.remove(chance.choice((SERVICE, RAY_CLUSTER))),
        ]
    )
    walk.subject.edit(suspend=False)
    walk.subject.set("upgradeStrategy", strategy)
    walk.subject.set("rayClusterConfig.workerGroupSpecs.0.maxReplicas", 10)
    walk.subject.set(services.IMAGE, chance.choice(images))
    services.configure(walk.subject, application := chance.choice(applications))
    await world.settle()
    await services.serves(world, walk.subject, application)
    await services.judged(world, walk.subject, "UpToDate")


WALKS: dict[str, Callable[[World, Random], Awaitable[None]]] = {
    walk.__name__: walk for walk in (cluster, job, cron_job, service)
}
