"""Real Ray starts in our Pods, under each way of authenticating."""

import base64

import pytest

from e2e.harness import ray
from e2e.harness.accounts import token_of
from e2e.harness.api import ApiError
from e2e.harness.kube import is_true, name_of
from e2e.harness.manifests import ray_cluster
from e2e.local.images import OLD_RAY_VERSION

pytestmark = pytest.mark.usefixtures("operator")


def ask(kube, token="", method="GET", body=None):
    """The status code of a request to the Jobs API."""
    headers = {"X-Ray-Authorization": f"Bearer {token}"} if token else {}
    headers["Content-Type"] = "application/json"
    try:
        return kube.proxy(
            "services/small-head-svc:dashboard", "/api/jobs/", method, body, headers
        ).status
    except ApiError as error:
        return error.status


def test_a_manifest_silent_on_tokens_starts_protected_whatever_version_it_claims(kube, operator):
    manifest = ray_cluster(rayVersion="2.9.0")
    head = manifest["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    head["envFrom"] = [{"configMapRef": {"name": "settings", "optional": True}}]
    # The shell expands this, and the worker's probes then run inside its container.
    manifest["spec"]["workerGroupSpecs"][0]["rayStartParams"]["node-ip-address"] = "`hostname -i`"
    ray.start(kube, manifest)
    token = base64.b64decode(kube.get("secret", "small")["data"]["auth_token"]).decode()

    assert ask(kube, token, "POST", {"entrypoint": "true"}) == 200  # At once: ready means ready.
    assert ask(kube) == 401
    assert [ray.run_task(kube)] == [name_of(pod) for pod in ray.workers(kube)]
    command_lines = kube.exec(ray.head(kube), "ps", "-eww", "-o", "args")
    seen = [operator.log(), kube.events(), kube.list("rayclusters"), kube.pods(), command_lines]
    assert token not in str(seen)


def test_an_older_ray_starts_open_and_a_worker_may_bring_its_own_command(kube):
    manifest = ray_cluster(version=OLD_RAY_VERSION, rayVersion="2.61.0")
    manifest["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"][0] |= {
        "command": ["bash", "-c", "exec $KUBERAY_GEN_RAY_START_CMD # ray start"]
    }
    ray.start(kube, manifest)

    assert ask(kube, method="POST", body={"entrypoint": "true"}) == 200
    [worker] = ray.workers(kube)
    assert [each["name"] for each in worker["spec"]["initContainers"]] == ["wait-gcs-ready"]
    assert ray.run_task(kube) == name_of(worker)


def test_a_users_secret_is_the_token(kube):
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "mine"}}
    kube.apply(secret | {"stringData": {"auth_token": "open-sesame"}})
    ray.start(
        kube, ray_cluster(workers=None, version=OLD_RAY_VERSION, authOptions={"secretName": "mine"})
    )

    assert [ask(kube, token) for token in ("open-sesame", "other", "")] == [200, 403, 401]
    assert [name_of(each) for each in kube.list("secrets")] == ["mine"]


def test_a_worker_waits_unready_for_its_head_and_stops_when_told_to(kube):
    manifest = ray_cluster()
    manifest["spec"]["headGroupSpec"]["template"]["spec"]["nodeSelector"] = {"no": "such-node"}
    grace = {"terminationGracePeriodSeconds": 3600}
    manifest["spec"]["workerGroupSpecs"][0]["template"]["spec"] |= grace
    kube.apply(manifest)
    worker = kube.wait(lambda: ray.workers(kube)[0])
    kube.wait(lambda: "Waiting for the head" in kube.logs(worker))
    assert not is_true(kube.get("pod", worker), "Ready")

    kube.delete("pod", worker)
    kube.wait_gone("pod", worker)


@pytest.fixture
def may_review_tokens(kube):
    """Ray asks Kubernetes who a caller is, which takes a cluster-wide right."""
    name, account = kube.namespace, f"--serviceaccount={kube.namespace}:default"
    kube.kubectl(
        "create", "clusterrolebinding", name, "--clusterrole=system:auth-delegator", account
    )
    yield
    kube.kubectl("delete", "clusterrolebinding", name)


@pytest.mark.usefixtures("may_review_tokens")
def test_kubernetes_decides_whose_token_is_good(kube):
    rule = {"apiGroups": ["ray.io"], "resources": ["rayclusters"], "verbs": ["ray:write"]}
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "rules": [rule]}
    kube.apply(role | {"metadata": {"name": "ray"}})
    kube.kubectl(
        "create", "rolebinding", "ray", "--role=ray", f"--serviceaccount={kube.namespace}:default"
    )
    kube.kubectl("create", "serviceaccount", "stranger")
    ray.start(kube, ray_cluster(authOptions={"enableK8sTokenAuth": True}))

    tokens = token_of(kube, "default"), token_of(kube, "stranger"), ""
    assert [ask(kube, token) for token in tokens] == [200, 403, 401]
    assert kube.list("secrets") == []
