"""RayJobs on real Ray. Jobs that need no cluster of their own share one."""

import shlex

import pytest

from e2e.harness import ray
from e2e.harness.kube import is_true
from e2e.harness.manifests import cluster_spec, mount_files, pod_template, ray_cluster, ray_job
from e2e.local.cache import REPOSITORY
from e2e.local.images import OLD_RAY_VERSION

EXAMPLE = REPOSITORY / "manifests/examples/job.yaml"
SHARED = {"ray.io/cluster": "small"}
AWKWARD = 'it\'s "a" $HOME $(PYTHONUNBUFFERED) $$ `id` \\ żółć 日本\nsecond line'
UNTIL_RELEASED = "echo first; until [ -e /tmp/release ]; do sleep 0.1; done; echo last"


def reaches(kube, job, **wanted):
    def matches(found):
        return all(found["status"].get(name) == value for name, value in wanted.items())

    return kube.wait_for("rayjob", job, matches)["status"]


def completes(kube, job):
    ended = kube.wait_for("rayjob", job, lambda found: found["status"].get("endTime"))
    assert is_true(ended, "Complete"), ended["status"]
    return ended["status"]


def whole_log(kube, job):
    kube.wait_for("job", job, lambda found: is_true(found, "Complete"))
    [pod] = [p for p in kube.pods(f"job-name={job}") if p["status"]["phase"] == "Succeeded"]
    return kube.logs(pod)


def head_of(kube, job):
    cluster = kube.get("rayjob", job)["status"]["rayClusterName"]
    [pod] = kube.pods(f"ray.io/cluster={cluster},ray.io/node-type=head")
    return pod


def on_head(kube, pod, command):
    return kube.exec(pod, "bash", "-c", command, container="ray-head")


def ask_ray(kube, pod, path, method="GET"):
    token = on_head(kube, pod, "printenv RAY_AUTH_TOKEN").strip()
    target, headers = (
        f"pods/{pod['metadata']['name']}:8265",
        {"X-Ray-Authorization": f"Bearer {token}"},
    )
    return kube.proxy(target, path, method, headers=headers).json()


def echoing(name, **fields):
    entrypoint = f"true && printf %s {shlex.quote(AWKWARD)}"
    return ray_job(name, entrypoint, metadata={"note": AWKWARD}, jobId=name, **fields)


def assert_intact(kube, head, manifest):
    spec = manifest["spec"]
    known = ask_ray(kube, head, f"/api/jobs/{spec['jobId']}")
    assert (known["entrypoint"], known["metadata"]) == (spec["entrypoint"], spec["metadata"])


def test_the_example_runs_on_its_worker_and_its_log_outlasts_the_cluster(kube, operator):
    kube.apply_file(EXAMPLE)
    status = completes(kube, "hello")
    kube.wait_gone("raycluster", status["rayClusterName"])
    assert f"20 + 22 = 42, says {status['rayClusterName']}-workers" in whole_log(kube, "hello")


def test_jobs_on_a_shared_cluster_get_rays_verdict_whatever_befalls_others(kube, operator):
    ray.start(kube, ray_cluster(workers=None))
    head = ray.head(kube)

    uploading = pod_template("submitter")
    uploading["spec"]["containers"][0]["env"] = [{"name": "WHO", "value": "the world"}]
    kube.apply(mount_files(uploading, "code", {"hello.sh": 'echo "hello, $1"'}))
    custom = pod_template("submitter")
    custom["spec"]["containers"][0]["command"] = [
        *("bash", "-c"),
        "ray job submit --address=http://$RAY_DASHBOARD_ADDRESS --no-wait"
        " --submission-id=$RAY_JOB_SUBMISSION_ID -- true",
    ]
    awkward = [
        echoing("by-pod", clusterSelector=SHARED),
        echoing("by-http", clusterSelector=SHARED, submissionMode="HTTPMode"),
    ]
    for manifest in [
        *awkward,
        ray_job("custom", "", clusterSelector=SHARED, submitterPodTemplate=custom),
        ray_job(
            *("upload", 'true \\&\\& sh hello.sh "$WHO"'),
            clusterSelector=SHARED,
            submitterPodTemplate=uploading,
            runtimeEnvYAML="working_dir: /code",
        ),
        ray_job(
            "missing",
            clusterSelector=SHARED,
            runtimeEnvYAML="working_dir: /nowhere",
            submitterConfig={"backoffLimit": 0},
        ),
        ray_job("patient", UNTIL_RELEASED, clusterSelector=SHARED),
    ]:
        kube.apply(manifest)

    for manifest in awkward:
        completes(kube, manifest)
        assert_intact(kube, head, manifest)
    assert AWKWARD in whole_log(kube, "by-pod")
    completes(kube, "custom")
    assert "hello, the world" in whole_log(kube, "upload")
    assert "/nowhere" in reaches(kube, "missing", reason="SubmissionFailed")["message"]

    # The log is live, the submitter is replaceable, and the operator need not be there.
    def following():
        [pod] = kube.pods("job-name=patient")
        return "first" in kube.logs(pod).splitlines() and pod

    deleted = kube.wait(following)
    kube.delete("job", "patient")
    kube.wait_gone("pod", deleted)
    evicted = kube.wait(following)
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction"}
    eviction["metadata"] = {"name": evicted["metadata"]["name"]}
    kube.api.send("POST", kube.path("pod", evicted, "eviction"), eviction)
    kube.wait_gone("pod", evicted)
    kube.wait(following)
    operator.kill()
    on_head(kube, head, "touch /tmp/release")
    lines = whole_log(kube, "patient").splitlines()
    assert [line for line in lines if line in ("first", "last")] == ["first", "last"]
    operator.start()
    assert completes(kube, "patient")["jobStatus"] == "SUCCEEDED"
    runs = [job["entrypoint"] for job in ask_ray(kube, head, "/api/jobs/")]
    assert runs.count(UNTIL_RELEASED) == 1


def test_a_sidecar_passes_text_intact_and_a_stopped_job_is_complete_and_cleaned_up(kube, operator):
    manifest = echoing(
        "side", cluster=cluster_spec(None, OLD_RAY_VERSION), submissionMode="SidecarMode"
    )
    manifest["spec"]["entrypoint"] += "; echo; sleep 600"
    manifest["spec"] |= {"shutdownAfterJobFinishes": True, "ttlSecondsAfterFinished": 1}
    kube.apply(manifest)
    reaches(kube, "side", jobStatus="RUNNING")
    head = head_of(kube, "side")
    assert_intact(kube, head, manifest)
    kube.wait(lambda: AWKWARD in kube.logs(head, "ray-job-submitter"))
    ask_ray(kube, head, "/api/jobs/side/stop", "POST")
    status = completes(kube, "side")
    assert (status["jobStatus"], status["succeeded"], status["failed"]) == ("STOPPED", 0, 0)
    kube.wait_gone("raycluster", status["rayClusterName"])


@pytest.mark.parametrize("mode", ["K8sJobMode", "HTTPMode", "SidecarMode", "InteractiveMode"])
def test_losing_the_head_fails_the_attempt_and_never_runs_it_again(kube, operator, redis, mode):
    server = redis.address.replace(":", "/")
    entrypoint = f'bash -c "exec 3<>/dev/tcp/{server}; echo INCR runs >&3; sleep 600"'
    kube.apply(ray_job("once", entrypoint, cluster_spec(None), submissionMode=mode))
    if mode == "InteractiveMode":
        reaches(kube, "once", jobDeploymentStatus="Waiting")
        submit = "RAY_AUTH_MODE=token ray job submit --address=http://127.0.0.1:8265 --no-wait"
        on_head(kube, head_of(kube, "once"), f"{submit} --submission-id=mine -- {entrypoint}")
        kube.patch("rayjob", "once", {"spec": {"jobId": "mine"}})
    reaches(kube, "once", jobStatus="RUNNING")
    kube.wait(lambda: redis.cli("get", "runs").strip() == "1")

    head = head_of(kube, "once")
    kube.delete("pod", head)
    status = reaches(kube, "once", jobDeploymentStatus="Failed")
    assert (status["reason"], status["failed"]) == ("AppFailed", 1)
    if mode in ("K8sJobMode", "HTTPMode"):  # Where KubeRay would submit again.
        kube.wait(
            lambda: (
                is_true(new := head_of(kube, "once"), "Ready")
                and new["metadata"]["uid"] != head["metadata"]["uid"]
            )
        )
        if mode == "K8sJobMode":
            kube.wait_for("job", "once", lambda found: not found["status"].get("active"))
        assert ask_ray(kube, head_of(kube, "once"), "/api/jobs/") == []
    assert redis.cli("get", "runs").strip() == "1"
