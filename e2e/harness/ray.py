"""Looking at a real Ray cluster: its Pods, and programs that run on it."""

from e2e.harness.api import Json
from e2e.harness.kube import Kube, is_true

# Leaving at once saves the second or two that a driver takes to say goodbye.
_DRIVER = """
import os, ray
ray.init(namespace="tests", log_to_driver=False)
{program}
print(end="", flush=True)
os._exit(0)
"""
_WHERE = "print(ray.get(ray.remote(num_cpus=1)(lambda: os.uname().nodename).remote()))"


def head(kube: Kube) -> Json:
    [pod] = kube.pods("ray.io/node-type=head")
    return pod


def workers(kube: Kube) -> list[Json]:
    return kube.pods("ray.io/node-type=worker")


def start(kube: Kube, manifest: Json) -> None:
    """Apply a RayCluster, and wait until it is ready."""
    kube.wait_for("raycluster", kube.apply(manifest), lambda found: is_true(found, "Ready"))


def drive(kube: Kube, program: str) -> str:
    """Run Python as a driver on the head, with `os` and `ray` at hand. Returns its last line."""
    pod = head(kube)
    container = pod["spec"]["containers"][0]["name"]
    output = kube.exec(pod, "python", "-c", _DRIVER.format(program=program), container=container)
    return output.strip().rpartition("\n")[2]


def run_task(kube: Kube) -> str:
    """Returns the name of the Pod that ran it."""
    return drive(kube, _WHERE)
