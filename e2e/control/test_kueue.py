"""A real Kueue queues our RayJobs. Set KUEUE to its manager, and KUEUE_CONFIG to its `config/`."""

import os
from pathlib import Path

import pytest

from e2e.harness import kueue
from e2e.harness.api import Api
from e2e.harness.jobs import jobs_api
from e2e.harness.kube import is_true, name_of
from e2e.harness.kubelet import listen_address
from e2e.harness.manifests import ray_job
from e2e.local.control_plane import control_plane

pytestmark = pytest.mark.skipif(
    not (os.environ.get("KUEUE") and os.environ.get("KUEUE_CONFIG")),
    reason="needs KUEUE and KUEUE_CONFIG",
)


@pytest.fixture(scope="module")
def api():
    with control_plane() as plane:
        kueue.start(plane, Path(os.environ["KUEUE"]), Path(os.environ["KUEUE_CONFIG"]))
        yield Api(plane.cluster)


def set_up_room_for_one_job(kube):
    quotas = [{"name": "cpu", "nominalQuota": "1"}, {"name": "memory", "nominalQuota": "10Gi"}]
    flavors = [{"name": "fast", "resources": quotas}]
    queue = {
        "namespaceSelector": {},
        "preemption": {"withinClusterQueue": "LowerPriority"},
        "resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": flavors}],
    }
    for kind, name, fields in [
        ("ResourceFlavor", "fast", {"spec": {"nodeLabels": {"pool": "fast"}}}),
        ("ClusterQueue", "all", {"spec": queue}),
        ("LocalQueue", "team", {"spec": {"clusterQueue": "all"}}),
        ("WorkloadPriorityClass", "urgent", {"value": 100}),
    ]:
        manifest = {"apiVersion": kueue.API_VERSION, "kind": kind, "metadata": {"name": name}}
        kube.wait(lambda body=manifest | fields: kube.apply(body))


def queued(name, **labels):
    job = ray_job(name, shutdownAfterJobFinishes=True)
    job["metadata"]["labels"] = {f"kueue.x-k8s.io/{k}": v for k, v in labels.items()}
    job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] = "team"
    return job


def reaches(kube, job, state):
    found = kube.wait_for("rayjob", job, lambda j: j["status"]["jobDeploymentStatus"] == state)
    return found["status"]


def pods_of(kube, job, status):
    nodes = kube.list("pods", f"ray.io/cluster={status['rayClusterName']}")
    return nodes + kube.list("pods", f"job-name={job}")


def test_a_job_is_admitted_preempted_and_admitted_again(kube, kubelet, operator):
    set_up_room_for_one_job(kube)
    kubelet.run(finish_deletions=False)
    kube.wait(lambda: kube.create(queued("low")))
    first = reaches(kube, "low", "Running")
    kube.wait(lambda: len(pods_of(kube, "low", first)) == 3)

    # The quota is held for as long as a Pod of the preempted job is left.
    kube.create(queued("high", **{"priority-class": "urgent"}))
    reaches(kube, "low", "Suspending")
    reaches(kube, "high", "Suspended")
    kube.wait(lambda: not kube.pods())
    kube.stays(lambda: kube.get("rayjob", "high")["spec"]["suspend"] and not kube.pods())
    kubelet.run()
    reaches(kube, "low", "Suspended")
    assert pods_of(kube, "low", first) == []

    high = reaches(kube, "high", "Running")
    [head] = kube.pods("ray.io/node-type=head")
    with jobs_api(listen_address(head), 8265) as ray:
        kube.wait(lambda: ray.packages)
        ray.jobs[high["jobId"]] = {"status": "SUCCEEDED"}
        reaches(kube, "high", "Complete")
    [workload] = [each for each in kube.list("workloads") if "high" in name_of(each)]
    kube.wait_for("workload", workload, lambda found: is_true(found, "Finished"))

    second = reaches(kube, "low", "Running")
    assert second["rayClusterName"] != first["rayClusterName"]
    assert second["failed"] == 0
    pods = kube.wait(lambda: len(found := pods_of(kube, "low", second)) == 3 and found)
    assert [pod["spec"]["nodeSelector"] for pod in pods] == [{"pool": "fast"}] * 3
