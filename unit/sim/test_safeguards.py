"""The simulation can fail: without any one of these safeguards, it reports the harm."""

from itertools import count

import pytest

from e2e.harness.manifests import ray_cluster, ray_job, worker_group
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.association import AssociationOptions
from raycontroller.cluster import replicas
from raycontroller.cluster.concerns import redis
from raycontroller.cluster.factory import Factory
from raycontroller.job import run as job_run
from raycontroller.kube.resources import POD
from raycontroller.runtime.ledger import Ledger
from raycontroller.runtime.plan import DeleteAll
from raycontroller.service import verdict
from unit.sim.faults import Fault, Kind
from unit.sim.invariants.jobs import FINISHED
from unit.sim.invariants.services import answers
from unit.sim.lifecycles import LIFE_CYCLES, services
from unit.sim.lifecycles.jobs import FOREVER, reaches, running
from unit.sim.lifecycles.script import HEADS, WORKERS, image, ray_service, ready, replaced
from unit.sim.schedules import Breach, run
from unit.sim.standin import name_of
from unit.sim.world import OPERATOR


def breach(name, faults=()):
    with pytest.raises(Breach) as caught:
        run(LIFE_CYCLES[name], faults)
    return str(caught.value)


def test_without_reading_its_own_writes_it_creates_pods_twice(monkeypatch):
    async def always_settled(self):
        return True

    monkeypatch.setattr(Ledger, "settle", always_settled)
    lag = [Fault(Kind.LAG, 1, plural="pods")]
    assert "one more than was asked for" in breach("cluster_scales", lag)


def test_without_a_fixed_name_a_late_create_doubles_the_head(monkeypatch):
    numbers = count()
    monkeypatch.setattr(Factory, "_head_name", lambda self, metadata: f"head-{next(numbers)}")
    assert "two heads" in breach("cluster_heals", [Fault(Kind.LATE, 3)])


def test_without_the_owners_uid_a_bulk_delete_hits_a_stranger(monkeypatch):
    def by_name_alone(self, pods, **words):
        alive = [pod.metadata for pod in self.among(pods) if not pod.metadata.terminating]
        return [DeleteAll(POD, self.selector, alive, **words)] if alive else []

    monkeypatch.setattr(AssociationOptions, "delete", by_name_alone)
    assert "stranger is not ours" in breach("cluster_among_strangers")


def test_without_binding_an_attempt_to_its_head_it_runs_it_twice(monkeypatch):
    async def head_restarts_before_the_job_is_seen(world):
        job = world.apply(ray_job(entrypoint="sleep 20", submissionMode="HTTPMode"))
        world.ray.on_run.append(lambda _: len(world.ray.runs) > 1 or kill_the_head(world))
        await reaches(world, job, *FINISHED)

    def kill_the_head(world):
        world.kubelet.kill(world.pods(HEADS)[0])

    run(head_restarts_before_the_job_is_seen)
    monkeypatch.setattr(job_run, "loss", lambda job, seen: None)
    with pytest.raises(Breach, match="submitted twice"):
        run(head_restarts_before_the_job_is_seen)


def test_without_waiting_for_the_new_cluster_it_sends_traffic_nowhere(monkeypatch):
    monkeypatch.setattr(verdict, "of_cluster", lambda *args, **options: None)
    assert "traffic moved to unready" in breach("service_upgrades")


def test_without_comparing_configs_it_sends_traffic_to_an_older_one(monkeypatch):
    async def edited_again_in_an_upgrade(world):
        service = world.apply(ray_service())
        await services.serves(world, service, "first:app")
        service.set(services.IMAGE, image(2))
        await services.pending(world)
        names = [name_of(cluster) for cluster in world.server.list(RAY_CLUSTER)]
        await world.until(lambda: all(answers(world, name) for name in names))
        services.configure(service, "second:app")
        await services.serves(world, service, "second:app")

    def ready_after_the_edit(service, *args, **options):
        """Only once it has reported on the edit is it known to have seen it."""
        if service.metadata.generation == 1:
            return of_cluster(service, *args, **options)
        return None if service.status.observed_generation == 3 else verdict.Verdict("Held", "")

    of_cluster = verdict.of_cluster
    run(edited_again_in_an_upgrade)
    monkeypatch.setattr(verdict, "of_cluster", ready_after_the_edit)
    with pytest.raises(Breach, match="runs another config"):
        run(edited_again_in_an_upgrade)


def test_without_its_clean_up_it_leaves_keys_in_redis(monkeypatch):
    monkeypatch.setattr(redis, "needs_cleanup", lambda subject: False)
    assert "left in Redis" in breach("cluster_cleans_redis")


@pytest.mark.parametrize("hosts", [1, 2])
def test_a_loss_that_was_healed_does_not_excuse_deleting_a_healthy_pod(hosts):
    async def deletes_after_healing(world):
        group = worker_group(replicas=2, numOfHosts=hosts)
        cluster = world.apply(ray_cluster(workerGroupSpecs=[group]))
        await ready(world, cluster, 2 * hosts)
        world.kubelet.evict(victim := world.pods(WORKERS)[0])
        await replaced(world, victim)
        await ready(world, cluster, 2 * hosts)
        with world.server.acting_as(OPERATOR):
            world.server.delete(POD, name_of(world.pods(WORKERS)[0]))

    with pytest.raises(Breach, match="deleted without cause"):
        run(deletes_after_healing)


def test_a_rolling_update_does_not_excuse_deleting_the_head():
    async def deletes_after_rolling(world):
        await LIFE_CYCLES["cluster_rolls_its_workers"](world)
        with world.server.acting_as(OPERATOR):
            world.server.delete(POD, name_of(world.pods(HEADS)[0]))

    with pytest.raises(Breach, match="deleted without cause"):
        run(deletes_after_rolling)


def test_a_multi_host_replica_too_many_is_reported(monkeypatch):
    monkeypatch.setattr(replicas, "wanted", lambda group, members: group.replicas + 1)
    assert "one more than was asked for" in breach("cluster_of_multi_host_replicas")


def test_a_second_run_under_another_id_is_reported():
    async def runs_again(world):
        await reaches(world, world.apply(ray_job(submissionMode="HTTPMode")), *FINISHED)
        (head,) = world.ray.heads.values()
        world.ray.submit(head, {"submission_id": "another"})

    with pytest.raises(Breach, match="one more than its job's attempts"):
        run(runs_again)


def test_a_job_that_is_complete_while_ray_runs_it_is_reported():
    async def completes_early(world):
        await running(world, job := world.apply(ray_job(entrypoint=FOREVER)))
        said = {"status": {"jobDeploymentStatus": "Complete"}}
        world.server.patch(job.resource, job.name, said, status=True)

    with pytest.raises(Breach, match="is said to have ended"):
        run(completes_early)


def test_a_second_pod_for_one_host_of_a_replica_is_reported():
    async def doubles_a_host(world):
        group = worker_group(replicas=1, numOfHosts=2)
        await ready(world, world.apply(ray_cluster(workerGroupSpecs=[group])), 2)
        host = world.pods(WORKERS)[0]
        meta = {key: host["metadata"][key] for key in ("labels", "ownerReferences")}
        with world.server.acting_as(OPERATOR):
            world.server.create(POD, {"metadata": meta | {"name": "twin"}, "spec": host["spec"]})

    with pytest.raises(Breach, match="two hosts in one place"):
        run(doubles_a_host)
