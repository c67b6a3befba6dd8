"""Taking over what KubeRay left, without KubeRay. `e2e/ray/test_takeover.py` uses the real one."""

import json
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from e2e.harness.kube import is_true, name_of
from e2e.harness.kubelet import listen_address
from e2e.harness.manifests import ray_cluster, ray_job, ray_service
from e2e.harness.servers import running
from e2e.harness.takeover import LeftByKubeRay, footprint

APPLICATION = {"name": "app", "import_path": "app:app"}


@pytest.fixture
def left(kube, kubelet):
    return LeftByKubeRay(kube, kubelet)


@pytest.fixture
def ray(kube):
    """Has a cluster's head answer GETs from a table. Returns the list of its other requests."""
    with ExitStack() as stack:

        def answer(cluster, replies):
            commands = []

            class Handler(BaseHTTPRequestHandler):
                def do_GET(self):
                    reply = replies.get(self.path.partition("?")[0])
                    self.send_response(404 if reply is None else 200)
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())

                def do_POST(self):
                    commands.append(f"{self.command} {self.path}")
                    self.send_error(500)

                do_PUT = do_DELETE = do_POST

            [head] = kube.pods(f"ray.io/cluster={name_of(cluster)},ray.io/node-type=head")
            for port in (8265, 8000):
                server = ThreadingHTTPServer((listen_address(head), port), Handler)
                stack.enter_context(running(server))
            return commands

        yield answer


@pytest.mark.parametrize("strategy", ["None", "Recreate"])
def test_a_cluster_keeps_its_pods_and_new_ones_can_join_it(kube, left, new_operator, strategy):
    left.cluster(ray_cluster(workers=2, upgradeStrategy={"type": strategy}))
    before = footprint(kube)
    new_operator().start()
    kube.wait_for("raycluster", "small", lambda cluster: is_true(cluster, "Ready"))
    kube.stays(lambda: footprint(kube) == before)

    lost = kube.pods("ray.io/node-type=worker")[0]
    kube.delete("pod", lost, now=True)
    [new] = kube.wait(lambda: [p for p in kube.pods() if f"pods/{name_of(p)}" not in before])
    assert "RAY_AUTH_TOKEN" not in json.dumps(new["spec"]), "its head has no token"

    kube.patch("raycluster", "small", {"spec": {"suspend": True}})
    kube.wait(lambda: not kube.pods())


def test_a_running_job_is_not_submitted_again_and_gets_its_verdict(
    kube, kubelet, left, ray, new_operator
):
    cluster = left.job(ray_job(), "small-x7")
    state = {"status": "RUNNING", "submission_id": "small-x7", "entrypoint": "x", "message": "seen"}
    commands = ray(cluster, {"/api/jobs/small-x7": state})
    before = footprint(kube)
    new_operator().start()
    kube.wait_for("rayjob", "small", lambda job: job["status"]["message"] == "seen")
    kube.stays(lambda: footprint(kube) == before)

    state["status"] = "SUCCEEDED"
    kubelet.exit(kube.pods("job-name=small")[0], 0)
    job = kube.wait_for("rayjob", "small", lambda job: job["status"]["endTime"])
    assert (job["status"]["jobDeploymentStatus"], job["status"]["jobId"]) == (
        "Complete",
        "small-x7",
    )
    assert commands == []


def test_a_service_starts_no_upgrade_until_it_is_edited(kube, left, ray, new_operator):
    cluster = left.service(ray_service("small", {"applications": [APPLICATION]}), "app")
    applications = {"app": {"status": "RUNNING", "deployed_app_config": APPLICATION}}
    commands = ray(
        cluster, {"/api/serve/applications/": {"applications": applications}, "/-/healthz": ""}
    )
    before = footprint(kube)
    new_operator().start()
    service = kube.wait_for("rayservice", "small", lambda service: is_true(service, "UpToDate"))
    assert is_true(service, "Ready")
    kube.stays(lambda: footprint(kube) == before)
    assert commands == []

    image = "/spec/rayClusterConfig/headGroupSpec/template/spec/containers/0/image"
    kube.patch("rayservice", "small", [{"op": "replace", "path": image, "value": "newer"}])
    kube.wait(lambda: len(kube.list("rayclusters")) == 2)
