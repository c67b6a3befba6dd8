"""An odd object, created so or made so in mid-life, must be explained and harm no other."""

import asyncio
from random import Random

from e2e.harness.manifests import ray_cluster
from raycontroller.api import labels
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD, Resource
from unit.sim import endings, oddities
from unit.sim.documents import ApiError
from unit.sim.standin import is_true, label_of, terminating
from unit.sim.world import Handle, World

QUOTA_PODS = 8
NEIGHBOUR = "neighbour"
"""A sound cluster that starts beside the odd object, outside its quota."""
LOOK_SECONDS = 70.0
"""Past a cron job's first tick."""
MOST_WRITES = 150
"""In that time: many times a start-up and its retries, and a sliver of what a loop would make."""


async def try_an_odd_object(world: World, chance: Random) -> None:
    def quota(resource: Resource, old: Json | None, new: Json) -> None:
        if resource != POD or old or _is_neighbours(new):
            return
        if sum(not _is_neighbours(pod) for pod in world.pods(labels.CLUSTER)) >= QUOTA_PODS:
            raise ApiError(403, "Forbidden", "exceeded quota")

    world.server.webhooks.append(quota)
    sound = chance.choice(oddities.SOUND)()
    part = chance.choice(("spec", "spec", "spec", "spec", "status", "metadata"))
    if part != "status" and chance.random() < 0.6:
        world.trace.note(f"applying {(manifest := oddities.odd(chance, sound, part))}")
        subject = world.apply(manifest)
    else:
        subject = world.apply(sound)
        await asyncio.sleep(chance.choice((1, 6, 15)))
        edited = oddities.odd(chance, subject.get(), part)
        world.server.replace(subject.resource, edited, status=part == "status")
    before = world.injector.writes
    neighbour = world.apply(ray_cluster(NEIGHBOUR))
    await asyncio.sleep(LOOK_SECONDS)
    assert is_true(neighbour.get(), "Ready"), f"it holds up its neighbour: {neighbour.status}"
    lost = [c for c in world.server.history[POD] if _is_neighbours(c.item) and terminating(c.item)]
    assert not lost, "it cost its neighbour a Pod"
    assert world.injector.writes - before <= MOST_WRITES, "it causes a flood of writes"
    assert part == "status" or _is_accounted_for(subject), f"it is unexplained: {subject.status}"
    await endings.tear_down(world)


def _is_neighbours(pod: Json) -> bool:
    return label_of(pod, labels.CLUSTER) == NEIGHBOUR


def _is_accounted_for(subject: Handle) -> bool:
    """It works or has ended; or its status says in words what is wrong."""
    item, status = subject.get(), subject.status
    if not item or is_true(item, "Ready"):
        return True
    if (
        status.get("jobDeploymentStatus") in ("Waiting", "Suspended")
        or "lastScheduleTime" in status
    ):
        return True
    told = [status, *(c for c in status.get("conditions", ()) if c["status"] == "False")]
    return any(each.get("message") for each in told)
