import msgspec

from raycontroller.api.views import decode_pod
from raycontroller.cli import series
from raycontroller.kube.objects import decode_document

T0, T90 = "2030-01-01T00:00:00Z", "2030-01-01T00:01:30Z"
WHO = {"name": "x", "namespace": "n", "uid": "u"}


def document(status, spec=None, **metadata):
    metadata = WHO | {"creationTimestamp": T0} | metadata
    body = {"metadata": metadata, "spec": spec or {}, "status": status}
    return decode_document(msgspec.json.encode(body))


def conditions(**states):
    return {
        "conditions": [
            {"type": type, "status": str(state), "reason": "Cause", "lastTransitionTime": T90}
            for type, state in states.items()
        ]
    }


def samples(**snapshot):
    found = {}
    for family in series.of(series.Snapshot(**snapshot)):
        for sample in family.samples:
            assert WHO.items() <= sample.labels.items()
            extra = {name: text for name, text in sample.labels.items() if name not in WHO}
            found[sample.name] = (extra, sample.value)
    return found


def group(name, **limits):
    container = {"name": "ray", "resources": {"limits": {"cpu": "500m", **limits}}}
    return {"groupName": name, "template": {"spec": {"containers": [container]}}}


def pod(group, phase, scheduled=True, owner="u"):
    reference = {"apiVersion": "v", "kind": "k", "name": "x", "uid": owner, "controller": True}
    body = {
        "metadata": {"labels": {"ray.io/group": group}, "ownerReferences": [reference]},
        "status": {"phase": phase} | conditions(PodScheduled=scheduled),
    }
    return decode_pod(msgspec.json.encode(body))


def test_a_provisioned_cluster_has_kuberays_series():
    labels = {"ray.io/originated-from-crd": "RayJob"}
    cluster = document(conditions(RayClusterProvisioned=True, Ready=True), labels=labels)
    assert samples(clusters=[cluster]) == {
        "kuberay_cluster_info": ({"owner_kind": "RayJob"}, 1),
        "kuberay_cluster_condition_provisioned": ({"condition": "true"}, 1),
        "kuberay_cluster_provisioned_duration_seconds": ({}, 90),
    }


def test_a_blocked_cluster_counts_the_accelerators_of_its_own_placed_pods():
    spec = {"headGroupSpec": group(""), "workerGroupSpecs": [group("g", **{"nvidia.com/gpu": "4"})]}
    pods = [
        *(pod("headgroup", "Running"), pod("g", "Running"), pod("g", "Pending")),
        *(pod("g", "Pending", scheduled=False), pod("g", "Failed"), pod("g", "Running", owner="z")),
        pod("removed", "Running"),
    ]
    found = samples(clusters=[document(conditions(Ready=False), spec)], pods=pods)
    assert found["raycontroller_cluster_blocked"] == ({"reason": "Cause"}, 1)
    assert found["raycontroller_cluster_blocked_accelerators"] == (
        {"resource": "nvidia.com/gpu"},
        8,
    )


def test_a_suspended_cluster_is_not_blocked():
    cluster = document(conditions(Ready=False, RayClusterSuspended=True))
    assert "raycontroller_cluster_blocked" not in samples(clusters=[cluster])


def test_a_job_that_failed_twice_was_retried_once():
    job = document({"jobDeploymentStatus": "Failed", "failed": 2, "startTime": T0, "endTime": T90})
    assert samples(jobs=[job]) == {
        "kuberay_job_info": ({}, 1),
        "kuberay_job_deployment_status": ({"deployment_status": "Failed"}, 1),
        "kuberay_job_execution_duration_seconds": (
            {"job_deployment_status": "Failed", "retry_count": "1"},
            90,
        ),
    }


def test_an_object_that_cannot_be_read_costs_the_others_nothing():
    services = [document({"conditions": 7}, name="bad"), document(conditions(Ready=True))]
    assert samples(services=services) == {
        "kuberay_service_info": ({}, 1),
        "kuberay_service_condition_ready": ({"condition": "true"}, 1),
        "kuberay_service_condition_upgrade_in_progress": ({"condition": "false"}, 1),
    }
