"""A RayCluster's Pods on a real API server: birth, scaling, healing and suspension."""

from collections import Counter

import pytest

from e2e.harness.kube import condition, is_true, name_of
from e2e.harness.manifests import ray_cluster, worker_group

pytestmark = [pytest.mark.shared_operator, pytest.mark.usefixtures("operator")]

HEAD, WORKERS = "ray.io/node-type=head", "ray.io/node-type=worker"
GROUP = "/spec/workerGroupSpecs/0"


def ready(kube):
    def is_current(cluster):
        seen = condition(cluster, "Ready")["observedGeneration"]
        return is_true(cluster, "Ready") and seen == cluster["metadata"]["generation"]

    return kube.wait_for("raycluster", "small", is_current)


def blocked(kube, reason):
    found = kube.wait_for(
        "raycluster", "small", lambda c: condition(c, "Ready")["reason"] == reason
    )
    assert not is_true(found, "Ready")
    return condition(found, "Ready")["message"]


def edit(kube, path, value):
    kube.patch("raycluster", "small", [{"op": "add", "path": path, "value": value}])


def names(kube, selector=None):
    return set(map(name_of, kube.pods(selector)))


def test_a_cluster_comes_up_in_few_writes_and_makes_none_at_rest(kube, kubelet, operator):
    kubelet.run()
    kube.apply(ray_cluster(workers=3))
    status = ready(kube)["status"]
    (head,) = kube.pods(HEAD)
    assert status["state"] == "ready"
    assert status["readyWorkerReplicas"] == status["desiredWorkerReplicas"] == 3
    assert (status["desiredCPU"], status["desiredMemory"]) == ("400m", "1Gi")
    assert status["endpoints"]["dashboard"] == "8265"
    assert status["head"] == {
        "podName": name_of(head),
        "podIP": head["status"]["podIP"],
        "serviceName": "small-head-svc",
        "serviceIP": head["status"]["podIP"],
    }
    kube.wait(lambda: kube.events("CreatedHeadPod"))
    writes = Counter(write.resource for write in kube.writes("raycontroller"))
    del writes["rayclusters/status"]  # Their number depends on the pace, so a unit test counts it.
    assert writes == {"pods": 4, "secrets": 1, "services": 1, "events": 1}

    kube.forget_writes()
    operator.restart()
    kube.stays(lambda: not kube.writes("raycontroller"), 2.5)


def test_workers_follow_replicas_and_the_unready_go_first(kube, kubelet):
    kubelet.run()
    kube.apply(ray_cluster(workers=2))
    ready(kube)
    working = names(kube, WORKERS)
    kubelet.stop()
    edit(kube, f"{GROUP}/replicas", 5)
    kube.wait(lambda: len(names(kube, WORKERS)) == 5)
    edit(kube, f"{GROUP}/replicas", 2)
    kube.wait(lambda: names(kube, WORKERS) == working)


def test_a_failed_head_is_replaced_under_a_new_name_once_it_has_gone(kube, kubelet):
    kubelet.run(finish_deletions=False)
    kube.apply(ray_cluster())
    ready(kube)
    (old,) = names(kube, HEAD)
    kube.delete("pod", old)
    assert old in blocked(kube, "HeadTerminating")
    assert not names(kube, HEAD)
    kubelet.finish_deletion(old)
    second = ready(kube)["status"]["head"]["podName"]
    kubelet.exit(second, 1)
    kube.wait(lambda: names(kube, HEAD) - {old, second})


def test_suspension_deletes_every_pod_and_removing_the_field_resumes(kube, kubelet):
    kubelet.run()
    kube.apply(ray_cluster(workers=2))
    ready(kube)
    kube.apply(ray_cluster(workers=2, suspend=True))
    cluster = kube.wait_for("raycluster", "small", lambda c: is_true(c, "RayClusterSuspended"))
    assert cluster["status"]["state"] == "suspended"
    assert not kube.list("pods")
    kube.apply(ray_cluster(workers=2))
    assert ready(kube)["status"]["state"] == "ready"


def test_a_quota_is_named_and_the_cluster_completes_when_it_is_lifted(kube, kubelet):
    kubelet.run()
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "few"}}
    kube.create(quota | {"spec": {"hard": {"pods": "2"}}})
    kube.wait_for("resourcequota", "few", lambda found: found["status"]["used"])
    kube.apply(ray_cluster(workers=3))
    assert "exceeded quota: few" in blocked(kube, "QuotaExceeded")
    failure = condition(kube.get("raycluster", "small"), "ReplicaFailure")
    assert failure["reason"] == "FailedCreateWorkerPod"
    kube.delete("resourcequota", "few")
    assert not condition(ready(kube), "ReplicaFailure")


def test_a_misspelt_field_is_named_and_the_other_groups_carry_on(kube, kubelet):
    kubelet.run()
    bad = worker_group("bad", 2)
    bad["template"]["spec"]["nodeSelectr"] = {"disk": "ssd"}
    kube.apply(ray_cluster(workerGroupSpecs=[bad, worker_group("good", 2)]))
    message = blocked(kube, "InvalidPodTemplate")
    assert message.startswith("Group bad, 2 Pods")
    assert "nodeSelectr" in message
    kube.wait(lambda: len(names(kube, "ray.io/group=good")) == 2)


def test_a_multi_host_replica_is_replaced_whole(kube, kubelet):
    kubelet.run()
    kube.apply(ray_cluster(workerGroupSpecs=[worker_group("tpu", 2, numOfHosts=2)]))
    ready(kube)
    index = "ray.io/worker-group-replica-index"
    first, second = names(kube, f"{index}=0"), names(kube, f"{index}=1")
    kube.delete("pod", min(first))
    kube.wait(lambda: len(names(kube, f"{index}=0") - first) == 2)
    assert not names(kube) & first
    assert names(kube, f"{index}=1") == second
    assert kube.get("service", "small-headless")["spec"]["clusterIP"] == "None"


def test_recreate_replaces_every_pod(kube, kubelet):
    kubelet.run()
    kube.apply(ray_cluster(upgradeStrategy={"type": "Recreate"}))
    ready(kube)
    old = names(kube)
    edit(kube, f"{GROUP}/template/spec/containers/0/image", "rayproject/ray:next")
    assert "outdatedPods" not in ready(kube)["status"]
    assert len(names(kube) - old) == 2
