"""What the webhooks let through."""

from e2e.harness.manifests import ray_cluster, worker_group
from raycontroller.api.validation.admission import review


def faulty(**metadata):
    cluster = ray_cluster(workerGroupSpecs=[worker_group(minReplicas=99)])
    cluster["metadata"] |= metadata
    return cluster


def test_a_refusal_names_the_field_and_the_mend():
    response = review(faulty(), None)
    assert not response["allowed"]
    assert "spec.workerGroupSpecs[0].minReplicas" in response["status"]["message"]


def test_an_edit_that_leaves_the_spec_alone_always_passes():
    assert review(faulty(finalizers=[]), faulty(finalizers=["a/b"])) == {"allowed": True}


def test_an_old_fault_is_a_warning_and_a_new_one_is_refused():
    suspended = faulty()
    suspended["spec"]["suspend"] = True
    response = review(suspended, faulty())
    assert response["allowed"]
    assert "minReplicas" in response["warnings"][0]
    assert not review(faulty(), ray_cluster())["allowed"]


def test_nothing_keeps_an_object_from_going():
    assert review(faulty(deletionTimestamp="2030-01-01T00:00:00Z"), ray_cluster())["allowed"]
