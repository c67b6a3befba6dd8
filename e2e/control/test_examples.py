"""Every example is taken by the API server as it stands, and acted on."""

import pytest

from e2e.harness.kube import is_true
from e2e.local.cache import REPOSITORY

pytestmark = pytest.mark.shared_operator

EXAMPLES = sorted((REPOSITORY / "manifests/examples").glob("*.yaml"))


@pytest.mark.usefixtures("operator")
@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.name)
def test_an_example_gets_a_ready_cluster(kube, kubelet, file):
    kubelet.run()
    kube.kubectl("apply", "--validate=strict", "--filename", file)
    for cron in kube.list("raycronjobs"):  # Its tick may be hours away.
        job = {"apiVersion": "ray.io/v1", "kind": "RayJob", "metadata": {"name": "tick"}}
        kube.create(job | {"spec": cron["spec"]["jobTemplate"]})

    kube.wait(lambda: any(is_true(each, "Ready") for each in kube.list("rayclusters")))
