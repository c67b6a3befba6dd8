"""Edits to the cluster's spec: in place, through a new cluster, or not at all."""

import asyncio

import pytest

from e2e.harness.manifests import cluster_spec, worker_group
from raycontroller.api.settings import Settings
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.resources import POD
from unit.service.stage import HEAD_IMAGE, WORKERS, serving, starting
from unit.sim import clock
from unit.sim.documents import ApiError, dig
from unit.sim.invariants.services import answers
from unit.sim.standin import label_of

pytestmark = pytest.mark.virtual_time

STOP_OLD = "raycontroller/stop-old-cluster-after"


@pytest.mark.parametrize("exclude_head", [False, True])
async def test_traffic_moves_only_to_a_cluster_that_answers_with_this_very_config(exclude_head):
    async with serving(excludeHeadPodFromServeSvc=exclude_head) as s:
        old, served = s.active, set()

        def request(change):
            served.add((answers(s.world, s.selected()), *s.runs(s.selected())))

        s.server.listeners.append(request)
        s.upgrade()
        s.configure("two:app")
        await s.until(lambda: len(s.sent) == 2)
        assert s.condition("UpgradeInProgress") == ("True", "BothActivePendingClustersExist")
        s.configure("three:app")
        await s.verdict("UpToDate")
        assert served == {(True, "one:app"), (True, "three:app")}
        assert s.sent_to(old) == ["one:app"]
        assert s.selected() == s.selected("s-head-svc") == s.active != old


async def test_traffic_waits_for_an_endpoint_even_when_the_applications_run():
    async with serving(excludeHeadPodFromServeSvc=True) as s:
        old = s.active
        s.service.set(f"{WORKERS}.template.spec.containers.0.image", "rayproject/ray:missing")
        await s.settle()
        assert "pulling image" in await s.verdict("NoReadyEndpoints")
        assert s.selected() == old


async def test_traffic_does_not_move_to_a_head_that_is_about_to_lose_its_label():
    async with serving(cluster=cluster_spec(None)) as s:
        old = s.active
        s.upgrade()
        await s.until(lambda: s.pending)
        s.service.edit(excludeHeadPodFromServeSvc=True)
        await s.verdict("NoReadyEndpoints")
        labelled = {"metadata": {"labels": {"ray.io/serve": "true"}}}
        s.server.patch(POD, s.head(s.pending)["metadata"]["name"], labelled)
        await s.settle()
        assert s.selected() == old


async def test_the_deletion_deadline_survives_restarts():
    async with serving(rayClusterDeletionDelaySeconds=100) as s:
        old = s.active
        s.upgrade()
        await s.until(lambda: s.selected() != old)
        switched = clock.seconds()
        for _ in range(3):
            await asyncio.sleep(30)
            s.world.crash()
        await s.until(lambda: old not in s.clusters())
        assert 100 <= clock.seconds() - switched < 101


async def test_the_old_cluster_outlives_endpoint_slices_that_lag():
    async with serving(rayClusterDeletionDelaySeconds=0) as s:
        old = s.active
        await s.settle()
        for watch in s.world.connection.watches:
            watch.silent = "endpointslices" in watch.resource.plural
        s.upgrade()
        await s.until(lambda: s.active != old)
        await asyncio.sleep(4)
        assert old in s.clusters()
        await s.until(lambda: old not in s.clusters())


async def test_an_active_head_that_restarts_during_an_upgrade_gets_its_own_config():
    async with serving() as s:
        s.upgrade("missing")
        s.configure("two:app")
        await s.until(lambda: s.pending)
        s.world.crash()
        await s.restart_head()
        await s.until(lambda: s.runs() == ["one:app"])
        assert s.sent_to(s.active) == ["one:app", "one:app"]


async def test_reverting_an_upgrade_deletes_its_cluster_and_builds_no_third():
    async with serving() as s:
        old, original = s.active, s.service.get()["spec"]
        s.upgrade()
        s.configure("broken:app")
        assert "ImportError" in await s.verdict("DeployFailed")
        s.service.edit(**original)
        await s.verdict("UpToDate")
        assert (s.clusters(), len(s.clusters_ever())) == ({old}, 2)
        assert s.sent_to(old) == ["one:app"]


async def test_a_cluster_that_cannot_start_says_why_and_a_correction_is_taken_up_at_once():
    async with serving() as s:
        old = s.active
        s.upgrade("missing")
        await s.until(lambda: "pulling image" in str(s.service.status["conditions"]))
        await s.verdict("ClusterNotReady")
        broken, corrected_at = s.pending, clock.seconds()
        assert (s.condition("Ready")[0], s.selected()) == ("True", old)
        s.upgrade()
        await s.until(lambda: s.pending != broken and s.clusters() == {old, s.pending})
        assert clock.seconds() - corrected_at < 1
        await s.verdict("UpToDate")


async def test_bounds_and_tolerations_apply_in_place_and_spare_the_autoscalers_replicas():
    async with serving(cluster=cluster_spec(enableInTreeAutoscaling=True)) as s:
        scale = {"op": "replace", "path": "/spec/workerGroupSpecs/0/replicas", "value": 3}
        path = "/spec/workerGroupSpecs/0/template/spec/priorityClassName"
        s.server.patch(
            RAY_CLUSTER, s.active, [scale, {"op": "add", "path": path, "value": "theirs"}]
        )
        s.service.set(f"{WORKERS}.template.spec.tolerations", [{"key": "gpu"}])
        s.service.set(f"{WORKERS}.maxReplicas", 7)
        await s.settle()
        [group] = s.cluster()["spec"]["workerGroupSpecs"]
        assert (group["replicas"], group["maxReplicas"]) == (3, 7)
        assert group["template"]["spec"]["priorityClassName"] == "theirs"

        before = s.world.pods()
        s.service.set(f"{WORKERS}.minReplicas", 4)
        [new] = await s.until(lambda: s.world.pods()[len(before) :])
        assert {"key": "gpu"} in new["spec"]["tolerations"]
        assert len(s.clusters_ever()) == 1


async def test_without_an_autoscaler_replicas_follow_the_spec():
    async with serving() as s:
        s.service.set(f"{WORKERS}.replicas", 3)
        await s.until(lambda: s.service.status["numServeEndpoints"] == 4)
        assert len(s.clusters_ever()) == 1


async def test_an_appended_group_joins_the_running_cluster():
    async with serving() as s:
        s.service.set("rayClusterConfig.workerGroupSpecs.-", worker_group("more"))
        await s.until(lambda: s.world.pods("ray.io/group=more"))
        await s.settle()
        assert s.cluster()["metadata"]["annotations"]["ray.io/num-worker-groups"] == "2"
        assert (len(s.clusters_ever()), len(s.sent)) == (1, 1)


@pytest.mark.parametrize(
    "how", [{"upgradeStrategy": {"type": "None"}}, {"settings": Settings(zero_downtime=False)}]
)
async def test_without_upgrades_a_cluster_edit_is_reported_and_configs_still_apply(how):
    async with serving(**how) as s:
        s.upgrade()
        s.configure("two:app")
        await s.verdict("UpgradeDisabled")
        await s.settle()
        assert s.runs() == ["two:app"]
        assert dig(s.cluster(), "spec" + HEAD_IMAGE.removeprefix("rayClusterConfig")).endswith(".0")
        assert len(s.clusters_ever()) == 1


async def test_a_first_cluster_that_cannot_start_is_replaced_under_any_strategy():
    async with starting(
        cluster=cluster_spec(version="missing"), upgradeStrategy={"type": "None"}
    ) as s:
        await s.until(s.clusters)
        s.service.edit(rayClusterConfig=cluster_spec())
        await s.verdict("UpToDate")


async def test_a_deleted_active_cluster_is_replaced():
    async with serving() as s:
        old = s.active
        s.server.delete(RAY_CLUSTER, old)
        await s.until(lambda: s.condition("UpgradeInProgress") == ("Unknown", "NoActiveCluster"))
        await s.verdict("UpToDate")
        assert s.selected() == s.active != old


def room_for_one_cluster(s):
    def quota(resource, old, new):
        if resource == POD and old is None:
            names = {label_of(pod, "ray.io/cluster") for pod in (new, *s.server.list(POD))}
            if len(names) > 1:
                raise ApiError(403, "Forbidden", "exceeded quota: gpus")

    s.server.webhooks.append(quota)


async def test_no_room_for_two_clusters_is_reported_while_the_old_one_serves():
    async with serving() as s:
        room_for_one_cluster(s)
        s.upgrade()
        assert "exceeded quota: gpus" in await s.verdict("NoRoom")
        await asyncio.sleep(600)
        assert answers(s.world, s.selected())


async def test_the_old_cluster_makes_room_when_asked_to_and_no_sooner():
    async with serving(annotations={STOP_OLD: "2m"}) as s:
        old, began = s.active, clock.seconds()
        room_for_one_cluster(s)
        s.upgrade()
        await s.until(lambda: old not in s.clusters())
        assert 119 <= clock.seconds() - began < 122
        await s.until(lambda: s.active not in (old, None))
        await s.verdict("UpToDate")


async def test_the_wait_for_room_begins_when_room_is_first_lacking():
    async with serving(annotations={STOP_OLD: "2m"}) as s:
        old = s.active
        s.upgrade()
        s.configure("broken:app")
        await asyncio.sleep(600)
        room_for_one_cluster(s)
        s.server.delete(POD, s.head(s.pending)["metadata"]["name"])
        began = clock.seconds()
        await s.until(lambda: old not in s.clusters())
        assert 119 <= clock.seconds() - began < 125


async def test_the_old_cluster_is_not_stopped_for_one_that_would_not_start_anyway():
    async with serving(annotations={STOP_OLD: "0s"}) as s:
        s.service.set("rayClusterConfig.headGroupSpec.template.spec.nodeSelector", {"no": "such"})
        await asyncio.sleep(600)
        assert s.pending
        assert answers(s.world, s.selected())


@pytest.mark.parametrize("version", ["2.61.0", "2.55.1"])
async def test_taking_over_starts_no_upgrade_and_sends_nothing(version):
    async with serving(cluster=cluster_spec(version=version)) as s:
        s.serve().config.pop("config_id")
        await s.forget_that_we_ran()
        edit = {"op": "add", "path": "/spec/headGroupSpec/labels", "value": {"by": "a-webhook"}}
        s.server.patch(RAY_CLUSTER, s.active, [edit])
        spec = s.cluster()["spec"]
        await s.settle()
        assert (len(s.clusters_ever()), len(s.sent), s.cluster()["spec"]) == (1, 1, spec)
        assert s.cluster()["metadata"]["annotations"]["ray.io/kuberay-version"] == "v1.7.0"


async def test_an_edit_made_while_no_operator_ran_is_not_swallowed_by_a_takeover():
    async with serving() as s:
        old = s.active
        await s.forget_that_we_ran()
        s.upgrade()
        await s.verdict("UpToDate")
        assert s.active != old


async def test_an_active_cluster_taken_over_in_an_upgrade_keeps_the_config_that_it_was_found_with():
    async with serving() as s:
        s.upgrade("missing")
        s.configure("two:app")
        await s.settle()
        s.serve().config.pop("config_id")
        await s.forget_that_we_ran()
        await s.settle()
        await s.restart_head()
        await s.until(lambda: s.runs() == ["one:app"])
        assert len(s.clusters_ever()) == 2


async def test_our_clusters_never_claim_a_version_of_kuberay():
    async with serving() as s:
        assert not s.cluster()["metadata"]["annotations"]["ray.io/kuberay-version"].startswith("v")
