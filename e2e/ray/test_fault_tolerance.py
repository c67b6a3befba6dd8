"""A cluster's actors outlive its head, with the state in a real Redis or on a volume."""

import shutil

import pytest

from e2e.harness import ray
from e2e.harness.kube import is_true, name_of
from e2e.harness.manifests import ray_cluster

pytestmark = pytest.mark.usefixtures("operator")

CREATE = """
@ray.remote(num_cpus=1)
class Counter:
    count = 0
    def add(self):
        self.count += 1
        return self.count
print(ray.get(Counter.options(name="counter", lifetime="detached").remote().add.remote()))
"""
ADD = 'print(ray.get(ray.get_actor("counter").add.remote()))'
# Longer than any time-out of a probe, and many rounds of the head's own watch.
PAUSE_SECONDS = 8


def life_of_head(kube):
    return ray.head(kube)["status"]["containerStatuses"][0]["containerID"]


def signal_gcs(kube, signal):
    kube.exec(ray.head(kube), "sh", "-c", f"kill -{signal} $(pidof gcs_server)")


def wait_for_new_head(kube, old_life):
    def is_back():
        status = ray.head(kube)["status"]["containerStatuses"][0]
        return status["containerID"] != old_life and status["ready"]

    kube.wait(is_back)


def deletion_empties_redis(kube, redis, *login):
    assert int(redis.cli(*login, "dbsize")) > 0
    kube.delete("raycluster", "small")
    kube.wait_gone("raycluster", "small")
    assert int(redis.cli(*login, "dbsize")) == 0


def test_a_slow_head_is_left_alone_and_a_dead_one_comes_back_with_its_actors(kube, redis):
    password = "two words; $and *"
    redis.cli("config", "set", "requirepass", password)
    options = {"redisAddress": redis.address, "redisPassword": {"value": password}}
    ray.start(kube, ray_cluster(gcsFaultToleranceOptions=options))
    assert ray.drive(kube, CREATE) == "1"
    life = life_of_head(kube)

    signal_gcs(kube, "STOP")
    kube.stays(lambda: life_of_head(kube) == life, PAUSE_SECONDS)
    signal_gcs(kube, "CONT")
    assert ray.drive(kube, ADD) == "2"
    assert life_of_head(kube) == life

    signal_gcs(kube, "TERM")  # The ending that Ray itself overlooks.
    wait_for_new_head(kube, life)
    assert "The GCS server has died" in kube.kubectl("logs", "--previous", name_of(ray.head(kube)))
    assert ray.drive(kube, ADD) == "3"

    deletion_empties_redis(kube, redis, "--no-auth-warning", "--pass", password)


def test_the_older_annotation_gives_the_same(kube, redis):
    manifest = ray_cluster()
    manifest["metadata"]["annotations"] = {"ray.io/ft-enabled": "true"}
    container = manifest["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]
    container["env"] = [{"name": "RAY_REDIS_ADDRESS", "value": redis.address}]
    ray.start(kube, manifest)
    assert ray.drive(kube, CREATE) == "1"
    life = life_of_head(kube)

    signal_gcs(kube, "KILL")
    wait_for_new_head(kube, life)
    assert ray.drive(kube, ADD) == "2"

    deletion_empties_redis(kube, redis)


@pytest.fixture
def storage_class(kube):
    """The name of a class that has one volume, a folder on the node."""
    name = kube.namespace
    spec = {
        "storageClassName": name,
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "hostPath": {"path": f"/tmp/{name}", "type": "DirectoryOrCreate"},
    }
    kube.create(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": name}, "spec": spec}
    )
    yield name
    kube.delete("persistentvolume", name)
    shutil.rmtree(spec["hostPath"]["path"], ignore_errors=True)  # The built-in node shares /tmp.


def test_embedded_storage_outlives_the_heads_pod(kube, storage_class):
    options = {"backend": "rocksdb", "storage": {"storageClassName": storage_class}}
    manifest = ray_cluster(gcsFaultToleranceOptions=options)
    # A folder on the node belongs to root, and Ray's own image runs as another user.
    manifest["spec"]["headGroupSpec"]["template"]["spec"]["securityContext"] = {"runAsUser": 0}
    ray.start(kube, manifest)
    assert ray.drive(kube, CREATE) == "1"
    life = life_of_head(kube)

    kube.delete("pod", ray.head(kube))
    wait_for_new_head(kube, life)
    assert ray.drive(kube, ADD) == "2"
    assert is_true(ray.workers(kube)[0], "Ready")
