"""The two ways to run the operator, whichever the other tests use."""

import pytest

from e2e.harness.deployed import DeployedOperator
from e2e.harness.manifests import cluster_spec, ray_job
from e2e.harness.operator import Operator


@pytest.mark.timeout(600)
@pytest.mark.parametrize("way", ["deployed", "kubeconfig"])
def test_a_job_runs_to_its_end_and_sigterm_releases_the_lease(kube, tmp_path, way, request):
    log = tmp_path / "operator.log"
    if way == "deployed":
        operator = DeployedOperator(kube, log)
    else:
        operator = Operator(kube.cluster.kubeconfig, kube.namespace, log)
    request.addfinalizer(operator.kill)
    kube.alarms.append(operator.raise_if_crashed)
    operator.start("--enable-leader-election", f"--leader-election-namespace={kube.namespace}")

    kube.apply(ray_job(cluster=cluster_spec(workers=None), submissionMode="HTTPMode"))
    job = kube.wait_for("rayjob", "small", lambda job: job["status"]["endTime"])
    assert job["status"]["jobStatus"] == "SUCCEEDED"
    complete = 'kuberay_job_deployment_status{deployment_status="Complete"'
    kube.wait(lambda: complete in operator.metrics())

    assert operator.stop() == 0
    assert not kube.get("lease", "ray-operator-leader")["spec"].get("holderIdentity")
