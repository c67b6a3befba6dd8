"""Network policies, TLS and a gang scheduler on a real API server, under the shipped rights."""

import pytest

from e2e.harness.api import Api
from e2e.harness.extensions import CertManager, serve
from e2e.harness.kube import condition, is_true, name_of
from e2e.harness.manifests import ray_cluster
from e2e.local.control_plane import control_plane
from raycontroller.cluster.concerns.certificates import CERTIFICATE, ISSUER
from raycontroller.scheduling.volcano import POD_GROUP

RECHECK_SECONDS = 60  # Twice the longest that the operator takes to find a new API.


@pytest.fixture(scope="module")
def api():
    """Its own, since what is installed here must be missing at first."""
    with control_plane() as plane:
        yield Api(plane.cluster)


@pytest.mark.operator("--batch-scheduler=volcano")
def test_a_cluster_names_the_apis_that_it_lacks_and_starts_once_they_are_installed(
    kube, operator, kubelet, tmp_path
):
    dns = {"egressRules": [{"to": [{"namespaceSelector": {}}], "ports": [{"port": 53}]}]}
    kube.apply(ray_cluster(tlsOptions={"enabled": True}, networkPolicy={"worker": dns}))

    def says():
        return condition(kube.get("raycluster", "small"), "Ready")["message"]

    kube.wait(lambda: "needs cert-manager" in says() and str(POD_GROUP) in says())
    assert not kube.pods()

    serve(kube, ISSUER, CERTIFICATE, POD_GROUP)
    kube.wait(lambda: len(kube.list("certificates")) == 3, RECHECK_SECONDS)
    assert not kube.pods()
    signer = CertManager(kube, tmp_path)
    kubelet.run()

    def is_at_rest():
        addresses = kube.get("certificate", "ray-worker-cert-small")["spec"]["ipAddresses"]
        is_ready = is_true(kube.get("raycluster", "small"), "Ready")
        return not signer.issue() and len(addresses) == 2 and is_ready

    kube.wait(is_at_rest, RECHECK_SECONDS)
    assert kube.get(str(POD_GROUP), "ray-small-pg")["spec"]["minMember"] == 2
    policies = kube.list("networkpolicies")
    assert list(map(name_of, policies)) == ["small-head", "small-workers-workers"]
    # The server's defaults were not taken for somebody's edit.
    assert [each["metadata"]["generation"] for each in policies] == [1, 1]

    kube.delete("raycluster", "small")
    kube.wait(lambda: not kube.list("networkpolicies"))
