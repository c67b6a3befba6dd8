"""NetworkPolicy and mutual TLS: no Pod runs without the protection that its spec asks for."""

import pytest

from e2e.harness.kube import name_of
from e2e.harness.manifests import ray_cluster, worker_group
from raycontroller.cluster.concerns.certificates import CERTIFICATE, ISSUER
from raycontroller.cluster.marks import ISSUED
from raycontroller.kube.resources import NETWORK_POLICY, POD, SECRET

pytestmark = pytest.mark.virtual_time

OWN_PODS = [{"podSelector": {"matchLabels": {"ray.io/cluster": "small"}}}]
DNS = {"ports": [{"port": 53, "protocol": "UDP"}]}
WEB = {"ports": [{"port": 443, "protocol": "TCP"}]}
TLS = {"enabled": True}


def policies(site):
    return {name_of(each): each["spec"] for each in site.server.list(NETWORK_POLICY)}


async def test_a_groups_own_rules_replace_those_for_workers(site):
    await site.start(
        workerGroupSpecs=[worker_group("a"), worker_group("b")],
        networkPolicy={
            "worker": {"egressRules": [DNS]},
            "workerGroups": [{"groupName": "b", "egressRules": [WEB]}],
        },
    )
    found = policies(site)
    assert found["small-head"]["ingress"] == [{"from": OWN_PODS}]
    assert found["small-head"]["egress"] == [{"to": OWN_PODS}]
    assert found["small-workers-a"]["egress"] == [{"to": OWN_PODS}, DNS]
    assert found["small-workers-b"]["egress"] == [{"to": OWN_PODS}, WEB]
    assert site.holds()


async def test_policies_follow_the_spec_and_go_with_it(site):
    await site.start(workerGroupSpecs=[worker_group("a"), worker_group("b")], networkPolicy={})
    await site.edit(workerGroupSpecs=[worker_group("a")], networkPolicy={"mode": "DenyAllIngress"})
    assert set(policies(site)) == {"small-head", "small-workers-a"}
    for spec in policies(site).values():
        assert spec["policyTypes"] == ["Ingress"]
        assert "egress" not in spec
    await site.edit(networkPolicy=None)
    assert not policies(site)


async def test_no_pod_runs_while_its_policy_is_refused(site):
    allow = site.refuse(NETWORK_POLICY)
    site.cluster = site.world.apply(ray_cluster(networkPolicy={}))
    await site.until(lambda: "denied by policy" in site.condition().get("message", ""))
    assert not site.names()
    allow()
    await site.until(site.holds)


async def test_somebody_elses_policy_is_neither_changed_nor_trusted(site):
    site.server.create(NETWORK_POLICY, {"metadata": {"name": "small-head"}, "spec": {}})
    await site.start(networkPolicy={})
    assert site.condition()["reason"] == "NameTaken"
    assert not site.names()
    assert policies(site)["small-head"] == {}
    site.server.delete(NETWORK_POLICY, "small-head")
    await site.until(site.holds)


def install_cert_manager(site):
    for resource in (ISSUER, CERTIFICATE):
        site.server.served[resource.api_version, resource.plural] = resource


def issue(site):
    """What cert-manager does, less the keys."""
    secrets = set(map(name_of, site.server.list(SECRET)))
    for each in site.server.list(CERTIFICATE):
        if (secret := each["spec"]["secretName"]) not in secrets:
            site.server.create(SECRET, {"metadata": {"name": secret}})
        generation = each["metadata"]["generation"]
        ready = {"type": "Ready", "status": "True", "observedGeneration": generation}
        patch = {"status": {"conditions": [ready]}}
        site.server.patch(CERTIFICATE, name_of(each), patch, status=True)


async def started_with_tls(site):
    install_cert_manager(site)
    await site.start(tlsOptions=TLS)
    issue(site)
    await site.settle()
    issue(site)
    await site.settle()


def addresses(site, node_type):
    return set(site.server.get(CERTIFICATE, f"ray-{node_type}-cert-small")["spec"]["ipAddresses"])


async def test_pods_wait_for_cert_manager_and_then_for_their_certificates(site):
    await site.start(tlsOptions=TLS)
    assert site.condition()["reason"] == "CertManagerUnavailable"
    install_cert_manager(site)
    await site.until(lambda: site.condition()["reason"] == "WaitingForCertificate")
    assert not site.names()
    issue(site)
    await site.until(lambda: len(site.names()) == 2)
    spec = site.head()["spec"]
    assert spec["initContainers"][0]["name"] == "wait-for-tls-ip-san"
    assert {"name": "RAY_USE_TLS", "value": "1"} in spec["containers"][0]["env"]
    assert {"name": "ray-tls", "secret": {"secretName": "ray-head-secret-small"}} in spec["volumes"]


async def test_certificates_list_the_addresses_of_the_pods_that_live(site):
    await started_with_tls(site)
    assert addresses(site, "head") == {"127.0.0.1", site.head()["status"]["podIP"]}
    await site.set("workerGroupSpecs.0.replicas", 3)
    workers = site.world.pods("ray.io/node-type=worker")
    assert len(workers) == 3  # They did not wait for the certificate to be issued anew.
    assert addresses(site, "worker") == {"127.0.0.1", *(p["status"]["podIP"] for p in workers)}
    await site.set("workerGroupSpecs.0.replicas", 0)
    assert addresses(site, "worker") == {"127.0.0.1"}


async def test_the_keys_go_with_the_cluster(site):
    await started_with_tls(site)
    assert len(site.server.list(SECRET)) == 4
    site.cluster.delete()
    await site.settle()
    assert not site.server.list(SECRET)


async def test_a_pod_that_waits_is_touched_once_its_address_is_certified(site):
    await started_with_tls(site)
    head = name_of(site.head())
    waiting = {"phase": "Pending", "podIP": "10.9.9.9", "conditions": []}
    site.server.patch(POD, head, {"status": waiting}, status=True)
    await site.until(lambda: "10.9.9.9" in addresses(site, "head"))
    assert ISSUED not in site.head()["metadata"]["annotations"]
    issue(site)
    await site.until(lambda: ISSUED in site.head()["metadata"]["annotations"])


async def test_a_running_cluster_that_is_told_to_use_tls_does_not_pass_for_protected(site):
    install_cert_manager(site)
    await site.start()
    await site.edit(tlsOptions=TLS)
    assert not site.holds()
    assert site.condition()["reason"] == "TLSChanged"
