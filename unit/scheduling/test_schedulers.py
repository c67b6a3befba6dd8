"""Each gang scheduler, with the whole operator in a simulated Kubernetes."""

import json
from contextlib import asynccontextmanager

import pytest

from e2e.harness.kube import condition, is_true
from e2e.harness.manifests import cluster_spec, ray_cluster, ray_job, worker_group
from raycontroller.api.settings import Settings
from raycontroller.cli import wiring
from raycontroller.kube.resources import JOB, NETWORK_POLICY, POD
from raycontroller.scheduling import plugins, volcano, workloads
from unit.sim.world import world

pytestmark = pytest.mark.virtual_time

GANG = {"ray.io/gang-scheduling-enabled": "true"}
APIS = (volcano.POD_GROUP, plugins.POD_GROUP, workloads.WORKLOAD, workloads.POD_GROUP)


def install(made):
    made.server.served |= {(api.api_version, api.plural): api for api in APIS}


@asynccontextmanager
async def running(scheduler, manifest, labels, installed=True):
    async with world(settings=Settings(batch_scheduler=scheduler)) as made:
        if installed:
            install(made)
        made.created = []
        made.server.webhooks.append(
            lambda kind, old, new: None if old else made.created.append(kind)
        )
        manifest["metadata"]["labels"] = labels
        handle = made.apply(manifest)
        await made.settle()
        yield made, handle


def head(made):
    (pod,) = made.pods("ray.io/node-type=head")
    return pod


def spec_of(made, api):
    (found,) = made.server.list(api)
    return found["spec"]


@pytest.mark.parametrize(
    ("scheduler", "apis"),
    [("", ()), ("yunikorn", ()), ("volcano", APIS[:1]), ("kubernetes-was", APIS[2:])],
)
async def test_only_the_chosen_schedulers_api_is_watched(scheduler, apis):
    reconcilers = wiring.reconcilers(Settings(batch_scheduler=scheduler))
    watched = {source.resource for each in reconcilers for source in each.reads}
    assert watched & set(APIS) == set(apis)


async def test_volcano_gets_a_pod_group_first_and_it_follows_the_cluster():
    labels = {"volcano.sh/queue-name": "gpus"}
    async with running("volcano", ray_cluster(workers=2), labels) as (made, cluster):
        assert made.created.index(volcano.POD_GROUP) < made.created.index(POD)
        assert spec_of(made, volcano.POD_GROUP) == {
            "queue": "gpus",
            "minMember": 3,
            "minResources": {"cpu": "300m", "memory": "768Mi"},
        }
        pod = head(made)
        assert pod["spec"]["schedulerName"] == "volcano"
        assert pod["metadata"]["labels"]["volcano.sh/queue-name"] == "gpus"
        assert pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] == "ray-small-pg"

        cluster.edit(workerGroupSpecs=[worker_group(replicas=2, numOfHosts=2)])
        await made.settle()
        assert spec_of(made, volcano.POD_GROUP)["minMember"] == 5

        cluster.edit(suspend=True)
        await made.settle()
        assert spec_of(made, volcano.POD_GROUP)["minMember"] == 0
        assert not spec_of(made, volcano.POD_GROUP).get("minResources")


async def test_volcano_asks_only_for_the_minimum_of_a_cluster_that_autoscales():
    manifest = ray_cluster(workers=3, enableInTreeAutoscaling=True)
    async with running("volcano", manifest, {}) as (made, _):
        assert spec_of(made, volcano.POD_GROUP)["minMember"] == 1


async def test_a_cluster_says_that_the_schedulers_api_is_missing_and_starts_once_it_is_there():
    async with running("volcano", ray_cluster(), {}, installed=False) as (made, cluster):
        ready = condition(cluster.get(), "Ready")
        assert ready["reason"] == "SchedulerUnavailable"
        assert "podgroups.scheduling.volcano.sh" in ready["message"]
        assert not made.pods()
        install(made)
        await made.until(lambda: is_true(cluster.get(), "Ready"))


async def test_a_tier_that_is_no_number_is_named():
    labels = {
        "volcano.sh/network-topology-mode": "hard",
        "volcano.sh/network-topology-highest-tier-allowed": "top",
    }
    async with running("volcano", ray_cluster(), labels) as (made, cluster):
        assert "use a whole number" in condition(cluster.get(), "Ready")["message"]
        assert not made.pods()


async def test_yunikorn_is_told_the_whole_gang_by_each_pod():
    manifest = ray_cluster(workerGroupSpecs=[worker_group(replicas=3, minReplicas=2)])
    async with running("yunikorn", manifest, GANG | {"yunikorn.apache.org/app-id": "a"}) as (m, _):
        metadata = head(m)["metadata"]
    each = {"cpu": "100m", "memory": "256Mi"}
    assert metadata["labels"]["applicationId"] == "a"
    assert metadata["annotations"]["yunikorn.apache.org/task-group-name"] == "headgroup"
    assert json.loads(metadata["annotations"]["yunikorn.apache.org/task-groups"]) == [
        {"name": "headgroup", "minMember": 1, "minResource": each},
        {"name": "workers", "minMember": 2, "minResource": each},
    ]


async def test_kai_is_told_the_queue():
    async with running("kai-scheduler", ray_cluster(), {"kai.scheduler/queue": "a"}) as (made, _):
        assert head(made)["metadata"]["labels"]["kai.scheduler/queue"] == "a"
        assert head(made)["spec"]["schedulerName"] == "kai-scheduler"


async def test_a_gang_of_scheduler_plugins_shrinks_with_its_cluster():
    async with running("scheduler-plugins", ray_cluster(workers=2), GANG) as (made, cluster):
        assert spec_of(made, plugins.POD_GROUP)["minMember"] == 3
        assert head(made)["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"] == "small"
        cluster.edit(workerGroupSpecs=[worker_group(replicas=1)])
        await made.settle()
        assert spec_of(made, plugins.POD_GROUP)["minMember"] == 2


async def test_a_workload_is_made_anew_for_a_new_size_and_goes_when_autoscaling_begins():
    async with running("kubernetes-was", ray_cluster(), GANG) as (made, cluster):
        assert head(made)["spec"]["schedulingGroup"] == {"podGroupName": "small-cluster"}
        protect = {"metadata": {"finalizers": [workloads.PROTECTION]}}
        made.server.patch(workloads.POD_GROUP, "small-cluster", protect)
        made.created.clear()
        cluster.edit(workerGroupSpecs=[worker_group(replicas=2)])
        await made.settle()
        assert [kind for kind in made.created if kind in (*APIS, POD)] == [*APIS[2:], POD]
        assert spec_of(made, workloads.POD_GROUP)["schedulingPolicy"] == {"gang": {"minCount": 3}}

        cluster.edit(enableInTreeAutoscaling=True)
        await made.settle()
        assert not made.server.list(workloads.WORKLOAD) + made.server.list(workloads.POD_GROUP)


def state(job):
    return job.status.get("jobDeploymentStatus")


@pytest.mark.parametrize(
    ("mode", "cpu"), [("K8sJobMode", "700m"), ("SidecarMode", "700m"), ("HTTPMode", "200m")]
)
async def test_a_job_has_one_pod_group_with_room_for_its_submitter_until_it_ends(mode, cpu):
    manifest = ray_job(entrypoint="sleep 300", submissionMode=mode, shutdownAfterJobFinishes=True)
    async with world(settings=Settings(batch_scheduler="volcano")) as made:
        job = made.apply(manifest)
        await made.until(lambda: "does not serve podgroups" in job.status.get("message", ""))
        assert not made.pods()
        install(made)
        await made.until(lambda: state(job) == "Running")
        spec = spec_of(made, volcano.POD_GROUP)
        assert (spec["minMember"], spec["minResources"]["cpu"]) == (2, cpu)
        for pod in made.server.list(POD):
            assert pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"] == "ray-small-pg"
        await made.until(lambda: state(job) == "Complete")
        await made.settle()
        assert spec_of(made, volcano.POD_GROUP)["minMember"] == 0


async def test_yunikorn_hears_of_the_same_gang_from_a_jobs_cluster_and_from_its_submitter():
    async with running("yunikorn", ray_job(), GANG) as (made, _):
        (submitter,) = made.server.list(JOB)
        pods = (head(made), submitter["spec"]["template"])
        (told,) = {p["metadata"]["annotations"]["yunikorn.apache.org/task-groups"] for p in pods}
    assert [each["name"] for each in json.loads(told)] == ["headgroup", "workers", "submittergroup"]


@pytest.mark.parametrize(
    ("scheduler", "fields"),
    [
        ("volcano", {"clusterSelector": {"ray.io/cluster": "other"}}),
        ("yunikorn", {"clusterSelector": {"ray.io/cluster": "other"}}),
        ("kai-scheduler", {}),
        ("scheduler-plugins", {}),
    ],
)
async def test_a_job_that_the_scheduler_cannot_run_is_refused_with_the_cause(scheduler, fields):
    async with running(scheduler, ray_job(**fields), GANG) as (made, job):
        assert state(job) == "ValidationFailed"
        assert not made.pods()


async def test_a_jobs_submitter_is_admitted_by_its_heads_network_policy():
    manifest = ray_job(cluster=cluster_spec(networkPolicy={}))
    async with running("", manifest, {}) as (made, job):
        policy = made.server.get(NETWORK_POLICY, f"{job.status['rayClusterName']}-head")
        (submitter,) = made.server.list(JOB)
    _, rule = policy["spec"]["ingress"]
    admitted = rule["from"][0]["podSelector"]["matchLabels"]
    assert admitted.items() <= submitter["spec"]["template"]["metadata"]["labels"].items()
    assert rule["ports"] == [{"protocol": "TCP", "port": 8265}]
