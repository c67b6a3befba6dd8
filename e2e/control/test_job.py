"""RayJobs and RayCronJobs on a real API server, with its Job controller and garbage collector."""

import pytest

from e2e.harness.jobs import jobs_api
from e2e.harness.kube import condition, is_true
from e2e.harness.kubelet import listen_address
from e2e.harness.manifests import cluster_spec, pod_template, ray_job
from e2e.local.cache import REPOSITORY

pytestmark = pytest.mark.shared_operator

CRON_EXAMPLE = REPOSITORY / "manifests/examples/cronjob.yaml"


def reaches(kube, state):
    found = kube.wait_for("rayjob", "small", lambda j: j["status"]["jobDeploymentStatus"] == state)
    return found["status"]


def dashboard(kube):
    [head] = kube.wait(lambda: kube.pods("ray.io/node-type=head"))
    return jobs_api(listen_address(head), 8265)


def test_the_submitter_starts_with_the_head_and_is_permitted_only_with_the_workers(
    kube, kubelet, operator
):
    kube.apply(ray_job(shutdownAfterJobFinishes=True))
    with dashboard(kube) as ray:
        kubelet.ready(kube.pods("ray.io/node-type=head")[0])
        [submitter] = kube.wait(lambda: kube.pods("job-name=small"))
        kube.stays(lambda: not ray.packages, 0.5)
        kubelet.run()
        kube.wait(lambda: ray.packages)
        status = reaches(kube, "Running")
        cluster = status["rayClusterName"]
        assert (
            status["dashboardURL"] == f"{cluster}-head-svc.{kube.namespace}.svc.cluster.local:8265"
        )
        assert (
            kube.get("service", "small-head-svc")["spec"]["selector"]["ray.io/cluster"] == cluster
        )

        ray.jobs[status["jobId"]] = {"status": "SUCCEEDED", "end_time": 1}
        kube.kubectl("wait", "--for=condition=Complete", "rayjob/small")
        kube.stays(lambda: kube.find("raycluster", cluster), 0.5)  # The log is not whole yet.
        kubelet.exit(submitter, 0)
        kube.wait_gone("raycluster", cluster)
    assert kube.get("job", "small")
    kube.wait(lambda: kube.events("CreatedRayJobSubmitter") and kube.events("DeletedRayCluster"))


def test_a_request_that_ray_refuses_fails_at_once_with_rays_words(kube, kubelet, operator):
    kube.apply(ray_job(submissionMode="HTTPMode", cluster=cluster_spec(None)))
    with dashboard(kube) as ray:
        ray.refusal = 400, "TypeError: pip must be a list"
        kubelet.run()
        status = reaches(kube, "Failed")
    assert status["reason"] == "SubmissionFailed"
    assert "pip must be a list" in status["message"]


def test_a_users_command_that_fails_is_a_failed_submission(kube, kubelet, operator):
    template = pod_template("mine")
    template["spec"]["containers"][0]["command"] = ["false"]
    kube.apply(ray_job(submitterPodTemplate=template, submitterConfig={"backoffLimit": 0}))
    with dashboard(kube):
        kubelet.run(lambda pod: "job-name" not in pod["metadata"]["labels"])
        [pod] = kube.wait(lambda: kube.pods("job-name=small"))
        assert pod["spec"]["containers"][0]["command"] == ["false"]
        assert [each["name"] for each in pod["spec"]["initContainers"]] == ["wait-for-permit"]
        kubelet.exit(pod, 3)
        status = reaches(kube, "Failed")
    assert status["reason"] == "SubmissionFailed"
    assert "code 3" in status["message"]


def test_a_submitter_that_would_wait_for_ever_is_ended(kube, kubelet, operator):
    kubelet.run(lambda pod: pod["metadata"]["labels"].get("ray.io/node-type") != "worker")
    kube.apply(ray_job())
    kube.wait(lambda: kube.pods("job-name=small"))
    kube.patch("rayjob", "small", {"spec": {"preRunningDeadlineSeconds": 1}})
    assert reaches(kube, "Failed")["reason"] == "PreRunningDeadlineExceeded"
    kube.wait_for("job", "small", lambda job: is_true(job, "Failed"))


def test_a_refused_submitter_is_named_and_can_be_mended(kube, kubelet, operator):
    kubelet.run()
    template = pod_template("Not_A_Name")
    kube.apply(ray_job(submitterPodTemplate=template))
    kube.wait_for("rayjob", "small", lambda job: "Not_A_Name" in job["status"]["message"])
    kube.apply(ray_job(submitterPodTemplate=pod_template("fine")))
    reaches(kube, "Running")


def test_a_bad_schedule_is_named_and_once_mended_starts_jobs(kube, operator):
    kube.apply_file(CRON_EXAMPLE)
    kube.patch("raycronjob", "nightly", {"spec": {"schedule": "61 * * * *"}})
    kube.wait_for("raycronjob", "nightly", lambda c: "minute" in condition(c, "Ready")["message"])
    kube.wait(lambda: kube.events("InvalidRayCronJobSpec"))
    kube.patch("raycronjob", "nightly", {"spec": {"schedule": "@every 1s"}})
    cron = kube.wait_for("raycronjob", "nightly", lambda c: c["status"]["active"])
    [job] = kube.list("rayjobs", "ray.io/cronjob-name=nightly")
    assert cron["status"]["active"][0]["uid"] == job["metadata"]["uid"]
