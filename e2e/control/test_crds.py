"""The CRDs on a real API server, and `check` beside it. No operator runs."""

import pytest

from e2e.harness.api import ApiError
from e2e.harness.manifests import ray_cluster, ray_job
from raycontroller.api.cluster import RayCluster
from raycontroller.api.validation.manifest import judge


def head_container(cluster):
    return cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]


def test_defaults_are_filled_in_and_future_fields_are_kept(kube):
    cluster = ray_cluster()
    del cluster["spec"]["workerGroupSpecs"][0]["maxReplicas"]
    head_container(cluster).update(ports=[{"containerPort": 8265}], fieldOfANewerKubernetes=1)
    head_container(cluster)["resources"]["limits"]["cpu"] = 0.5

    stored = kube.apply(cluster)

    assert stored["spec"]["workerGroupSpecs"][0]["maxReplicas"] == 2**31 - 1
    assert head_container(stored)["ports"] == [{"containerPort": 8265, "protocol": "TCP"}]
    assert head_container(stored)["fieldOfANewerKubernetes"] == 1
    assert RayCluster.model_validate(stored).spec.dump() == stored["spec"]
    assert kube.apply(cluster)["metadata"]["generation"] == 1


def test_server_side_apply_keeps_a_variable_that_another_client_added(kube):
    cluster = ray_cluster()
    head_container(cluster)["env"] = [{"name": "MINE", "value": "1"}]
    kube.apply(cluster)
    path = "/spec/headGroupSpec/template/spec/containers/0/env/-"
    kube.patch("raycluster", cluster, [{"op": "add", "path": path, "value": {"name": "THEIRS"}}])

    names = [entry["name"] for entry in head_container(kube.apply(cluster))["env"]]

    assert names == ["MINE", "THEIRS"]


def test_the_old_version_is_served_and_loses_no_field(kube):
    cluster = ray_cluster(authOptions={"mode": "token"}) | {"apiVersion": "ray.io/v1alpha1"}
    kube.api.send("POST", kube.path("raycluster").replace("/v1/", "/v1alpha1/"), cluster)
    assert kube.get("raycluster", cluster)["spec"]["authOptions"] == {"mode": "token"}


def test_managed_by_cannot_be_changed(kube):
    job = kube.create(ray_job(managedBy="kueue.x-k8s.io/multikueue"))
    with pytest.raises(ApiError, match="immutable"):
        kube.patch("rayjob", job, {"spec": {"managedBy": "ray.io/kuberay-operator"}})


def test_kubectl_shows_what_keeps_a_cluster_from_being_ready(kube):
    ready = {"type": "Ready", "status": "False", "reason": "Unschedulable", "message": "No GPU"}
    ready["lastTransitionTime"] = "2027-01-02T03:04:05Z"
    cluster = kube.create(ray_cluster())
    kube.patch("raycluster", cluster, {"status": {"conditions": [ready]}}, "status")
    assert kube.kubectl("get", "rayclusters").strip().endswith("No GPU")


def test_check_refuses_what_the_api_server_refuses(kube):
    twice = ray_cluster()
    head_container(twice)["env"] = [{"name": "A"}, {"name": "A"}]
    no_ending = {"deletionRules": [{"policy": "DeleteSelf", "condition": {}}]}
    for manifest in (
        twice,
        ray_cluster(managedBy="someone"),
        ray_cluster(rayVersion=2.9),
        ray_cluster(suspended=True),
        ray_cluster(autoscalerOptions={"version": "v3"}),
        ray_job(preRunningDeadlineSeconds=0),
        ray_job(deletionStrategy=no_ending),
        ray_job(deletionStrategy={"deletionRules": []}),
        ray_job(deletionStrategy={"onSuccess": {"policy": "DeleteSelf"}}),
    ):
        assert judge(manifest).errors
        with pytest.raises(ApiError):
            kube.apply(manifest)
