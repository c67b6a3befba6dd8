"""Leadership on a real API server. The rules' timing is tested on virtual time, in `unit/`."""

import pytest

from e2e.harness.accounts import kubeconfig_with
from e2e.harness.kube import Kube
from e2e.harness.manifests import ray_cluster

LEASE = "ray-operator-leader"


@pytest.fixture
def candidate(kube, new_operator):
    def start(*flags):
        operator = new_operator()
        lease = f"--leader-election-namespace={kube.namespace}"
        operator.start("--enable-leader-election", lease, *flags)
        return operator

    return start


def leads(operator):
    return any(
        line.startswith("leader_election_master_status") and line.endswith(" 1.0")
        for line in operator.metrics().splitlines()
    )


def lease_held_by(holder, name=LEASE):
    return {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": name},
        "spec": {"holderIdentity": holder, "leaseDurationSeconds": 3600},
    }


def test_a_warm_standby_takes_over_from_a_leader_that_is_stopped(kube, candidate):
    leader = candidate()
    kube.wait(lambda: leads(leader))
    standby = candidate()
    kube.apply(ray_cluster())
    kube.wait(lambda: len(kube.pods()) == 2)
    kube.wait(lambda: "standing by" in standby.log())
    assert standby.is_ready()
    assert "kuberay_cluster_info{" not in standby.metrics()

    assert leader.stop() == 0
    assert "released the Lease" in leader.log()
    kube.patch(
        "raycluster",
        "small",
        [{"op": "add", "path": "/spec/workerGroupSpecs/0/replicas", "value": 2}],
    )
    kube.wait(lambda: len(kube.pods()) == 3)
    assert kube.get("lease", LEASE)["spec"]["leaseTransitions"] == 1


def test_a_leader_whose_lease_is_taken_exits_with_one_line(kube, candidate):
    leader = candidate()
    kube.wait(lambda: leads(leader))
    kube.patch("lease", LEASE, {"spec": {"holderIdentity": "rival"}})
    assert leader.wait_for_exit() == 1
    assert leader.log().endswith(f"Error: lost the Lease {kube.namespace}/{LEASE} to rival\n")
    assert kube.get("lease", LEASE)["spec"]["holderIdentity"] == "rival"


def test_nothing_is_written_while_a_rival_in_another_namespace_leads(kube, new_operator, request):
    elsewhere = Kube.in_new_namespace(kube.api)
    request.addfinalizer(elsewhere.remove_namespace)
    name = kube.namespace  # Other tests' Leases must not be found.
    elsewhere.create(lease_held_by("kuberay", name))
    kube.apply(ray_cluster())
    operator = new_operator()
    as_a_person = f"--kubeconfig={kube.cluster.kubeconfig}"
    operator.start(as_a_person, "--enable-leader-election", f"--leader-election-id={name}")
    kube.wait(lambda: f'"lease": "{elsewhere.namespace}/{name}"' in operator.log())
    kube.stays(lambda: not kube.writes())

    elsewhere.patch("lease", name, {"spec": {"holderIdentity": ""}})
    kube.wait(kube.pods)


def test_of_two_that_start_together_in_different_namespaces_one_leads(
    kube, new_operator, request, tmp_path
):
    elsewhere = Kube.in_new_namespace(kube.api)
    request.addfinalizer(elsewhere.remove_namespace)
    flags = ("--enable-leader-election", f"--leader-election-id={kube.namespace}")
    operators = [new_operator(), new_operator()]
    for operator, home in zip(operators, (kube, elsewhere), strict=True):
        file = kubeconfig_with(home, tmp_path / home.namespace)
        operator.start(f"--kubeconfig={file}", *flags, wait=False)
    kube.wait(lambda: any("standing by" in operator.log() for operator in operators))
    kube.wait(lambda: sorted(map(leads, operators)) == [False, True])


def test_an_operator_with_a_lease_of_its_own_does_not_wait(kube, candidate):
    kube.create(lease_held_by("another-shard"))
    shard = candidate("--leader-election-id=team-b")
    kube.wait(lambda: leads(shard))


def test_a_dry_run_tells_its_plan_once_and_takes_no_lease(kube, candidate):
    kube.apply(ray_cluster())
    operator = candidate("--dry-run")
    kube.wait(lambda: "would change the status" in operator.log())
    told = operator.log()
    assert "would do: Created" in told

    def passes():
        lines = operator.metrics().splitlines()
        name = "controller_runtime_reconcile_time_seconds_count"
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    before = passes()
    kube.patch("raycluster", "small", {"metadata": {"labels": {"touched": "yes"}}})
    kube.wait(lambda: passes() > before)
    assert operator.log() == told
    assert kube.writes() == []
