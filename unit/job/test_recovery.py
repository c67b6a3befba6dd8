"""Names that somebody erases from a RayJob's status come back, and cost nothing."""

import pytest

from e2e.harness.manifests import ray_cluster, ray_job
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.job.attempt import BINDING
from raycontroller.kube.resources import POD
from unit.sim.lifecycles.jobs import FOREVER, ends, reaches, running
from unit.sim.lifecycles.script import HEADS, ready
from unit.sim.standin import name_of
from unit.sim.world import world

pytestmark = pytest.mark.virtual_time

CLUSTER, ID = "rayClusterName", "jobId"
each_mode = pytest.mark.parametrize("mode", ["K8sJobMode", "HTTPMode", "SidecarMode"])


async def comes_back(w, job, *fields):
    before = {field: job.status[field] for field in fields}
    w.server.patch(RAY_JOB, job.name, {"status": dict.fromkeys(fields)}, status=True)
    await w.until(lambda: before.items() <= job.status.items())
    assert [line for line in w.trace.logs if line["level"] == "error"] == []


def clusters_ever(w):
    return len({change.item["metadata"]["uid"] for change in w.server.history[RAY_CLUSTER]})


@each_mode
@pytest.mark.parametrize("field", [CLUSTER, ID])
async def test_before_the_start_the_job_keeps_its_cluster(mode, field):
    async with world() as w:
        job = w.apply(ray_job(submissionMode=mode))
        await w.until(lambda: w.server.list(RAY_CLUSTER))
        assert job.status["jobDeploymentStatus"] == "Initializing"
        await comes_back(w, job, field)
        await ends(w, job, "Complete", runs=1)
        assert clusters_ever(w) == 1


@each_mode
@pytest.mark.parametrize("fields", [[CLUSTER], [ID], [CLUSTER, ID]])
async def test_a_running_job_is_neither_failed_nor_run_again(mode, fields):
    async with world() as w:
        job = w.apply(ray_job(entrypoint="sleep 30", submissionMode=mode))
        await running(w, job)
        job.edit(backoffLimit=1)  # The names no longer follow from the generation.
        await comes_back(w, job, *fields)
        await ends(w, job, "Complete", runs=1)
        assert clusters_ever(w) == 1


@pytest.mark.parametrize("selected", [False, True])
async def test_a_job_that_another_operator_started_finds_its_cluster(selected):
    async with world() as w:
        selector = {"clusterSelector": {"ray.io/cluster": "big"}} if selected else {}
        if selected:
            await ready(w, w.apply(ray_cluster("big", workers=None)), 0)
        job = w.apply(ray_job(entrypoint="sleep 30", **selector))
        await running(w, job)
        w.crash()
        job.edit(activeDeadlineSeconds=600)
        w.server.patch(RAY_JOB, job.name, {"metadata": {"annotations": {BINDING: None}}})
        await comes_back(w, job, CLUSTER)
        await ends(w, job, "Complete", runs=1)


async def test_a_retry_is_not_given_the_last_attempts_cluster():
    async with world() as w:
        job = w.apply(ray_job(entrypoint="exit 1", backoffLimit=1, jobId="same"))
        await reaches(w, job, "Retrying")
        await comes_back(w, job, CLUSTER)
        await reaches(w, job, "Initializing")
        await comes_back(w, job, CLUSTER)
        await ends(w, job, "Failed", runs=2)


async def test_an_interactive_job_keeps_waiting_on_its_cluster():
    async with world() as w:
        job = w.apply(ray_job(submissionMode="InteractiveMode"))
        await reaches(w, job, "Waiting")
        await comes_back(w, job, CLUSTER)
        await w.settle()
        assert (job.status["jobDeploymentStatus"], clusters_ever(w)) == ("Waiting", 1)


async def test_a_suspension_still_waits_for_the_pods_of_a_cluster_that_has_gone():
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, shutdownAfterJobFinishes=True))
        await running(w, job)
        head = name_of(w.pods(HEADS)[0])
        w.server.patch(POD, head, {"metadata": {"finalizers": ["example.com/hold"]}})
        job.edit(suspend=True)
        await w.until(lambda: not w.server.list(RAY_CLUSTER))
        await comes_back(w, job, CLUSTER)
        await w.settle()
        assert job.status["jobDeploymentStatus"] == "Suspending"
        w.server.patch(POD, head, {"metadata": {"finalizers": None}})
        await reaches(w, job, "Suspended")


@pytest.mark.parametrize("entrypoint", ["exit 0", FOREVER])
async def test_a_finished_jobs_cluster_goes_when_its_time_is_up_and_no_sooner(entrypoint):
    async with world() as w:
        clean_up = {"shutdownAfterJobFinishes": True, "ttlSecondsAfterFinished": 300}
        job = w.apply(ray_job(entrypoint=entrypoint, activeDeadlineSeconds=30, **clean_up))
        await reaches(w, job, "Complete", "Failed")
        await w.settle()
        await comes_back(w, job, CLUSTER)
        await w.settle()
        assert w.server.list(RAY_CLUSTER)
        await w.until(lambda: not w.server.list(RAY_CLUSTER))
