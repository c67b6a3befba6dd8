"""One cluster: its start, its Services, and its Serve config."""

import asyncio
import random

import pytest

from e2e.harness.manifests import cluster_spec
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.errors import Unreachable
from raycontroller.kube.resources import POD, SERVICE
from unit.service.stage import HEAD, config, serving, starting
from unit.sim import clock
from unit.sim.connection import refusal
from unit.sim.standin import label_of

pytestmark = pytest.mark.virtual_time

BOTH_RAYS = pytest.mark.parametrize("version", ["2.61.0", "2.55.1"])


def is_deploy(request):
    return request.method == "PUT" and "/proxy/" in request.path


async def test_a_new_service_gets_what_kuberay_would_give_it():
    async with serving() as s:
        await s.settle()
        status, cluster = s.service.status, s.cluster()
        assert (status["serviceStatus"], status["numServeEndpoints"]) == ("Running", 2)
        assert s.condition("Ready") == ("True", "NonZeroServeEndpoints")
        assert s.condition("UpgradeInProgress") == ("False", "NoPendingCluster")
        assert s.block("pending") == {}
        assert s.block("active")["applicationStatuses"] == {
            "app": {
                "status": "RUNNING",
                "serveDeploymentStatuses": {"Model": {"status": "HEALTHY"}},
            }
        }
        assert cluster["metadata"]["labels"] == {
            "ray.io/originated-from-cr-name": "s",
            "ray.io/originated-from-crd": "RayService",
        }
        assert s.selected() == s.selected("s-head-svc") == s.active
        assert s.server.get(SERVICE, "s-head-svc")["spec"]["clusterIP"] == "None"
        assert s.service.get()["metadata"]["finalizers"] == ["ray.io/rayservice-finalizer"]
        assert set(s.events()) == {
            *("CreatedRayCluster", "CreatedService"),
            *("UpdatedServeApplications", "UpdatedHeadPodServeLabel"),
        }


async def test_the_first_answer_waits_for_nothing_but_ray():
    async with starting() as s:
        await s.until(lambda: s.world.ray.heads)
        up = clock.seconds()
        await clock.until(lambda: s.sent)
        assert clock.seconds() - up < 1.5
        await clock.until(lambda: s.runs(s.sent[0][0]) == ["one:app"])
        running = clock.seconds()
        await s.until(s.selected)
        assert clock.seconds() - running < 0.5


async def test_a_service_at_rest_costs_no_write_and_few_questions():
    async with serving() as s:
        await s.settle()
        s.world.connection.requests.clear()
        await asyncio.sleep(600)
        assert s.world.connection.writes == []
        assert len([r for r in s.world.connection.requests if "/proxy/" in r.path]) <= 120


@BOTH_RAYS
async def test_each_config_is_sent_once_however_often_the_operator_restarts(version):
    async with serving(cluster=cluster_spec(version=version)) as s:
        s.world.ray.on_config.append(lambda *_: s.world.crash())
        for path in ("two:app", "one:app"):
            s.configure(path)
            await s.verdict("UpToDate")
            s.world.crash()
            await s.settle()
        assert s.sent_to(s.active) == ["one:app", "two:app", "one:app"]
        assert len(s.clusters_ever()) == 1


async def test_a_new_comment_or_layout_is_no_new_config():
    async with serving() as s:
        s.service.edit(serveConfigV2="# Note\napplications: [{import_path: 'one:app', name: app}]")
        await s.settle()
        assert len(s.sent) == 1


@BOTH_RAYS
async def test_an_edit_made_in_serve_is_not_undone(version):
    async with serving(cluster=cluster_spec(version=version)) as s:
        s.serve().put({"applications": [{"name": "app", "import_path": "by_hand:app"}]})
        await s.settle()
        assert s.runs() == ["by_hand:app"]


@BOTH_RAYS
async def test_a_restarted_head_gets_its_applications_back(version):
    async with serving(cluster=cluster_spec(version=version)) as s:
        await s.restart_head()
        await s.until(lambda: s.condition("Ready") == ("False", "ZeroServeEndpoints"))
        await s.until(lambda: label_of(s.head(), "ray.io/serve") == "false")
        await s.verdict("UpToDate")
        assert s.sent_to(s.active) == ["one:app", "one:app"]


@BOTH_RAYS
async def test_applications_that_were_all_deleted_in_serve_come_back(version):
    async with serving(cluster=cluster_spec(version=version)) as s:
        s.serve().applications.clear()
        await s.until(lambda: s.runs() == ["one:app"])


async def test_a_head_that_recovers_from_redis_is_sent_nothing():
    cluster = cluster_spec(gcsFaultToleranceOptions={"redisAddress": "redis:6379"})
    async with serving(cluster=cluster) as s:
        await s.restart_head()
        await s.settle()
        assert (s.condition("UpToDate")[0], len(s.sent)) == ("True", 1)


@pytest.mark.parametrize(
    ("text", "reason", "words"),
    [
        ("applications: [", "InvalidServeConfig", "line"),
        ("", "InvalidServeConfig", "`applications` must be a list"),
        (
            f"applications: []\nx: {random.Random(0).randbytes(200_000).hex()}",
            "InvalidServeConfig",
            "too large",
        ),
        ("applications: [{name: app}]", "ServeConfigRefused", "import_path is required"),
    ],
    ids=["not YAML", "empty", "oversized", "refused"],
)
async def test_a_bad_config_is_named_while_the_old_one_serves_even_after_a_restart(
    text, reason, words
):
    async with serving() as s:
        s.service.edit(serveConfigV2=text)
        assert words in await s.verdict(reason)
        await s.settle()
        s.world.crash()
        await s.settle()
        assert (s.condition("Ready")[0], s.runs()) == ("True", ["one:app"])
        await s.restart_head()
        await s.until(lambda: s.runs() == ["one:app"])
        assert s.sent_to(s.active).count(None) == (reason == "ServeConfigRefused")
        assert s.events().count(reason) == 1
        s.configure("two:app")
        await s.verdict("UpToDate")
        assert s.runs() == ["two:app"]


@pytest.mark.parametrize("then", [None, "applications: ["], ids=["left", "made unreadable"])
async def test_a_refused_first_config_is_sent_once_whatever_restarts(then):
    async with starting(serveConfigV2="applications: [{name: app}]") as s:
        await s.verdict("ServeConfigRefused")
        if then:
            s.service.edit(serveConfigV2=then)
        await s.settle()
        s.world.crash()
        await s.settle()
        await s.restart_head(s.pending)
        await s.settle()
        assert s.sent_to(s.pending) == [None]
        s.configure("two:app")
        await s.verdict("UpToDate")
        assert s.runs() == ["two:app"]


@BOTH_RAYS
async def test_a_config_is_restored_though_the_next_was_refused_before_it_ran(version):
    async with starting(cluster=cluster_spec(version=version)) as s:
        await s.verdict("Deploying")
        name = s.pending
        s.configure("")
        await s.verdict("ServeConfigRefused")
        assert s.runs(name) == [None]
        await s.settle()
        await s.restart_head(name)
        await s.until(lambda: s.runs(name) == ["one:app"])
        await s.settle()
        assert s.sent_to(name) == ["one:app", "", "one:app"]


@BOTH_RAYS
@pytest.mark.parametrize("seen_running", [True, False])
async def test_a_refused_config_does_not_set_a_cluster_back_to_an_older_one(version, seen_running):
    async with serving(cluster=cluster_spec(version=version)) as s:
        s.configure("two:app")
        await s.verdict("Deploying")
        s.configure("")
        await s.verdict("ServeConfigRefused")
        if seen_running:
            await s.settle()
        await s.restart_head()
        await s.settle()
        assert s.sent_to(s.active) == ["one:app", "two:app", "", "two:app"]


@BOTH_RAYS
async def test_what_is_deployed_by_hand_after_a_refusal_is_not_taken_for_the_spec(version):
    async with starting("", cluster=cluster_spec(version=version)) as s:
        await s.verdict("ServeConfigRefused")
        for path in ("one:app", "by_hand:app"):
            s.serve(s.pending).put(config(path))
            await s.settle()
        s.configure("one:app")
        await s.verdict("UpToDate")
        assert s.runs() == ["one:app"]


async def test_a_config_that_fails_to_deploy_stays_unless_asked_otherwise():
    async with serving() as s:
        s.configure("broken:app")
        assert "ImportError" in await s.verdict("DeployFailed")
        await s.settle()
        assert s.sent_to(s.active) == ["one:app", "broken:app"]


@BOTH_RAYS
async def test_the_last_good_config_is_restored_when_asked_for(version):
    opt_in = {"raycontroller/restore-last-good-config": "true"}
    async with serving(cluster=cluster_spec(version=version), annotations=opt_in) as s:
        s.configure("broken:app")
        assert "ImportError" in await s.verdict("LastGoodConfigRestored")
        await s.settle()
        s.world.crash()
        await s.settle()
        assert s.serve().ready
        s.configure("two:app")
        await s.verdict("UpToDate")
        assert s.sent_to(s.active) == ["one:app", "broken:app", "one:app", "two:app"]


async def test_the_status_stays_true_while_serve_takes_a_minute_to_answer():
    async def dawdle(request, forward):
        await asyncio.sleep(60 if is_deploy(request) else 0)
        return await forward(request)

    async with serving() as s:
        s.intercept(dawdle)
        s.configure("two:app")
        await s.verdict("SendingServeConfig")
        s.service.edit(excludeHeadPodFromServeSvc=True)
        await s.until(lambda: s.service.status["numServeEndpoints"] == 1)
        assert len(s.sent) == 1
        await s.verdict("UpToDate")
        assert s.sent_to(s.active) == ["one:app", "two:app"]


async def test_a_config_that_does_not_arrive_is_reported_and_retried_at_a_walk():
    tries = []

    async def fail(request, forward):
        if not is_deploy(request):
            return await forward(request)
        tries.append(clock.seconds())
        return refusal(500, "InternalError", "no route to host")

    async with serving() as s:
        s.intercept(fail)
        s.configure("two:app")
        assert "no route to host" in await s.verdict("FailedToUpdateServeApplications")
        await asyncio.sleep(60)
        assert 2 < len(tries) < 20
        s.intercept(None)
        await s.verdict("UpToDate")


def cut_off(path, how):
    async def intercept(request, forward):
        if path not in request.path:
            return await forward(request)
        if how == "forbidden":
            return refusal(403, "Forbidden", "pods/proxy is forbidden")
        await asyncio.sleep(5 if how == "hangs" else 0)
        raise Unreachable(how)

    return intercept


@pytest.mark.parametrize("how", ["hangs", "reset", "forbidden"])
@pytest.mark.parametrize("seconds", [0, 0.7, 1.4])
async def test_the_only_endpoint_is_not_dropped_because_the_operator_cannot_reach_it(how, seconds):
    async with serving(cluster=cluster_spec(None)) as s:
        changes = []
        s.server.listeners.append(changes.append)
        s.intercept(cut_off("/proxy/", how))
        await s.verdict("ServeUnreachable")
        await s.settle()
        assert s.service.status["numServeEndpoints"] == 1
        await asyncio.sleep(seconds)
        s.intercept(None)
        await s.verdict("UpToDate")
        assert [c for c in changes if c.resource == POD] == []


@pytest.mark.parametrize("how", ["hangs", "reset"])
async def test_a_head_whose_proxy_alone_is_silent_gets_no_requests_until_it_answers(how):
    async with serving(cluster=cluster_spec(None)) as s:
        s.intercept(cut_off(":8000/proxy/", how))
        await asyncio.sleep(17)
        assert label_of(s.head(), "ray.io/serve") == "false"
        assert s.condition("Ready") == ("False", "ZeroServeEndpoints")
        s.intercept(None)
        await s.verdict("UpToDate")


async def test_an_excluded_head_never_gets_a_request():
    async with serving(excludeHeadPodFromServeSvc=True) as s:
        await s.settle()
        assert s.service.status["numServeEndpoints"] == 1
        assert "UpdatedHeadPodServeLabel" not in s.events()


async def test_edited_service_settings_are_applied_in_place():
    async with serving() as s:
        port = {"name": "serve", "port": 80, "targetPort": 8000}
        spec = {"type": "NodePort", "ports": [port, {"name": "other", "port": 1}]}
        s.service.edit(serveService={"metadata": {"annotations": {"a": "b"}}, "spec": spec})
        s.service.set(f"{HEAD}.serviceType", "LoadBalancer")
        await s.settle()
        serve = s.server.get(SERVICE, "s-serve-svc")
        assert (serve["spec"]["type"], serve["metadata"]["annotations"]["a"]) == ("NodePort", "b")
        assert [each["port"] for each in serve["spec"]["ports"]] == [80]
        assert s.server.get(SERVICE, "s-head-svc")["spec"]["type"] == "LoadBalancer"

        s.service.edit(serveService={"metadata": {"name": "front"}})
        await s.settle()
        assert (s.selected("front"), s.selected()) == (s.active, None)
        assert len(s.clusters_ever()) == 1


async def test_somebody_elses_service_of_our_name_is_reported_and_left_alone():
    async with starting() as s:
        theirs = {"metadata": {"name": "s-serve-svc"}, "spec": {"ports": [{"port": 1}]}}
        theirs = s.server.create(SERVICE, theirs)
        assert "does not belong" in await s.verdict("FailedToCreateService")
        assert s.server.get(SERVICE, "s-serve-svc") == theirs
        s.server.delete(SERVICE, "s-serve-svc")
        await s.verdict("UpToDate")


async def test_a_head_without_a_serve_port_is_named():
    cluster = cluster_spec()
    head = cluster["headGroupSpec"]["template"]["spec"]["containers"][0]
    head["ports"] = [{"name": "dashboard", "containerPort": 8265}]
    async with starting(cluster=cluster) as s:
        assert "none named serve" in await s.verdict("NoServePort")


@pytest.mark.parametrize("pod", [{"containers": []}, None])
async def test_a_service_outlives_a_broken_edit_of_its_cluster_and_can_be_deleted(pod):
    async with serving() as s:
        head = {"template": {"spec": pod}}
        s.server.patch(RAY_CLUSTER, s.active, {"spec": {"headGroupSpec": head}})
        s.configure("two:app")
        await s.until(lambda: s.runs() == ["two:app"])
        s.service.delete()
        await s.service.gone()
