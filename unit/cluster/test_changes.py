"""What an edited template does to running Pods, ours or KubeRay's."""

import asyncio

import pytest

from e2e.harness.kube import name_of
from e2e.harness.manifests import worker_group
from raycontroller.kube.resources import POD, SECRET

pytestmark = pytest.mark.virtual_time

GROUP = "workerGroupSpecs.0"
IMAGE = f"{GROUP}.template.spec.containers.0.image"
RECREATE = {"type": "Recreate"}
ROLLING = {"raycontroller/rolling-update": "1"}


def has_token(pod):
    return any(e["name"] == "RAY_AUTH_TOKEN" for e in pod["spec"]["containers"][0]["env"])


def hold_drains(site):
    """Ray's drain jobs then stay as they are until the test sets their status."""
    site.world.ray.on_run.append(lambda run: setattr(run, "lost", True))


async def test_an_edit_is_counted_and_restarts_nothing(site):
    cluster = await site.start(workers=2)
    before = site.names()
    await site.set(IMAGE, "ray:next")
    assert cluster.status["outdatedPods"] == 2
    assert site.names() == before
    assert site.holds()


async def test_recreate_lets_no_new_pod_meet_an_old_one(site):
    cluster = await site.start(workers=2, upgradeStrategy=RECREATE)
    old = site.names()
    cluster.set(IMAGE, "ray:next")
    await site.until(lambda: site.names() - old)
    assert not site.names() & old
    assert not [p for p in site.server.list(POD, "ray.io/node-type=head") if name_of(p) in old]
    await site.settle()
    assert len(site.names()) == 3


async def test_recreate_ignores_what_takes_effect_in_place(site):
    cluster = await site.start(upgradeStrategy=RECREATE)
    before = site.names()
    cluster.set(f"{GROUP}.replicas", 2)
    cluster.set(f"{GROUP}.template.spec.tolerations", [{"operator": "Exists"}])
    await site.edit(headServiceAnnotations={"a": "b"}, suspend=False)
    assert site.names() > before


async def test_taking_over_restarts_nothing_and_the_next_edit_recreates(site):
    await site.start(upgradeStrategy=RECREATE)
    before = site.names()
    site.as_if_made_by_kuberay()
    await site.settle()
    assert site.names() == before
    assert site.head()["metadata"]["annotations"]["ray.io/kuberay-version"] not in ("", "v1.7.0")
    await site.set(IMAGE, "ray:next")
    assert len(site.names() - before) == 2


async def test_a_cluster_adopted_without_a_token_gets_one_only_once_it_is_empty(site):
    await site.start(version="2.55.1")
    site.as_if_made_by_kuberay()
    site.server.delete(SECRET, "small")
    for role in ("head", "worker"):
        (old,) = site.names(f"ray.io/node-type={role}")
        site.server.delete(POD, old)
        await site.settle()
    assert [has_token(pod) for pod in site.world.pods()] == [False, False]
    await site.edit(suspend=True)
    await site.edit(suspend=False)
    assert [has_token(pod) for pod in site.world.pods()] == [True, True]


async def test_a_rolling_update_keeps_all_but_one_worker_ready(site):
    cluster = await site.start(ROLLING, workers=3)
    old, head, fewest = site.workers(), name_of(site.head()), []

    def count_working(_):
        pods = site.world.pods("ray.io/node-type=worker")
        working = (p for p in pods if "raycontroller/drain" not in p["metadata"]["annotations"])
        fewest.append(sum(p["status"]["phase"] == "Running" for p in working))

    site.server.listeners.append(count_working)
    await site.set(IMAGE, "ray:next")
    assert min(fewest) == 2
    assert len(site.workers() - old) == len(site.world.ray.runs) == 3
    assert name_of(site.head()) == head
    assert "outdatedPods" not in cluster.status


async def test_a_worker_stays_until_ray_has_drained_it_whatever_else_happens(site):
    await site.start(ROLLING)
    old = site.workers()
    hold_drains(site)
    await site.set(IMAGE, "ray:next")
    assert "being drained" in site.condition()["message"]
    site.world.crash()
    await site.annotate(dict.fromkeys(ROLLING))
    assert site.workers() == old
    (run,) = site.world.ray.runs
    run.status = "SUCCEEDED"
    await site.until(lambda: site.workers() - old)


async def test_a_drained_worker_that_restarts_is_deleted_before_it_takes_work(site):
    await site.start(ROLLING)
    (old,) = site.world.pods("ray.io/node-type=worker")
    hold_drains(site)
    await site.set(IMAGE, "ray:next")
    site.kubelet.kill(old)
    await asyncio.sleep(0.5)
    assert name_of(old) not in site.workers()


async def test_a_worker_that_cannot_be_drained_stays_and_the_drain_is_tried_again(site):
    cluster = await site.start(ROLLING)
    old = site.workers()
    site.world.ray.on_run.append(lambda run: run.move("FAILED"))
    cluster.set(IMAGE, "ray:next")
    await site.until(lambda: "cannot drain" in site.condition()["message"])
    assert site.workers() == old
    site.world.ray.on_run.clear()
    await site.until(lambda: site.workers() - old)


async def test_a_bad_template_stops_the_update_and_a_mended_one_resumes_it(site):
    await site.start(ROLLING, workers=3)
    old = site.workers()
    await site.set(IMAGE, "ray:missing")
    assert len(site.workers() & old) == 2
    assert site.condition()["reason"] == "ImagePullBackOff"
    await site.set(IMAGE, "ray:mended")
    assert len(site.workers() - old) == 3
    assert site.holds()


async def test_a_multi_host_replica_is_drained_whole(site):
    await site.start(ROLLING, workerGroupSpecs=[worker_group("tpu", 1, numOfHosts=2)])
    old = site.workers()
    hold_drains(site)
    await site.set(IMAGE, "ray:next")
    site.kubelet.evict(site.server.get(POD, min(old)))
    await site.settle()
    assert site.workers() == {max(old)}
    (run,) = site.world.ray.runs
    assert all(name in run.request["entrypoint"] for name in old)
    run.status = "SUCCEEDED"
    await site.until(lambda: len(site.workers() - old) == 2)


async def test_opting_in_leaves_adopted_workers_until_the_next_edit(site):
    await site.start(workers=2)
    site.as_if_made_by_kuberay()
    old = site.workers()
    await site.annotate(ROLLING)
    assert site.workers() == old
    await site.set(IMAGE, "ray:next")
    assert len(site.workers() - old) == 2
