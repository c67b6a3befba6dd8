"""The objects around a RayCluster's Pods, on a real API server."""

import pytest

from e2e.harness.api import ApiError
from e2e.harness.kube import condition, is_true, name_of
from e2e.harness.manifests import mount_files, ray_cluster

pytestmark = [pytest.mark.shared_operator, pytest.mark.usefixtures("operator")]


def with_head(annotations=None, **fields):
    cluster = ray_cluster(workers=None)
    cluster["metadata"]["annotations"] = annotations or {}
    cluster["spec"]["headGroupSpec"] |= fields
    return cluster


def with_storage(**storage):
    return ray_cluster(gcsFaultToleranceOptions={"backend": "rocksdb", "storage": storage})


def core(kind, name, **content):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, **content}


def says(kube, words):
    found = kube.wait_for(
        "raycluster", "small", lambda c: words in condition(c, "Ready")["message"]
    )
    return condition(found, "Ready")


def head_service(kube, check=bool):
    return kube.wait_for("service", "small-head-svc", check)


def test_the_head_service_follows_its_fields_and_keeps_an_address_once_it_has_one(kube):
    cluster = with_head()
    cluster["spec"]["headServiceAnnotations"] = {"team": "a"}
    kube.apply(cluster)
    assert head_service(kube)["spec"]["clusterIP"] == "None"
    assert head_service(kube)["metadata"]["annotations"]["team"] == "a"

    kube.apply(with_head(serviceType="NodePort"))
    exposed = head_service(kube, lambda found: found["spec"]["type"] == "NodePort")
    assert "team" not in exposed["metadata"]["annotations"]
    ports = {port["name"]: str(port["nodePort"]) for port in exposed["spec"]["ports"]}
    kube.wait_for("raycluster", "small", lambda found: found["status"]["endpoints"] == ports)

    kube.apply(with_head())
    inside = head_service(kube, lambda found: found["spec"]["type"] == "ClusterIP")
    assert inside["spec"]["clusterIP"] == exposed["spec"]["clusterIP"]
    kube.apply(with_head(serviceType="NodePort"))
    again = head_service(kube, lambda found: found["spec"]["type"] == "NodePort")
    assert again["spec"]["clusterIP"] == exposed["spec"]["clusterIP"]


def test_a_supplied_head_service_is_completed_without_doubling_a_port(kube):
    ports = [
        {"name": "dashboard", "port": 80, "targetPort": 8265},
        {"name": "client", "port": 10001, "targetPort": 0},
    ]
    supplied = {"metadata": {"name": "front", "labels": {"a": "b"}}, "spec": {"ports": ports}}
    kube.apply(with_head(headService=supplied))
    service = kube.wait_for("service", "front", bool)
    names = [port["name"] for port in service["spec"]["ports"]]
    assert names == ["dashboard", "client", "gcs-server", "metrics", "serve"]
    assert service["metadata"]["labels"]["a"] == "b"
    (head,) = kube.wait(kube.pods)
    assert service["spec"]["selector"].items() <= head["metadata"]["labels"].items()
    kube.wait_for("raycluster", "small", lambda found: found["status"]["head"]["serviceName"])
    assert [write.verb for write in kube.writes() if write.resource == "services"] == ["create"]


def test_the_serve_service_comes_and_goes_with_its_annotation(kube):
    kube.apply(with_head({"ray.io/enable-serve-service": "true"}))
    service = kube.wait_for("service", "small-serve-svc", bool)
    assert [port["port"] for port in service["spec"]["ports"]] == [8000]
    kube.apply(with_head())
    kube.wait_gone("service", service)


def test_the_ingress_follows_its_fields_and_goes_when_it_is_turned_off(kube):
    annotations = {"kubernetes.io/ingress.class": "nginx", "team": "a"}
    kube.apply(with_head(annotations, enableIngress=True))
    ingress = kube.wait_for("ingress", "small-head-ingress", bool)
    assert ingress["spec"]["ingressClassName"] == "nginx"
    assert ingress["metadata"]["annotations"]["team"] == "a"
    kube.apply(with_head(annotations, enableIngress=True, ingressOptions={"host": "ray.test"}))
    kube.wait_for("ingress", ingress, lambda found: found["spec"]["rules"][0]["host"] == "ray.test")
    kube.apply(with_head())
    kube.wait_gone("ingress", ingress)


def test_objects_that_are_not_ours_are_never_changed(kube, kubelet):
    kubelet.run()
    backend = {"defaultBackend": {"service": {"name": "other", "port": {"number": 80}}}}
    theirs = [
        kube.create(core("Secret", "small", stringData={"auth_token": "mine"})),
        kube.create(
            core("Ingress", "small-head-ingress", spec=backend)
            | {"apiVersion": "networking.k8s.io/v1"}
        ),
    ]
    kube.apply(with_head(enableIngress=True))
    kube.wait_for("raycluster", "small", lambda found: is_true(found, "Ready"))
    says(kube, "Ingress small-head-ingress is not this cluster's")
    kube.wait(lambda: kube.events("FailedToCreateIngress") and kube.events("CreatedHeadPod"))
    kube.forget_writes()
    kube.patch("raycluster", "small", {"metadata": {"labels": {"another": "pass"}}})
    kube.stays(lambda: not kube.writes("raycontroller"))
    assert [kube.get(each["kind"], each) for each in theirs] == theirs


def test_the_autoscaler_may_patch_only_its_cluster_and_delete_it_only_if_asked_to(kube):
    def may(verb, name):
        user = f"system:serviceaccount:{kube.namespace}:small"
        what = {"group": "ray.io", "resource": "rayclusters", "namespace": kube.namespace}
        spec = {"user": user, "resourceAttributes": what | {"verb": verb, "name": name}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return kube.api.send("POST", path, {"spec": spec}).json()["status"]["allowed"]

    kube.apply(ray_cluster(enableInTreeAutoscaling=True))
    kube.wait(lambda: may("patch", "small"))
    assert not may("patch", "other")
    assert not may("delete", "small")
    idle = {"timeoutSeconds": 60, "policy": "Delete"}
    kube.apply(ray_cluster(enableInTreeAutoscaling=True, idleTerminationOptions=idle))
    kube.wait(lambda: may("delete", "small"))


def test_a_missing_service_account_is_named(kube):
    cluster = with_head()
    cluster["spec"]["headGroupSpec"]["template"]["spec"]["serviceAccountName"] = "mine"
    kube.apply(cluster)
    assert says(kube, 'serviceaccount "mine" not found')["reason"] == "PodRefused"
    cluster["spec"]["enableInTreeAutoscaling"] = True
    kube.apply(cluster)
    assert says(kube, "ServiceAccount mine")["reason"] == "AutoscalerServiceAccountNotFound"


def test_a_missing_config_map_is_named(kube, kubelet):
    cluster = with_head()
    mount_files(cluster["spec"]["headGroupSpec"]["template"], "code", {})
    kube.apply(cluster)
    (head,) = kube.wait(kube.pods)
    kubelet.waiting(head, "ContainerCreating")
    assert says(kube, 'Head Pod: ConfigMap "code" does not exist')["reason"] == "MissingConfigMap"


def test_the_claim_outlives_the_cluster_only_under_retain(kube):
    def claim(check):
        return kube.wait_for("persistentvolumeclaim", "small-gcs-pvc", check)

    kube.apply(with_storage(size="2Gi"))
    created = claim(lambda found: found["metadata"]["ownerReferences"])
    assert created["spec"]["resources"]["requests"]["storage"] == "2Gi"
    kube.apply(with_storage(size="3Gi", deletionPolicy="Retain"))
    claim(lambda found: "ownerReferences" not in found["metadata"])
    says(kube, "keeps its size")
    kube.apply(with_storage(size="2Gi"))
    claim(lambda found: found["metadata"]["ownerReferences"])


def test_the_disruption_budget_shields_a_ready_head(kube, kubelet):
    def evict():
        eviction = core("Eviction", name_of(head)) | {"apiVersion": "policy/v1"}
        return kube.api.send("POST", kube.path("pod", head, "eviction"), eviction)

    kubelet.run()
    kube.apply(with_head({"raycontroller/head-disruption-budget": "true"}))
    kube.wait_for("poddisruptionbudget", "small-head", lambda b: b["status"]["currentHealthy"])
    (head,) = kube.pods()
    with pytest.raises(ApiError, match="disruption budget"):
        evict()
    kube.apply(with_head())
    kube.wait_gone("poddisruptionbudget", "small-head")
    evict()
    kube.wait_gone("pod", head)
