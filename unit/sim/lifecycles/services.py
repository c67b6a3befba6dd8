"""Life cycles of a RayService."""

from collections.abc import Generator
from contextlib import contextmanager

import yaml

from e2e.harness.manifests import cluster_spec, worker_group
from e2e.local.images import OLD_RAY_VERSION
from raycontroller.api import labels
from raycontroller.api.annotations import RESTORE_LAST_GOOD_CONFIG, STOP_OLD_CLUSTER_AFTER
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD, Resource
from unit.sim.apiserver import Change
from unit.sim.documents import ApiError, dig
from unit.sim.invariants.services import answers, destinations
from unit.sim.lifecycles.script import (
    HEAD_IMAGE,
    HEADS,
    image,
    incremental,
    life_cycle,
    ray_service,
    serve_config,
)
from unit.sim.standin import condition_of, is_true, name_of, owner_of, uid_of
from unit.sim.world import Handle, World

IMAGE = f"rayClusterConfig.{HEAD_IMAGE}"


def configure(service: Handle, import_path: str) -> None:
    service.edit(serveConfigV2=yaml.safe_dump(serve_config(import_path)))


async def serves(world: World, service: Handle, import_path: str) -> None:
    """Until one cluster is left, of the image now specified, and answers with that application."""

    def is_serving() -> bool:
        clusters = world.server.list(RAY_CLUSTER)
        if len(clusters) != 1 or not is_true(service.get(), "Ready"):
            return False
        (cluster,), wanted = clusters, dig(service.get()["spec"], IMAGE)
        head = world.ray.heads.get(uid_of(cluster))
        running = [each.running for each in head.state.serve.applications.values()] if head else []
        return (
            running == [import_path]
            and dig(cluster["spec"], HEAD_IMAGE) == wanted
            and destinations(world, service.name) == [name_of(cluster)]
            and answers(world, name_of(cluster))
        )

    await world.until(is_serving, f"{service.name} to serve {import_path}")


@contextmanager
def no_request_fails(world: World, service: Handle) -> Generator[None]:
    def send_a_request(change: Change) -> None:
        clusters = destinations(world, service.name)
        if not clusters or not all(answers(world, name) for name in clusters):
            world.trace.note("VIOLATION a request failed")
            world.violations.append("a request failed")

    world.server.listeners.append(send_a_request)
    yield
    world.server.listeners.remove(send_a_request)


async def judged(world: World, service: Handle, reason: str) -> None:
    await world.until(
        lambda: condition_of(service.get(), "UpToDate").get("reason") == reason, reason
    )


async def pending(world: World) -> None:
    await world.until(lambda: len(world.pods(HEADS)) == 2, "a second head")


@life_cycle
async def service_is_reconfigured_in_place(world: World) -> None:
    service = world.apply(ray_service(cluster=cluster_spec(version=OLD_RAY_VERSION)))
    await serves(world, service, "first:app")
    await world.settle()  # This Ray gives no config ID, so a late config passes for a user's edit.
    with no_request_fails(world, service):
        configure(service, "second:app")
        await serves(world, service, "second:app")
    world.kubelet.kill(world.pods(HEADS)[0])
    await world.until(lambda: not world.ray.heads)
    await serves(world, service, "second:app")


@life_cycle
async def service_has_its_first_config_refused(world: World) -> None:
    await judged(world, world.apply(ray_service(import_path="")), "ServeConfigRefused")


@life_cycle
async def service_upgrades(world: World) -> None:
    service = world.apply(ray_service())
    await serves(world, service, "first:app")
    with no_request_fails(world, service):
        service.set(IMAGE, image(2))
        configure(service, "second:app")
        await serves(world, service, "second:app")


@life_cycle
async def service_reverts_a_broken_upgrade(world: World) -> None:
    service = world.apply(ray_service())
    await serves(world, service, "first:app")
    original = service.get()["spec"]
    with no_request_fails(world, service):
        service.set(IMAGE, image(2))
        configure(service, "broken:app")
        await pending(world)
        await world.until(lambda: "DEPLOY_FAILED" in str(service.status))
        service.edit(**original)
        await serves(world, service, "first:app")
    assert len({uid_of(change.item) for change in world.server.history[RAY_CLUSTER]}) == 2


@life_cycle
async def service_restores_its_last_good_config(world: World) -> None:
    manifest = ray_service()
    manifest["metadata"]["annotations"] = {RESTORE_LAST_GOOD_CONFIG.key: "true"}
    service = world.apply(manifest)
    await serves(world, service, "first:app")
    await judged(world, service, "UpToDate")
    with no_request_fails(world, service):
        configure(service, "broken:app")
        await judged(world, service, "LastGoodConfigRestored")
        await world.until(lambda: all(h.state.serve.ready for h in world.ray.heads.values()))


@life_cycle
async def service_is_edited_with_upgrades_disabled(world: World) -> None:
    service = world.apply(ray_service(upgradeStrategy={"type": "None"}))
    await serves(world, service, "first:app")
    with no_request_fails(world, service):
        service.set("rayClusterConfig.workerGroupSpecs.1", worker_group("more"))
        await world.until(lambda: world.pods(f"{labels.GROUP}=more"))
        service.set(IMAGE, image(2))
        await judged(world, service, "UpgradeDisabled")
    assert len({uid_of(change.item) for change in world.server.history[RAY_CLUSTER]}) == 1


@life_cycle
async def service_stops_its_old_cluster_to_make_room(world: World) -> None:
    def quota(resource: Resource, old: Json | None, new: Json) -> None:
        if resource == POD and not old and any(owner_of(p) != owner_of(new) for p in world.pods()):
            raise ApiError(403, "Forbidden", "exceeded quota")

    world.server.webhooks.append(quota)
    manifest = ray_service()
    manifest["metadata"]["annotations"] = {STOP_OLD_CLUSTER_AFTER.key: "3s"}
    service = world.apply(manifest)
    await serves(world, service, "first:app")
    service.set(IMAGE, image(2))
    await serves(world, service, "first:app")


@life_cycle
async def service_loses_its_head_in_an_upgrade(world: World) -> None:
    service = world.apply(ray_service())
    await serves(world, service, "first:app")
    (old,) = world.ray.heads
    service.set(IMAGE, "rayproject/ray:missing")
    configure(service, "second:app")
    await pending(world)
    world.kubelet.kill(world.ray.heads[old].pod)
    await world.until(lambda: not world.ray.heads)
    await world.until(lambda: world.ray.answers(old))
    assert world.ray.heads[old].state.serve.applications["app"].running == "first:app"
    service.set(IMAGE, image(3))
    await serves(world, service, "second:app")


@life_cycle
async def service_upgrades_incrementally(world: World) -> None:
    service = world.apply(ray_service(**incremental()))
    await serves(world, service, "first:app")
    with no_request_fails(world, service):
        service.set(IMAGE, image(2))
        await serves(world, service, "first:app")


@life_cycle
async def service_rolls_back_incrementally(world: World) -> None:
    service = world.apply(ray_service(**incremental(step=25)))
    await serves(world, service, "first:app")
    original = service.get()["spec"]
    with no_request_fails(world, service):
        service.set(IMAGE, image(2))
        await world.until(lambda: len(destinations(world, service.name)) == 2)
        service.edit(**original)
        await serves(world, service, "first:app")


@life_cycle
async def service_suspends_and_is_replaced_by_a_namesake(world: World) -> None:
    service = world.apply(ray_service())
    await serves(world, service, "first:app")
    service.edit(suspend=True)
    await world.until(lambda: is_true(service.get(), "Suspended"))
    service.edit(suspend=False)
    await serves(world, service, "first:app")
    service.delete()
    await service.gone()
    await serves(world, world.apply(ray_service("second:app")), "second:app")
