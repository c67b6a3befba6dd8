"""The life of the head and the workers."""

import asyncio

import pytest

from e2e.harness.kube import name_of
from e2e.harness.manifests import ray_cluster, worker_group
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.errors import Unreachable
from raycontroller.kube.resources import EVENT, POD, SECRET, SERVICE

pytestmark = pytest.mark.virtual_time

GROUP = "workerGroupSpecs.0"
INDEX, HOST = "ray.io/worker-group-replica-index", "ray.io/replica-host-index"


def places(site):
    labels = (pod["metadata"]["labels"] for pod in site.world.pods(INDEX))
    return sorted((each[INDEX], each.get(HOST)) for each in labels)


def pod_writes(site, method):
    return [r for r in site.world.connection.writes if r.method == method and "/pods" in r.path]


async def test_a_cluster_is_born_with_one_event(site):
    cluster = await site.start(workers=3)
    assert cluster.status["state"] == "ready"
    assert places(site) == [("0", None), ("1", None), ("2", None)]
    assert [event["reason"] for event in site.server.list(EVENT)] == ["CreatedHeadPod"]


async def test_ready_is_never_reported_while_a_pod_is_missing(site):
    allow = site.refuse(POD, when=lambda pod: pod["metadata"]["labels"].get(INDEX) == "2")
    site.cluster = cluster = site.world.apply(ray_cluster(workers=3))
    await asyncio.sleep(60)
    assert cluster.status["readyWorkerReplicas"] == 2
    assert "state" not in cluster.status
    assert not site.holds("RayClusterProvisioned")
    allow()
    await site.until(site.holds)


async def test_state_stays_ready_through_a_failure_but_the_condition_does_not(site):
    cluster = await site.start()
    site.kubelet.evict(site.world.pods("ray.io/node-type=worker")[0])
    await site.until(lambda: not site.holds())
    assert cluster.status["state"] == "ready"
    assert "Group workers, 1 Pod: Evicted" in site.condition()["message"]
    await site.until(site.holds)


async def test_a_named_worker_is_deleted_once_and_the_field_is_left(site):
    cluster = await site.start(workerGroupSpecs=[worker_group("a", 2), worker_group("b", 1)])
    victim, spared = sorted(site.names("ray.io/group=a"))
    others = site.names() - site.names("ray.io/group=a")
    strategy = {"workersToDelete": [victim, "long-gone", *others]}
    cluster.set(f"{GROUP}.replicas", 1)
    await site.set(f"{GROUP}.scaleStrategy", strategy)
    assert site.names() >= others
    assert victim not in site.names()
    deleted = [request.path.rpartition("/")[2] for request in pod_writes(site, "DELETE")]
    assert deleted == [victim]
    assert site.names("ray.io/group=a") == {spared}
    assert cluster.get()["spec"]["workerGroupSpecs"][0]["scaleStrategy"] == strategy


async def test_only_the_autoscaler_chooses_which_of_its_workers_go(site):
    await site.start(workers=3, enableInTreeAutoscaling=True)
    await site.set(f"{GROUP}.replicas", 1)
    assert len(site.workers()) == 3


async def test_replicas_are_held_within_their_bounds(site):
    cluster = await site.start(workerGroupSpecs=[worker_group("a", 9, maxReplicas=2)])
    assert len(site.workers()) == cluster.status["desiredWorkerReplicas"] == 2
    assert cluster.status["desiredCPU"] == "300m"


async def test_the_pods_of_a_renamed_or_suspended_group_go(site):
    await site.start(workers=2)
    await site.set(f"{GROUP}.groupName", "renamed")
    assert len(site.workers()) == len(site.names("ray.io/group=renamed")) == 2
    await site.set(f"{GROUP}.suspend", True)
    assert not site.workers()
    assert site.holds()


async def test_a_worker_stuck_terminating_is_replaced_at_once(site):
    await site.start()
    site.kubelet.stop_seconds = 10_000
    (old,) = site.workers()
    site.server.delete(POD, old)
    await site.settle()
    assert site.server.get(POD, old)
    assert len(site.workers() - {old}) == 1
    assert site.holds()


async def test_pods_that_do_no_work_go_first(site):
    await site.start(workers=1)
    await site.set(f"{GROUP}.template.spec.nodeSelector", {"no": "node"})
    await site.set(f"{GROUP}.replicas", 2)
    await site.set(f"{GROUP}.template.spec.nodeSelector", {})
    await site.set(f"{GROUP}.replicas", 3)
    await site.set(f"{GROUP}.replicas", 2)
    assert places(site) == [("0", None), ("2", None)]


async def test_a_refused_group_does_not_hold_up_the_others(site):
    site.refuse(POD, when=lambda pod: pod["metadata"]["labels"]["ray.io/group"] == "bad")
    groups = [worker_group("bad", 5), worker_group("good", 2)]
    site.cluster = site.world.apply(ray_cluster(workerGroupSpecs=groups))
    await site.until(lambda: site.cluster.status.get("readyWorkerReplicas") == 2)
    assert site.condition()["message"] == "Group bad, 5 Pods: refused: denied by policy"
    assert site.condition("ReplicaFailure")["reason"] == "FailedCreateWorkerPod"


async def test_a_refusal_counts_all_the_pods_that_a_large_group_lacks(site):
    site.refuse(POD, when=lambda pod: "-worker-" in name_of(pod))
    groups = [worker_group("big", 1500, maxReplicas=1500)]
    site.cluster = site.world.apply(ray_cluster(workerGroupSpecs=groups))
    await site.until(lambda: site.condition().get("reason") == "PodRefused")
    assert site.condition()["message"] == "Group big, 1500 Pods: refused: denied by policy"


async def test_the_totals_count_every_kind_of_gpu_and_no_group_without_pods(site):
    def asking(name, replicas, limits, **fields):
        group = worker_group(name, replicas, **fields)
        group["template"]["spec"]["containers"][0]["resources"] = {"limits": limits}
        return group

    cluster = await site.start(
        suspend=True,
        workerGroupSpecs=[
            asking("a", 2, {"nvidia.com/gpu": 1, "memory": "1Gi"}, numOfHosts=2),
            asking("b", 1, {"amd.com/gpu": 3}),
            asking("c", 1, {"google.com/tpu": 4}, suspend=True),
        ],
    )
    totals = [cluster.status[f"desired{each}"] for each in ("CPU", "Memory", "GPU", "TPU")]
    assert totals == ["100m", "4352Mi", "7", "0"]


async def test_no_worker_is_created_for_a_head_that_was_refused(site):
    site.refuse(POD, when=lambda pod: "-head-" in name_of(pod))
    site.cluster = site.world.apply(ray_cluster())
    await site.until(lambda: site.condition().get("reason") == "PodRefused")
    assert site.condition("ReplicaFailure")["reason"] == "FailedCreateHeadPod"
    assert not site.names()


async def test_a_refused_service_does_not_keep_pods_from_being_created(site):
    site.refuse(SERVICE)
    site.cluster = site.world.apply(ray_cluster())
    await site.until(lambda: site.cluster.status.get("readyWorkerReplicas"))
    assert site.condition()["reason"] == "FailedToCreateService"
    assert "state" not in site.cluster.status


async def start_losing_a_create(site, mark, **fields):
    """The first create of a Pod that has `mark` times out. Returns a function that lands it."""
    await asyncio.sleep(1)
    connection, late = site.world.connection, []

    async def lose(request, forward):
        if request.path.endswith("/pods") and mark in (request.body or b"") and not late:
            late.append(request)
            raise Unreachable("timed out")
        return await forward(request)

    connection.intercept = lose
    await site.start(**fields)
    return lambda: connection.handle(late[0]).status


async def test_a_create_that_lands_late_cannot_double_the_head(site):
    land = await start_losing_a_create(site, b'"ray.io/node-type":"head"')
    assert land() == 409


async def test_a_head_that_lands_after_its_namesake_was_replaced_is_removed(site):
    land = await start_losing_a_create(site, b'"ray.io/node-type":"head"')
    site.kubelet.evict(site.head())
    await site.settle()
    working = site.names()
    assert land() == 201
    await site.settle()
    assert site.names() == working


@pytest.mark.parametrize(
    ("mark", "fields"),
    [
        (f'"{INDEX}":"1"', {"workers": 2}),
        (f'"{INDEX}":"1"', {"workers": 2, "enableInTreeAutoscaling": True}),
        (f'"{HOST}":"1"', {"workerGroupSpecs": [worker_group("tpu", 1, numOfHosts=2)]}),
    ],
)
async def test_a_worker_that_lands_late_goes_and_the_working_ones_stay(site, mark, fields):
    land = await start_losing_a_create(site, mark.encode(), **fields)
    working = site.names()
    assert land() == 201
    await site.settle()
    assert site.names() == working


async def test_the_head_of_an_earlier_cluster_blocks_every_pod_until_it_has_gone(site):
    cluster = await site.start()
    site.kubelet.stop_seconds = 300
    old = site.head()
    cluster.delete()
    await site.start()
    assert site.condition()["reason"] == "ForeignHead"
    assert not site.names()
    await site.until(site.holds)
    assert name_of(site.head()) != name_of(old)


async def test_a_head_that_must_not_restart_is_reported_lost(site):
    await site.start({"ray.io/disable-provisioned-head-restart": "true"})
    site.kubelet.evict(site.head())
    await site.settle()
    assert site.condition()["reason"] == "HeadLost"
    assert site.names() == site.workers()


async def test_a_multi_host_index_waits_for_its_last_holder_to_go(site):
    await site.start(workerGroupSpecs=[worker_group("tpu", 2, numOfHosts=2)])
    whole, old = places(site), site.names(f"{INDEX}=0")
    site.kubelet.stop_seconds = 300
    site.kubelet.evict(site.server.get(POD, min(old)))
    await site.settle()
    assert places(site) == [("1", "0"), ("1", "1")]
    assert "waits until the Pods that had its index have gone" in site.condition()["message"]
    await site.until(site.holds)
    assert places(site) == whole
    assert not site.names() & old


async def test_a_half_made_replica_is_finished_without_churn(site):
    allow = site.refuse(POD, when=lambda pod: pod["metadata"]["labels"].get(HOST) == "2")
    groups = [worker_group("tpu", 1, numOfHosts=3)]
    site.cluster = site.world.apply(ray_cluster(workerGroupSpecs=groups))
    await asyncio.sleep(120)
    allow()
    await site.until(site.holds)
    assert places(site) == [("0", "0"), ("0", "1"), ("0", "2")]
    assert not pod_writes(site, "DELETE")


async def test_a_change_of_hosts_gives_whole_replicas(site):
    await site.start(workers=1)
    for hosts in (3, 2):
        await site.set(f"{GROUP}.numOfHosts", hosts)
        assert places(site) == [("0", str(host)) for host in range(hosts)]


@pytest.mark.parametrize("field", ["suspend", "idleSuspend"])
async def test_suspension_keeps_the_other_objects_and_removing_the_field_resumes(site, field):
    cluster = await site.start()
    await site.edit(**{field: True})
    assert cluster.status["state"] == "suspended"
    assert site.holds("RayClusterSuspended")
    assert not site.holds("RayClusterProvisioned")
    assert not site.server.list(POD)
    assert site.server.get(SERVICE, "small-head-svc")
    assert site.server.get(SECRET, "small")
    await site.edit(**{field: None})
    assert cluster.status["state"] == "ready"


async def test_a_suspension_that_is_called_off_still_finishes(site):
    cluster = await site.start(workers=2)
    old = site.names()
    cluster.edit(suspend=True)
    await site.until(lambda: site.holds("RayClusterSuspending"))
    await site.edit(suspend=False)
    assert site.holds()
    assert not site.names() & old


async def test_an_invalid_spec_is_named_and_its_pods_stay_until_it_is_suspended(site):
    await site.start()
    before = site.names()
    await site.set(f"{GROUP}.minReplicas", 99)
    assert site.condition()["reason"] == "InvalidSpec"
    assert "spec.workerGroupSpecs[0].minReplicas" in site.condition()["message"]
    assert site.names() == before
    await site.edit(suspend=True)
    assert site.holds("RayClusterSuspended")
    assert len(site.events("InvalidRayClusterSpec")) == 1


async def test_a_cluster_managed_by_another_controller_gets_no_write(site):
    await site.start(managedBy="kueue.x-k8s.io/multikueue")
    assert not site.world.connection.writes


async def test_a_status_field_that_the_crd_drops_causes_no_loop(site):
    site.server.pruned_status[RAY_CLUSTER] = {"outdatedPods": None}
    cluster = await site.start()
    await site.set(f"{GROUP}.template.spec.containers.0.image", "ray:next")
    assert cluster.status["observedGeneration"] == 2


async def test_a_start_takes_at_most_three_statuses(site):
    statuses = []
    site.server.listeners.append(
        lambda change: change.resource == RAY_CLUSTER and statuses.append(change.new.get("status"))
    )
    await site.start(workers=3)
    assert len(list(filter(None, statuses))) <= 3
