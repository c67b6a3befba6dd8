"""The validating webhooks as the overlay configures them, called by a real API server."""

import ssl
from base64 import b64encode

import pytest
import yaml

from e2e.harness.api import ApiError
from e2e.harness.certificates import issue
from e2e.harness.manifests import ray_cluster, ray_job, worker_group
from e2e.local.cache import REPOSITORY
from e2e.local.processes import free_port

ON = {"ENABLE_WEBHOOKS": "true"}
LOOPBACK = ["IP:127.0.0.1"]


def overlay(kube):
    built = kube.kubectl("kustomize", REPOSITORY / "manifests/webhooks")
    return {each["kind"]: each for each in yaml.safe_load_all(built)}


def twins(name):
    return ray_cluster(name, workerGroupSpecs=[worker_group(), worker_group()])


def refusal(write, *arguments):
    try:
        write(*arguments)
    except ApiError as error:
        return str(error)
    return ""


def test_new_faults_are_refused_and_old_ones_block_nothing(kube, new_operator, request, tmp_path):
    faulty = twins("faulty")
    faulty["metadata"]["finalizers"] = ["example.com/keep"]
    kube.create(faulty)
    authority, port = issue(tmp_path / "authority"), free_port()
    served = issue(tmp_path / "served", LOOPBACK, authority)
    operator = new_operator()
    operator.start(
        f"--webhook-bind-address=127.0.0.1:{port}", f"--webhook-cert-dir={served}", env=ON
    )
    configuration = overlay(kube)["ValidatingWebhookConfiguration"]
    configuration["metadata"] = {"name": kube.namespace}
    for hook in configuration["webhooks"]:
        hook["namespaceSelector"] = {"matchLabels": {"kubernetes.io/metadata.name": kube.namespace}}
        hook["clientConfig"] = {
            "url": f"https://127.0.0.1:{port}{hook['clientConfig']['service']['path']}",
            "caBundle": b64encode((authority / "tls.crt").read_bytes()).decode(),
        }
    kube.create(configuration)
    request.addfinalizer(lambda: kube.delete("validatingwebhookconfigurations", kube.namespace))

    trial = f"{kube.path('rayclusters')}?dryRun=All"
    said = kube.wait(lambda: refusal(kube.api.send, "POST", trial, twins("new")))
    assert "spec.workerGroupSpecs[1].groupName" in said
    assert "spec.submissionMode" in refusal(kube.create, ray_job(submissionMode="HttpMode"))
    kube.create(ray_job())
    kube.wait(lambda: kube.pods())  # The operator's own writes pass too.

    kube.patch("raycluster", "faulty", {"spec": {"suspend": True}})
    worse = [{"op": "add", "path": "/spec/workerGroupSpecs/0/minReplicas", "value": 99}]
    assert "minReplicas" in refusal(kube.patch, "raycluster", "faulty", worse)

    issue(served, LOOPBACK, authority)
    presented = ssl.get_server_certificate(("127.0.0.1", port))
    assert presented == (served / "tls.crt").read_text()
    (served / "tls.key").write_text("half written")
    assert ssl.get_server_certificate(("127.0.0.1", port)) == presented

    operator.kill()
    kube.delete("raycluster", "faulty")
    kube.patch("raycluster", "faulty", {"metadata": {"finalizers": None}})
    kube.wait_gone("raycluster", "faulty")
    kube.patch("rayjob", "small", {"metadata": {"finalizers": None}})


def test_the_overlay_names_one_service_throughout(kube):
    built = overlay(kube)
    configuration = built["ValidatingWebhookConfiguration"]
    assert configuration["metadata"]["annotations"] == {
        "cert-manager.io/inject-ca-from": "default/raycontroller-webhooks"
    }
    services = [hook["clientConfig"]["service"] for hook in configuration["webhooks"]]
    hosts = {f"{service['name']}.{service['namespace']}.svc" for service in services}
    assert hosts == set(built["Certificate"]["spec"]["dnsNames"])


@pytest.mark.parametrize("content", [None, "no certificate"])
def test_a_certificate_that_cannot_be_used_is_named_in_one_line(new_operator, tmp_path, content):
    for name in ("tls.crt", "tls.key") if content else ():
        (tmp_path / name).write_text(content)
    operator = new_operator()
    operator.start(f"--webhook-cert-dir={tmp_path}", env=ON, wait=False)
    assert operator.wait_for_exit() == 1
    (line,) = operator.log().splitlines()
    assert f"cannot use tls.crt and tls.key in {tmp_path}" in line
