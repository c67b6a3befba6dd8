import os
import shlex
import sys
from unittest.mock import Mock

import pytest

from raycontroller.api.settings import Settings
from raycontroller.cluster import pod
from unit.cluster.pod.building import cluster, env, head, ray, start_command, worker

SECRET = {"secretKeyRef": {"name": "redis", "key": "password"}}
REDIS = {
    "gcsFaultToleranceOptions": {"redisAddress": "r:1", "redisPassword": {"valueFrom": SECRET}}
}


def test_a_head_says_when_it_is_not_fault_tolerant():
    assert head()["metadata"]["annotations"] == {"ray.io/ft-enabled": "false"}


def test_redis_is_reached_under_the_clusters_uid_with_the_password_as_one_word():
    built = head(**REDIS)
    found = env(ray(built))
    assert (found["RAY_REDIS_ADDRESS"], found["REDIS_PASSWORD"]) == ("r:1", SECRET)
    assert found["RAY_external_storage_namespace"] == "uid-1"
    assert ' --redis-password="$REDIS_PASSWORD" ' in start_command(built)
    assert env(ray(worker(**REDIS)))["RAY_gcs_rpc_server_reconnect_timeout_s"] == "600"


def test_the_older_annotations_still_work():
    annotations = {"ray.io/ft-enabled": "True", "ray.io/external-storage-namespace": "n"}
    built = head(
        metadata={"annotations": annotations}, group={"rayStartParams": {"redis-password": "p"}}
    )
    found = env(ray(built))
    assert (found["RAY_external_storage_namespace"], found["REDIS_PASSWORD"]) == ("n", "p")
    assert built["metadata"]["annotations"] == annotations | {"ray.io/ft-enabled": "true"}


@pytest.mark.parametrize(("storage", "claim"), [(None, "c-gcs-pvc"), ({"claimName": "m"}, "m")])
def test_embedded_storage_is_on_a_claim(storage, claim):
    built = head(gcsFaultToleranceOptions={"backend": "rocksdb", "storage": storage})
    assert built["spec"]["volumes"][0]["persistentVolumeClaim"] == {"claimName": claim}
    assert env(ray(built))["RAY_gcs_storage_path"] == ray(built)["volumeMounts"][0]["mountPath"]


def cleanup_pod(**fields):
    return pod.redis_cleanup_job(cluster(**REDIS, **fields), Settings())["spec"]["template"]


def test_the_clean_up_needs_nothing_that_is_deleted_with_the_cluster():
    template = cleanup_pod(enableInTreeAutoscaling=True, authOptions={})
    (container,) = template["spec"]["containers"]
    assert "serviceAccountName" not in template["spec"]
    assert "RAY_AUTH_TOKEN" not in env(container)
    assert template["metadata"]["labels"]["ray.io/node-type"] == "redis-cleanup"


@pytest.mark.parametrize("emptied", [True, False])
@pytest.mark.parametrize(
    ("address", "more", "expected"),
    [
        ("r:1,other:2", {}, {"port": 1, "password": "", "use_ssl": False}),
        ("rediss://:p@r:1", {}, {"port": 1, "password": "p", "use_ssl": True}),
        (
            "redis://:p@r",
            {"REDIS_USERNAME": "u", "REDIS_PASSWORD": "q"},
            {"port": 6379, "password": "q", "use_ssl": False, "username": "u"},
        ),
    ],
)
def test_the_clean_up_finds_redis_and_fails_unless_it_was_emptied(
    monkeypatch, address, more, expected, emptied
):
    ray_module = Mock(**{"cleanup_redis_storage.return_value": emptied})
    monkeypatch.setitem(sys.modules, "ray._private.gcs_utils", ray_module)
    environment = {"RAY_REDIS_ADDRESS": address, "RAY_external_storage_namespace": "n", **more}
    program = shlex.split(ray(cleanup_pod())["args"][0])[-1]
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:  # noqa: PT012
        patch.setattr(os, "environ", environment)
        exec(program, {})
    assert ended.value.code == (0 if emptied else 1)
    ray_module.cleanup_redis_storage.assert_called_once_with(
        host="r", storage_namespace="n", **expected
    )
