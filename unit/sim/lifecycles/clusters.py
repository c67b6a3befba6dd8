"""Life cycles of a RayCluster."""

import asyncio

from e2e.harness.manifests import ray_cluster, worker_group
from raycontroller.api import labels
from raycontroller.api.meta import MANAGED_BY_MULTIKUEUE
from raycontroller.kube.resources import POD, SECRET, SERVICE
from unit.sim.apiserver import Change
from unit.sim.controllers import owned_by
from unit.sim.documents import dig
from unit.sim.faults import LATE
from unit.sim.lifecycles.script import (
    HEAD_IMAGE,
    HEADS,
    REDIS,
    WORKER_IMAGE,
    WORKERS,
    image,
    life_cycle,
    ready,
    replaced,
)
from unit.sim.standin import condition_of, is_true, name_of
from unit.sim.world import World

IDLE_SECONDS = 30


@life_cycle
async def cluster_scales(world: World) -> None:
    cluster = world.apply(ray_cluster(workers=2))
    await ready(world, cluster, 2)
    cluster.set("workerGroupSpecs.0.replicas", 4)
    await ready(world, cluster, 4)
    cluster.set("workerGroupSpecs.0.replicas", 1)
    await ready(world, cluster, 1)
    cluster.edit(workerGroupSpecs=[worker_group("renamed", 2)])
    await ready(world, cluster, 2)


@life_cycle
async def cluster_obeys_its_autoscaler(world: World) -> None:
    cluster = world.apply(ray_cluster(workers=3, enableInTreeAutoscaling=True))

    def retire_any_surplus() -> None:
        wanted = dig(cluster.get(), "spec.workerGroupSpecs.0.replicas", 0)
        for pod in world.pods(WORKERS)[wanted:]:
            world.server.delete(POD, name_of(pod))

    def notice(change: Change) -> None:
        """Only the autoscaler may remove a surplus worker that has become ready."""
        if change.actor == LATE and change.resource == POD and not change.old:
            asyncio.get_running_loop().call_later(IDLE_SECONDS, retire_any_surplus)

    world.server.listeners.append(notice)
    await ready(world, cluster, 3)
    idle = world.pods(WORKERS)[1]
    strategy = {"workersToDelete": [name_of(idle)]}
    cluster.edit(workerGroupSpecs=[worker_group(replicas=2, scaleStrategy=strategy)])
    await replaced(world, idle)
    cluster.set("workerGroupSpecs.0.replicas", 3)
    await ready(world, cluster, 3)


@life_cycle
async def cluster_heals(world: World) -> None:
    cluster = world.apply(ray_cluster(workers=2))
    await ready(world, cluster, 2)
    for selector in (WORKERS, HEADS):
        world.kubelet.evict(victim := world.pods(selector)[0])
        await replaced(world, victim)
        await ready(world, cluster, 2)
    world.server.delete(POD, name_of(world.pods(HEADS)[0]))
    await ready(world, cluster, 2)


@life_cycle
async def cluster_of_multi_host_replicas(world: World) -> None:
    cluster = world.apply(ray_cluster(workerGroupSpecs=[worker_group(replicas=2, numOfHosts=2)]))
    await ready(world, cluster, 4)
    world.kubelet.evict(victim := world.pods(WORKERS)[0])
    await replaced(world, victim)
    await ready(world, cluster, 4)
    cluster.set("workerGroupSpecs.0.replicas", 1)
    await ready(world, cluster, 2)


@life_cycle
async def cluster_suspends_and_resumes(world: World) -> None:
    cluster = world.apply(ray_cluster(workers=2))
    await ready(world, cluster, 2)
    cluster.edit(suspend=True)
    await world.until(lambda: is_true(cluster.get(), "RayClusterSuspended"))
    cluster.edit(suspend=None)
    await ready(world, cluster, 2)


@life_cycle
async def cluster_is_recreated_on_an_edit(world: World) -> None:
    cluster = world.apply(ray_cluster(upgradeStrategy={"type": "Recreate"}))
    await ready(world, cluster, 1)
    worker = world.pods(WORKERS)[0]
    cluster.set(HEAD_IMAGE, image(2))
    await replaced(world, worker)
    await world.until(lambda: dig(world.pods(HEADS), "0.spec.containers.0.image") == image(2))
    await ready(world, cluster, 1)


@life_cycle
async def cluster_rolls_its_workers(world: World) -> None:
    manifest = ray_cluster(workers=2)
    manifest["metadata"]["annotations"] = {"raycontroller/rolling-update": "1"}
    cluster = world.apply(manifest)
    await ready(world, cluster, 2)
    old = world.pods(WORKERS)
    cluster.set(WORKER_IMAGE, image(2))
    for pod in old:
        await replaced(world, pod)
    await ready(world, cluster, 2)


@life_cycle
async def cluster_cleans_redis(world: World) -> None:
    cluster = world.apply(ray_cluster(gcsFaultToleranceOptions=REDIS))
    await ready(world, cluster, 1)
    cluster.delete()
    await cluster.gone()


@life_cycle
async def cluster_is_replaced_by_a_namesake(world: World) -> None:
    cluster = world.apply(ray_cluster(workers=2))
    await ready(world, cluster, 2)
    cluster.edit(suspend=True)
    await world.until(lambda: is_true(cluster.get(), "RayClusterSuspending") or not world.pods())
    cluster.delete()
    await ready(world, world.apply(ray_cluster(workers=3)), 3)


@life_cycle
async def cluster_among_strangers(world: World) -> None:
    """Another controller's Pod has its labels, and another cluster is not for this operator."""
    mark = {"bystander": "yes"}
    owner = world.server.create(SECRET, {"metadata": {"name": "other", "labels": mark}})
    worn = {labels.CLUSTER: "small", labels.NODE_TYPE: labels.WORKER, labels.GROUP: "workers"}
    meta = {"name": "stranger", "labels": mark | worn} | owned_by(SECRET, owner)
    world.server.create(POD, {"metadata": meta, "spec": {"containers": [{"name": "main"}]}})
    world.apply(ray_cluster("remote", managedBy=MANAGED_BY_MULTIKUEUE))
    cluster = world.apply(ray_cluster())
    await ready(world, cluster, 1)
    cluster.edit(suspend=True)
    await world.until(lambda: is_true(cluster.get(), "RayClusterSuspended"))


@life_cycle
async def cluster_waits_for_a_name_that_a_stranger_holds(world: World) -> None:
    owner = world.server.create(SECRET, {"metadata": {"name": "other"}})
    meta = {"labels": {labels.CLUSTER: "small"}} | owned_by(SECRET, owner)
    spec = {"ports": [{"name": "other", "port": 1}]}
    world.server.create(SERVICE, {"metadata": meta | {"name": "small-head-svc"}, "spec": spec})
    cluster = world.apply(ray_cluster())
    await world.until(
        lambda: "small-head-svc" in condition_of(cluster.get(), "Ready").get("message", "")
    )
    world.server.delete(SECRET, "other")
    await ready(world, cluster, 1)
