"""A rolling update on real Ray."""

from e2e.harness.kube import is_true, name_of
from e2e.harness.manifests import ray_cluster

WORKERS = "ray.io/node-type=worker"

# The first task runs until the test lets it end, and is never retried.
DRIVER = """
import os, pathlib, time, ray

@ray.remote(max_retries=0)
def edition():
    pathlib.Path("/tmp/started").touch()
    while "EDITION" not in os.environ and not os.path.exists("/tmp/finish"):
        time.sleep(0.1)
    return os.environ.get("EDITION", "first")

ray.init()
first = ray.get(edition.remote())
pathlib.Path("/tmp/result").write_text(first + " " + ray.get(edition.remote()))
"""
IS_DRAINING = """
from ray._raylet import GcsClient
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.core.generated.autoscaler_pb2 import NodeStatus
nodes = get_cluster_resource_state(GcsClient(address="127.0.0.1:6379")).node_states
assert any(node.status == NodeStatus.DRAINING for node in nodes)
"""


def test_a_running_task_finishes_through_a_rolling_change(kube, operator):
    cluster = ray_cluster()
    cluster["metadata"]["annotations"] = {"raycontroller/rolling-update": "1"}
    kube.apply(cluster)
    ready = kube.wait_for("raycluster", "small", lambda found: is_true(found, "Ready"))
    head, (old,) = ready["status"]["head"]["podName"], kube.pods(WORKERS)
    kube.exec(head, "bash", "-c", 'python -c "$0" </dev/null >/tmp/driver.log 2>&1 &', DRIVER)
    kube.wait(lambda: kube.exec(old, "ls", "/tmp/started"))

    (group,) = cluster["spec"]["workerGroupSpecs"]
    group["template"]["spec"]["containers"][0]["env"] = [{"name": "EDITION", "value": "second"}]
    kube.apply(cluster)
    kube.wait(lambda: kube.events("DrainingWorkerPod"))
    kube.wait(lambda: kube.exec(head, "python", "-c", IS_DRAINING) is not None)
    assert list(map(name_of, kube.pods(WORKERS))) == [name_of(old)]

    kube.exec(old, "touch", "/tmp/finish")
    assert kube.wait(lambda: kube.exec(head, "cat", "/tmp/result")) == "first second"
    kube.wait_gone("pod", old)
    done = kube.wait_for(
        "raycluster", "small", lambda c: is_true(c, "Ready") and "outdatedPods" not in c["status"]
    )
    assert done["status"]["head"]["podName"] == head
