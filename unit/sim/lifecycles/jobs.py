"""Life cycles of a RayJob and of a RayCronJob."""

from e2e.harness.manifests import ray_cluster, ray_job, ray_object
from raycontroller.api import labels
from raycontroller.api.annotations import RETRY_ON
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.job.cleanup import DELETION_PATIENCE
from raycontroller.kube.resources import JOB, POD
from unit.sim import clock
from unit.sim.invariants.jobs import FINISHED, state_of
from unit.sim.lifecycles.script import HEADS, life_cycle, ready, replaced
from unit.sim.standin import name_of
from unit.sim.world import Handle, World

FOREVER = "sleep 100000"


async def reaches(world: World, job: Handle, *states: str) -> None:
    await world.until(lambda: state_of(job.get()) in states, f"{job.name} to be {states}")


async def running(world: World, job: Handle, runs: int = 1) -> None:
    """Until the job has been started that many times, and its status knows of the last."""
    await world.until(
        lambda: (
            len(world.ray.runs) == runs
            and job.status.get("jobId") == world.ray.runs[-1].id
            and job.status.get("jobStatus") == "RUNNING"
        ),
        f"run {runs} of {job.name}",
    )


async def ends(world: World, job: Handle, state: str, runs: int) -> None:
    await reaches(world, job, *FINISHED)
    assert state_of(job.get()) == state, job.status.get("message")
    assert len(world.ray.runs) == runs


def _mode_life_cycles(mode: str, word: str) -> None:
    async def succeeds(world: World) -> None:
        job = world.apply(ray_job(submissionMode=mode, shutdownAfterJobFinishes=True))
        await ends(world, job, "Complete", runs=1)

    async def loses_its_head(world: World) -> None:
        job = world.apply(ray_job(entrypoint=FOREVER, submissionMode=mode, backoffLimit=1))
        await running(world, job)
        world.kubelet.kill(world.pods(HEADS)[0])
        await running(world, job, runs=2)
        world.ray.runs[-1].move("SUCCEEDED")
        await ends(world, job, "Complete", runs=2)

    for script in (succeeds, loses_its_head):
        script.__name__ = f"{word}_job_{script.__name__}"
        life_cycle(script)


_mode_life_cycles("K8sJobMode", "submitted")
_mode_life_cycles("HTTPMode", "http")
_mode_life_cycles("SidecarMode", "sidecar")


@life_cycle
async def interactive_job_succeeds(world: World) -> None:
    job = world.apply(ray_job(entrypoint="", submissionMode="InteractiveMode"))
    await reaches(world, job, "Waiting")
    (head,) = world.ray.heads.values()
    world.ray.submit(head, {"submission_id": "by-hand", "entrypoint": "sleep 3"})
    job.edit(jobId="by-hand")
    await ends(world, job, "Complete", runs=1)


@life_cycle
async def job_fails_every_retry(world: World) -> None:
    rule = {"policy": "DeleteWorkers", "condition": {"jobStatus": "FAILED"}}
    strategy = {"deletionRules": [rule]}
    job = world.apply(ray_job(entrypoint="exit 1", backoffLimit=1, deletionStrategy=strategy))
    await ends(world, job, "Failed", runs=2)


@life_cycle
async def job_is_retried_on_the_same_cluster(world: World) -> None:
    manifest = ray_job(entrypoint="exit 1", backoffLimit=1)
    manifest["metadata"]["annotations"] = {RETRY_ON.key: "same-cluster"}
    await ends(world, world.apply(manifest), "Failed", runs=2)
    assert len({run.cluster_uid for run in world.ray.runs}) == 1


@life_cycle
async def job_is_preempted(world: World) -> None:
    """As Kueue does it: created suspended, admitted, evicted and admitted again."""
    job = world.apply(ray_job(entrypoint=FOREVER, suspend=True, shutdownAfterJobFinishes=True))
    for runs in (1, 2):
        job.edit(suspend=True)
        await reaches(world, job, "Suspended")
        job.edit(suspend=False)
        await running(world, job, runs)
    world.ray.runs[-1].move("SUCCEEDED")
    await ends(world, job, "Complete", runs=2)


@life_cycle
async def job_outlives_its_submitter(world: World) -> None:
    job = world.apply(ray_job(entrypoint=FOREVER))
    await running(world, job)
    submitters = await world.until(lambda: world.pods("job-name"))
    world.server.delete(POD, name_of(submitters[0]))
    (second,) = await world.until(lambda: world.pods("job-name"))
    world.server.delete(JOB, job.name)
    await replaced(world, second)
    await world.until(lambda: world.server.get(JOB, job.name))
    world.ray.runs[0].move("SUCCEEDED")
    await ends(world, job, "Complete", runs=1)


@life_cycle
async def job_passes_its_deadline(world: World) -> None:
    job = world.apply(ray_job(entrypoint=FOREVER, submissionMode="HTTPMode"))
    await running(world, job)
    job.edit(activeDeadlineSeconds=1)
    await reaches(world, job, "Failed")
    await world.until(lambda: world.ray.runs[0].status == "STOPPED")


@life_cycle
async def job_on_a_shared_cluster_is_replaced_by_a_namesake(world: World) -> None:
    await ready(world, world.apply(ray_cluster("shared", workers=None)), 0)
    selector = {labels.CLUSTER: "shared"}
    job = world.apply(ray_job(entrypoint=FOREVER, clusterSelector=selector))
    await running(world, job)
    job.delete()
    give_up = clock.seconds() + DELETION_PATIENCE.total_seconds()
    await job.gone()
    if world.injector.deaf_until >= give_up:  # Then no stop is promised, and the user sees to it.
        world.ray.runs[0].move("STOPPED")
    await ends(world, world.apply(ray_job(clusterSelector=selector)), "Complete", runs=2)
    assert world.ray.runs[0].status == "STOPPED"


@life_cycle
async def job_deletes_itself(world: World) -> None:
    rules = [
        {"policy": policy, "condition": {"jobStatus": "SUCCEEDED", "ttlSeconds": seconds}}
        for policy, seconds in (("DeleteCluster", 0), ("DeleteSelf", 5))
    ]
    job = world.apply(ray_job(submissionMode="HTTPMode", deletionStrategy={"deletionRules": rules}))
    await job.gone()
    assert [run.status for run in world.ray.runs] == ["SUCCEEDED"]


def ray_cron_job(entrypoint: str, **spec: object) -> dict[str, object]:
    template = ray_job(entrypoint=entrypoint, submissionMode="HTTPMode")["spec"]
    template |= {"shutdownAfterJobFinishes": True}
    del template["rayClusterSpec"]["workerGroupSpecs"]
    return ray_object(
        "RayCronJob", "small", {"schedule": "* * * * *", "jobTemplate": template} | spec
    )


@life_cycle
async def cron_job_keeps_a_short_history(world: World) -> None:
    cron = world.apply(
        ray_cron_job("sleep 1", concurrencyPolicy="Forbid", successfulJobsHistoryLimit=1)
    )
    await world.until(lambda: len(world.ray.runs) == 2)
    cron.edit(suspend=True)


@life_cycle
async def cron_job_replaces_its_last_run(world: World) -> None:
    cron = world.apply(ray_cron_job(FOREVER, concurrencyPolicy="Replace"))
    await world.until(lambda: len(world.ray.runs) == 2 and len(world.server.list(RAY_CLUSTER)) == 1)
    cron.edit(suspend=True)
    assert len(world.server.list(RAY_JOB)) == 1
