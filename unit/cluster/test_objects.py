"""The objects around the Pods, in what a real API server cannot show quickly or at all."""

import asyncio

import pytest

from e2e.harness.manifests import ray_cluster
from raycontroller.cluster.concerns.ingress import ROUTE
from raycontroller.kube.client import Client
from raycontroller.kube.errors import Unreachable
from raycontroller.kube.resources import INGRESS, POD, ROLE_BINDING, SECRET, SERVICE

pytestmark = pytest.mark.virtual_time


async def test_openshift_gets_a_route_in_place_of_an_ingress(site):
    site.server.served[ROUTE.api_version, ROUTE.plural] = ROUTE
    site.world.crash()
    await site.start({"team": "a", "kubectl.kubernetes.io/last-applied-configuration": "{}"})
    await site.set("headGroupSpec.enableIngress", True)
    route = site.server.get(ROUTE, "small-head-route")
    assert route["spec"]["to"]["name"] == "small-head-svc"
    assert route["spec"]["port"] == {"targetPort": 8265}
    assert set(route["metadata"]["annotations"]) == {"team", "raycontroller/applied"}
    assert not site.server.list(INGRESS)


@pytest.mark.parametrize("openshift", [True, False])
async def test_a_failed_list_of_routes_is_not_taken_for_a_missing_api(site, monkeypatch, openshift):
    pages = Client.pages

    def failing(client, resource, *arguments, **options):
        if resource == ROUTE:
            raise Unreachable("timed out")
        return pages(client, resource, *arguments, **options)

    if openshift:
        site.server.served[ROUTE.api_version, ROUTE.plural] = ROUTE
    monkeypatch.setattr(Client, "pages", failing)
    site.world.crash()
    await site.start()
    await site.set("headGroupSpec.enableIngress", True)
    assert site.holds()
    assert "whether it serves Routes" in site.condition()["message"]
    assert not site.server.list(INGRESS)

    monkeypatch.setattr(Client, "pages", pages)
    await site.until(lambda: site.server.list(ROUTE if openshift else INGRESS))
    await site.settle()
    assert bool(site.server.list(INGRESS)) != openshift
    assert site.condition()["message"] == "All Pods are ready"


async def test_a_refused_ingress_is_told_while_the_cluster_is_healed_and_ready(site):
    cluster = await site.start()
    site.refuse(INGRESS)
    cluster.set("headGroupSpec.enableIngress", True)
    (old,) = site.workers()
    site.server.delete(POD, old)
    await site.until(lambda: not site.holds())
    await site.until(site.holds)
    assert (
        site.condition()["message"]
        == "All Pods are ready. Cannot create its Ingress: denied by policy"
    )


async def test_a_renamed_head_service_stays_while_older_workers_need_it(site):
    await site.start()
    await site.set("headGroupSpec.headService", {"metadata": {"name": "front"}})
    assert site.cluster.status["head"]["serviceName"] == "front"
    assert site.server.get(SERVICE, "small-head-svc")
    site.server.delete(POD, *site.workers())
    await site.settle()
    assert not site.server.get(SERVICE, "small-head-svc")


async def test_the_head_service_selects_the_head_that_runs_whatever_its_template_says(site):
    def selects_the_head():
        selector = site.server.get(SERVICE, "small-head-svc")["spec"]["selector"]
        return selector.items() <= site.head()["metadata"]["labels"].items()

    await site.start()
    await site.set("headGroupSpec.labels", {"app.kubernetes.io/name": "edited"})
    assert selects_the_head()
    site.kubelet.evict(site.head())
    await site.settle()
    assert site.head()["metadata"]["labels"]["app.kubernetes.io/name"] == "edited"
    assert selects_the_head()


async def test_no_pod_reads_the_token_of_an_earlier_cluster(site):
    cluster = await site.start()
    await site.edit(suspend=True)
    site.server.patch(SECRET, "small", {"metadata": {"finalizers": ["test/slow"]}})
    old = site.server.get(SECRET, "small")["data"]
    cluster.delete()
    await site.start()
    assert site.condition()["reason"] == "WaitingForDeletion"
    assert not site.names()
    site.server.patch(SECRET, "small", {"metadata": {"finalizers": None}})
    await site.until(site.holds)
    assert site.server.get(SECRET, "small")["data"] != old


async def test_no_pod_is_created_without_its_secret(site):
    site.refuse(SECRET)
    site.cluster = site.world.apply(ray_cluster())
    await site.until(lambda: site.condition().get("reason") == "FailedToCreateSecret")
    assert not site.names()


async def test_a_running_autoscaler_keeps_its_access_when_the_account_is_edited(site):
    await site.start(enableInTreeAutoscaling=True)
    await site.set("headGroupSpec.template.spec.serviceAccountName", "mine")
    subjects = site.server.get(ROLE_BINDING, "small")["subjects"]
    assert [subject["name"] for subject in subjects] == ["mine", "small"]


@pytest.mark.parametrize(("key", "is_used"), [("auth_token", True), ("HF_TOKEN", False)])
async def test_a_secret_of_the_clusters_name_is_used_only_if_it_holds_a_token(site, key, is_used):
    before = site.server.create(SECRET, {"metadata": {"name": "small"}, "data": {key: "YWJj"}})
    await site.start(version="2.55.1")
    await site.until(site.holds)
    for pod in site.server.list(POD):
        names = {each["name"] for each in pod["spec"]["containers"][0]["env"]}
        assert ("RAY_AUTH_TOKEN" in names) == is_used
    notes = [event["note"] for event in site.events("FailedToCreateSecret")]
    assert any("get no token" in note for note in notes) != is_used
    assert site.server.get(SECRET, "small") == before


async def test_an_object_is_created_once_a_strangers_of_its_name_has_gone(site):
    site.server.create(INGRESS, {"metadata": {"name": "small-head-ingress"}, "spec": {}})
    await site.start()
    await site.set("headGroupSpec.enableIngress", True)
    site.server.delete(INGRESS, "small-head-ingress")
    await asyncio.sleep(90)
    assert site.server.get(INGRESS, "small-head-ingress")["metadata"]["ownerReferences"]
    assert site.condition()["message"] == "All Pods are ready"
