"""What a RayJob promises, with the whole operator against a simulated cluster."""

import asyncio

import pytest

from e2e.harness.manifests import cluster_spec, pod_template, ray_cluster, ray_job
from raycontroller.api.known import LAST_APPLIED
from raycontroller.api.sources import RAY_CLUSTER, RAY_JOB
from raycontroller.job.attempt import BINDING
from raycontroller.kube.resources import JOB, POD, SERVICE
from unit.sim.lifecycles.jobs import FOREVER, ends, reaches, running
from unit.sim.lifecycles.script import HEADS, ready
from unit.sim.standin import ended, is_true, name_of
from unit.sim.world import world

pytestmark = pytest.mark.virtual_time

SUBMITTING_MODES = ["K8sJobMode", "HTTPMode", "SidecarMode"]
each_mode = pytest.mark.parametrize("mode", SUBMITTING_MODES)
WORKERS = "ray.io/node-type=worker"


def annotated(manifest, **options):
    annotations = {f"raycontroller/{k.replace('_', '-')}": v for k, v in options.items()}
    return manifest | {"metadata": manifest["metadata"] | {"annotations": annotations}}


def without_room_for_workers():
    spec = cluster_spec()
    spec["workerGroupSpecs"][0]["template"]["spec"]["nodeSelector"] = {"gpu": "none"}
    return spec


def rules(status, *stages):
    conditions = ({"jobStatus": status, "ttlSeconds": seconds} for _, seconds in stages)
    pairs = zip(stages, conditions, strict=True)
    return {"deletionRules": [{"policy": stage[0], "condition": when} for stage, when in pairs]}


async def test_the_verdict_is_rays_though_every_submitter_is_evicted():
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, submitterConfig={"backoffLimit": 0}))
        await running(w, job)
        w.kubelet.evict(w.pods("job-name")[0])
        await asyncio.sleep(400)
        assert job.status["jobDeploymentStatus"] == "Running"
        w.ray.runs[0].move("SUCCEEDED")
        await ends(w, job, "Complete", runs=1)


@each_mode
async def test_a_job_that_ends_while_the_operator_is_away_beats_its_deadline(mode):
    async with world() as w:
        job = w.apply(ray_job(entrypoint="sleep 9", submissionMode=mode, activeDeadlineSeconds=60))
        await running(w, job)
        w.crash(away_seconds=600)
        await ends(w, job, "Complete", runs=1)
        assert (job.status["jobStatus"], job.status["succeeded"]) == ("SUCCEEDED", 1)


async def test_the_submitter_carries_a_verdict_that_the_head_took_with_it():
    async with world() as w:
        job = w.apply(ray_job(entrypoint="sleep 9", backoffLimit=1))
        await running(w, job)
        w.crash(away_seconds=60)
        await asyncio.sleep(30)
        w.server.delete(POD, name_of(w.pods(HEADS)[0]))
        await ends(w, job, "Complete", runs=1)


@each_mode
@pytest.mark.parametrize("away_seconds", [0, 120])
@pytest.mark.parametrize("how", ["killed", "deleted"])
async def test_a_lost_head_is_one_failed_attempt_and_never_a_second_run(mode, away_seconds, how):
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, submissionMode=mode))
        await w.until(lambda: w.ray.runs)
        w.crash(away_seconds)
        [head] = w.pods(HEADS)
        w.kubelet.kill(head) if how == "killed" else w.server.delete(POD, name_of(head))
        await reaches(w, job, "Failed")
        await w.settle()
        assert (len(w.ray.runs), job.status["failed"], job.status["reason"]) == (1, 1, "AppFailed")
        assert "head" in job.status["message"]
        assert not w.pods("job-name")


@pytest.mark.parametrize("shutdown", [False, True])
async def test_the_submitters_copy_of_the_log_outlasts_a_lost_head(shutdown):
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, shutdownAfterJobFinishes=shutdown))
        await running(w, job)
        [witness] = w.pods("job-name")
        w.kubelet.kill(w.pods(HEADS)[0])
        await reaches(w, job, "Failed")
        await w.settle()
        assert [(name_of(p), ended(p)) for p in w.server.list(POD, "job-name")] == [
            (name_of(witness), True)
        ]


async def test_a_submitter_is_not_left_waiting_for_a_job_that_ended_with_its_head():
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER))
        await running(w, job)
        w.kubelet.evict(w.pods("job-name")[0])
        w.ray.runs[0].move("SUCCEEDED")
        await reaches(w, job, "Complete")
        w.kubelet.kill(w.pods(HEADS)[0])
        await w.until(lambda: is_true(w.server.get(JOB, job.name), "Failed"))


async def test_evictions_of_a_submitter_that_waits_for_the_workers_cost_no_attempt():
    async with world() as w:
        cluster, config = without_room_for_workers(), {"backoffLimit": 0}
        job = w.apply(ray_job(cluster=cluster, submitterConfig=config))
        await w.settle()
        w.kubelet.evict(w.pods("job-name")[0])
        await w.settle()
        assert job.status["jobDeploymentStatus"] == "Initializing"
        w.server.patch(RAY_JOB, job.name, annotated({"metadata": {}}, start_when="min-replicas"))
        await ends(w, job, "Complete", runs=1)


async def test_a_command_that_exits_0_without_submitting_is_the_applications_failure():
    async with world() as w:
        template = pod_template("mine")
        template["spec"]["containers"][0]["command"] = ["true"]
        job = w.apply(ray_job(submitterPodTemplate=template))
        await ends(w, job, "Failed", runs=0)
        assert job.status["reason"] == "AppFailed"
        assert "RAY_JOB_SUBMISSION_ID" in job.status["message"]


async def test_a_suspension_names_the_pod_that_holds_it_up():
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, shutdownAfterJobFinishes=True))
        await running(w, job)
        worker = name_of(w.pods(WORKERS)[0])
        w.server.patch(POD, worker, {"metadata": {"finalizers": ["example.com/hold"]}})
        job.edit(suspend=True)
        await w.until(lambda: worker in job.status.get("message", ""))
        assert "example.com/hold" in job.status["message"]
        w.server.patch(POD, worker, {"metadata": {"finalizers": None}})
        await reaches(w, job, "Suspended")
        assert "message" not in job.status


async def test_with_fault_tolerance_the_verdict_on_a_lost_head_is_rays():
    async with world() as w:
        spec = cluster_spec(gcsFaultToleranceOptions={"redisAddress": "redis:6379"})
        job = w.apply(ray_job(entrypoint=FOREVER, cluster=spec))
        await running(w, job)
        w.server.delete(POD, name_of(w.pods(HEADS)[0]))
        await ends(w, job, "Failed", runs=1)
        assert job.status["message"] == "Job is failed."


@each_mode
async def test_a_retry_waits_for_the_last_attempts_pods_and_knows_its_number(mode):
    async with world() as w:
        job = w.apply(ray_job(entrypoint="exit 1", submissionMode=mode, backoffLimit=2))
        clusters_with_pods = []
        w.server.listeners.append(
            lambda _: clusters_with_pods.append(
                {
                    p["metadata"]["labels"]["ray.io/cluster"]
                    for p in w.server.list(POD, "ray.io/cluster")
                }
            )
        )
        await ends(w, job, "Failed", runs=3)
        assert max(map(len, clusters_with_pods)) == 1
        envs = [run.request["runtime_env"]["env_vars"] for run in w.ray.runs]
        assert [env["RAYCONTROLLER_ATTEMPT"] for env in envs] == ["1", "2", "3"]
        assert job.status["failed"] == 3


async def test_a_retry_can_keep_a_healthy_cluster_but_not_one_that_lost_its_head():
    async with world() as w:
        manifest = ray_job(entrypoint=FOREVER, backoffLimit=2, jobId="mine")
        job = w.apply(annotated(manifest, retry_on="same-cluster"))
        await running(w, job)
        w.ray.runs[0].move("FAILED")
        await running(w, job, runs=2)
        w.kubelet.kill(w.pods(HEADS)[0])
        await running(w, job, runs=3)
        first, second, third = (run.cluster_uid for run in w.ray.runs)
        assert first == second != third


@each_mode
async def test_a_job_waits_for_its_workers_and_says_why(mode):
    async with world() as w:
        job = w.apply(ray_job(submissionMode=mode, cluster=without_room_for_workers()))
        await w.settle()
        assert (job.status["jobDeploymentStatus"], w.ray.runs) == ("Initializing", [])
        [cluster] = w.server.list(RAY_CLUSTER)
        [cause] = [c["message"] for c in cluster["status"]["conditions"] if c["type"] == "Ready"]
        assert cause in job.status["message"]


async def test_a_job_can_start_at_min_replicas():
    async with world() as w:
        manifest = ray_job(cluster=without_room_for_workers())
        await ends(w, w.apply(annotated(manifest, start_when="min-replicas")), "Complete", runs=1)


async def test_an_edit_in_the_very_moment_of_the_start_reaches_the_submitter():
    async with world() as w:
        job = w.apply(ray_job(entrypoint="old", cluster=without_room_for_workers()))
        await w.until(lambda: w.pods("job-name"))
        await w.settle()
        edit = {"metadata": {}, "spec": {"entrypoint": "new"}}
        w.server.patch(RAY_JOB, job.name, annotated(edit, start_when="min-replicas"))
        await ends(w, job, "Complete", runs=1)
        assert w.ray.runs[0].request["entrypoint"] == "new"


@pytest.mark.parametrize(
    "clean_up",
    [
        {"shutdownAfterJobFinishes": True, "ttlSecondsAfterFinished": 30},
        {"deletionStrategy": rules("SUCCEEDED", ("DeleteCluster", 30))},
        {
            "shutdownAfterJobFinishes": True,
            "ttlSecondsAfterFinished": 30,
            "deletionStrategy": {
                "onSuccess": {"policy": "DeleteCluster"},
                "onFailure": {"policy": "DeleteSelf"},
            },
        },
    ],
)
async def test_a_stopped_job_is_complete_and_is_cleaned_up_as_a_success(clean_up):
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, backoffLimit=1, **clean_up))
        await running(w, job)
        w.ray.stop(w.ray.runs[0])
        await ends(w, job, "Complete", runs=1)
        await asyncio.sleep(25)
        assert w.server.list(RAY_CLUSTER)
        await w.until(lambda: not w.server.list(RAY_CLUSTER))
        assert [job.status[k] for k in ("jobStatus", "succeeded", "failed")] == ["STOPPED", 0, 0]


@each_mode
async def test_a_deadline_stops_the_ray_job_and_the_rules_for_failure_apply(mode):
    async with world() as w:
        strategy = rules("FAILED", ("DeleteWorkers", 10), ("DeleteCluster", 60), ("DeleteSelf", 90))
        limits = {"activeDeadlineSeconds": 30, "backoffLimit": 1, "deletionStrategy": strategy}
        job = w.apply(ray_job(entrypoint=FOREVER, submissionMode=mode, **limits))
        await ends(w, job, "Failed", runs=1)
        assert job.status["reason"] == "DeadlineExceeded"
        await w.until(lambda: not w.pods(WORKERS))
        assert w.pods(HEADS)
        assert w.ray.runs[0].status == "STOPPED"
        await w.until(lambda: not w.server.list(RAY_CLUSTER))
        assert job.get()
        await job.gone()


async def test_a_silent_dashboard_fails_only_its_own_job_and_only_in_the_end():
    async with world() as w:
        hung, healthy = (w.apply(ray_job(n, FOREVER, backoffLimit=1)) for n in ("hung", "healthy"))
        await w.until(lambda: hung.status.get("jobStatus") and healthy.status.get("jobStatus"))

        async def garble(pod, *request):
            if name_of(pod).startswith("hung"):
                await asyncio.Future()
            return await w.ray.proxy(pod, *request)

        w.connection.proxy = garble
        await w.until(lambda: "jobStatusCheckFailureStartTime" in hung.status)
        next(run for run in w.ray.runs if run.id == healthy.status["jobId"]).move("SUCCEEDED")
        await asyncio.sleep(1.5)
        assert [j.status["jobDeploymentStatus"] for j in (hung, healthy)] == ["Running", "Complete"]
        await reaches(w, hung, "Failed")
        assert hung.status["reason"] == "JobStatusCheckTimeoutExceeded"


async def test_a_job_created_suspended_creates_nothing():
    async with world() as w:
        job = w.apply(ray_job(suspend=True, shutdownAfterJobFinishes=True))
        changed = []
        w.server.listeners.append(changed.append)
        await w.settle()
        assert [c.new["status"]["jobDeploymentStatus"] for c in changed] == ["Suspended"]
        assert "rayClusterName" not in job.status


@pytest.mark.parametrize("state", ["Initializing", "Waiting", "Running", "Retrying"])
async def test_suspended_is_reported_from_every_state_and_only_when_no_pod_is_left(state):
    async with world() as w:
        fields = (
            {"submissionMode": "InteractiveMode"} if state == "Waiting" else {"backoffLimit": 1}
        )
        job = w.apply(ray_job(entrypoint="exit 1", shutdownAfterJobFinishes=True, **fields))
        await w.until(lambda: job.status.get("jobDeploymentStatus") == state and w.pods())
        job.edit(suspend=True)
        await reaches(w, job, "Suspended")
        assert w.server.list(POD) == w.server.list(JOB) == w.server.list(RAY_CLUSTER) == []


async def test_a_job_managed_by_another_controller_gets_not_one_write():
    async with world() as w:
        job = w.apply(ray_job(managedBy="kueue.x-k8s.io/multikueue", submissionMode="Wrong"))
        await w.settle()
        assert (w.connection.writes, job.status) == ([], {})


async def test_a_mistyped_mode_is_named_and_lifted_when_mended():
    async with world() as w:
        job = w.apply(ray_job(submissionMode="HttpMode"))
        await reaches(w, job, "ValidationFailed")
        assert "did you mean HTTPMode?" in job.status["message"]
        job.edit(submissionMode="HTTPMode")
        await ends(w, job, "Complete", runs=1)
        assert "reason" not in job.status


@pytest.mark.parametrize(
    "edit",
    [
        {"submissionMode": "x"},
        {"activeDeadlineSeconds": -1},
        {"runtimeEnvYAML": "["},
        {"rayClusterSpec": None},
    ],
)
async def test_a_bad_edit_neither_kills_nor_strands_a_running_job(edit):
    async with world() as w:
        job = w.apply(ray_job(entrypoint="sleep 60", shutdownAfterJobFinishes=True))
        await running(w, job)
        job.edit(**edit)
        await ends(w, job, "Complete", runs=1)
        assert {c["type"]: c["status"] for c in job.status["conditions"]}["SpecValid"] == "False"
        await w.until(lambda: not w.server.list(RAY_CLUSTER))


async def test_a_wrong_interactive_id_is_named_and_can_be_mended():
    async with world() as w:
        job = w.apply(ray_job(submissionMode="InteractiveMode"))
        await reaches(w, job, "Waiting")
        w.ray.submit(*w.ray.heads.values(), {"submission_id": "right", "entrypoint": "sleep 3"})
        job.edit(jobId="wrong")
        await w.until(lambda: "no job wrong" in job.status.get("message", ""))
        job.edit(jobId="right")
        await ends(w, job, "Complete", runs=1)


async def test_a_job_on_a_selected_cluster_waits_for_it_and_deletes_only_itself():
    async with world() as w:
        strategy = rules("SUCCEEDED", ("DeleteSelf", 0))
        job = w.apply(ray_job(clusterSelector={"ray.io/cluster": "big"}, deletionStrategy=strategy))
        await w.until(lambda: "big does not exist" in job.status.get("message", ""))
        await ready(w, cluster := w.apply(ray_cluster("big", workers=None)), 0)
        await job.gone()
        assert [run.status for run in w.ray.runs] == ["SUCCEEDED"]
        assert cluster.get()


async def running_on_a_selected_cluster(w):
    w.apply(ray_cluster("big", workers=None))
    job = w.apply(ray_job(entrypoint=FOREVER, clusterSelector={"ray.io/cluster": "big"}))
    await running(w, job)
    return job


async def test_a_job_that_is_deleted_while_the_operator_is_long_away_is_still_stopped():
    async with world() as w:
        job = await running_on_a_selected_cluster(w)
        w.crash(away_seconds=400)
        job.delete()
        await job.gone()
        assert w.ray.runs[0].status == "STOPPED"


async def test_a_job_that_fails_just_before_the_operator_is_long_away_is_still_stopped():
    async with world() as w:
        job = await running_on_a_selected_cluster(w)
        job.edit(activeDeadlineSeconds=1)
        await reaches(w, job, "Failed")
        w.crash(away_seconds=400)
        await w.until(lambda: w.ray.runs[0].status == "STOPPED")


async def test_a_job_that_will_not_stop_does_not_keep_its_ray_job_for_ever():
    async with world() as w:
        job = await running_on_a_selected_cluster(w)
        w.ray.stop = lambda run: None
        w.crash(away_seconds=400)
        job.delete()
        await job.gone()
        assert w.ray.runs[0].active


def leave_as_kuberay_would(w, job, **status):
    w.crash(away_seconds=30)
    w.server.patch(RAY_JOB, job.name, {"metadata": {"annotations": {BINDING: None}}})
    ours = {"conditions": None, "observedGeneration": None}
    w.server.patch(RAY_JOB, job.name, {"status": ours | status}, status=True)


@pytest.mark.parametrize("state", ["Initializing", "Running", "ValidationFailed"])
async def test_a_running_job_is_taken_over_in_any_state_without_a_rerun(state):
    async with world() as w:
        job = w.apply(ray_job(entrypoint="sleep 100", submissionMode="HTTPMode"))
        await running(w, job)
        leave_as_kuberay_would(w, job, jobDeploymentStatus=state, jobStatus=None)
        await ends(w, job, "Complete", runs=1)


async def test_a_job_taken_over_is_not_submitted_to_a_head_that_is_newer_than_it():
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, submissionMode="HTTPMode"))
        await running(w, job)
        leave_as_kuberay_would(w, job, jobStatus=None)
        w.kubelet.kill(w.pods(HEADS)[0])
        await ends(w, job, "Failed", runs=1)


@pytest.mark.parametrize("entrypoint", ["exit 0", "exit 1", FOREVER])
async def test_a_finished_job_costs_no_request_even_after_a_restart(entrypoint):
    async with world() as w:
        job = w.apply(ray_job(entrypoint=entrypoint, activeDeadlineSeconds=60))
        await reaches(w, job, "Complete", "Failed")
        await w.settle()
        w.crash()
        await w.settle()
        assert [r.path for r in w.connection.requests if "/proxy/" in r.path] == []
        assert w.connection.writes == []


async def test_on_a_crd_that_prunes_conditions_a_job_rests_and_runs_once():
    async with world() as w:
        w.server.pruned_status[RAY_JOB] = {"conditions": None}
        job = w.apply(ray_job(entrypoint=FOREVER))
        await running(w, job)
        w.crash()
        await w.settle()
        w.kubelet.kill(w.pods(HEADS)[0])
        await ends(w, job, "Failed", runs=1)
        assert "conditions" not in job.status


@pytest.mark.parametrize(
    ("first", "second"), [("ClusterIP", "NodePort"), ("NodePort", "ClusterIP")]
)
async def test_the_jobs_service_follows_a_retry_whose_head_service_is_of_another_type(
    first, second
):
    async with world() as w:
        spec = cluster_spec()
        spec["headGroupSpec"]["serviceType"] = first
        job = w.apply(ray_job(entrypoint=FOREVER, cluster=spec, backoffLimit=1))
        await running(w, job)
        job.set("rayClusterSpec.headGroupSpec.serviceType", second)
        w.ray.runs[0].move("FAILED")
        await running(w, job, runs=2)
        await w.settle()
        service = w.server.get(SERVICE, f"{job.name}-head-svc")["spec"]
        assert service["selector"]["ray.io/cluster"] == job.status["rayClusterName"]
        assert (service["type"], service["clusterIP"] != "None") == (second, True)


async def test_a_cluster_whose_creation_lands_during_a_later_attempt_goes_at_once():
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER))
        await running(w, job)
        [cluster] = w.server.list(RAY_CLUSTER)
        late = {"name": "late", "ownerReferences": cluster["metadata"]["ownerReferences"]}
        w.server.create(RAY_CLUSTER, ray_cluster() | {"metadata": late})
        await w.until(lambda: not w.server.get(RAY_CLUSTER, "late"))
        assert job.status["jobStatus"] == "RUNNING"


async def test_kubectls_copy_of_the_manifest_stays_on_the_job():
    async with world() as w:
        manifest = ray_job()
        manifest["metadata"]["annotations"] = {LAST_APPLIED: "{}", "team": "a"}
        w.apply(manifest)
        [cluster] = await w.until(lambda: w.server.list(RAY_CLUSTER))
        assert cluster["metadata"]["annotations"].keys() & {LAST_APPLIED, "team"} == {"team"}


def with_own_command(image, restart_policy="Never", **cluster):
    template = pod_template("mine")
    template["spec"]["restartPolicy"] = restart_policy
    template["spec"]["containers"][0] |= {"command": ["submit"]} | (
        {"image": image} if image else {}
    )
    return ray_job(submitterPodTemplate=template, cluster=cluster_spec(**cluster))


@pytest.mark.parametrize(
    ("manifest", "comes_back"),
    [
        (with_own_command("light"), False),
        (with_own_command(None, "OnFailure"), False),
        (with_own_command(None), True),
        (with_own_command("light", gcsFaultToleranceOptions={"redisAddress": "redis:6379"}), True),
        (with_own_command("light", enableInTreeAutoscaling=True), True),
    ],
)
async def test_a_command_that_no_permit_holds_finds_no_new_head_while_the_operator_is_away(
    manifest, comes_back
):
    async with world() as w:
        job = w.apply(manifest)
        await reaches(w, job, "Running")
        w.crash(away_seconds=120)
        w.kubelet.kill(w.pods(HEADS)[0])
        await asyncio.sleep(100)
        assert bool(w.ray.heads) == comes_back


async def test_a_submitter_template_emptied_mid_run_does_not_hold_up_the_clean_up():
    async with world() as w:
        job = w.apply(ray_job(entrypoint=FOREVER, shutdownAfterJobFinishes=True))
        await running(w, job)
        job.edit(submitterPodTemplate={"spec": {"containers": []}})
        w.kubelet.kill(w.pods(HEADS)[0])
        await ends(w, job, "Failed", runs=1)
        await w.until(lambda: not w.server.list(RAY_CLUSTER))
        assert [line for line in w.trace.logs if line["level"] == "error"] == []
