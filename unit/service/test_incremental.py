"""Upgrades through a gateway, and their rollback."""

import asyncio
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from e2e.harness.manifests import cluster_spec
from raycontroller.api.service import ClusterUpgradeOptions
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.resources import SERVICE
from raycontroller.service.observed import GATEWAY, HTTP_ROUTE
from raycontroller.service.shift import Balance
from unit.service.stage import config, serving, starting
from unit.sim import clock
from unit.sim.documents import dig
from unit.sim.invariants.services import answers
from unit.sim.world import OPERATOR

in_virtual_time = pytest.mark.virtual_time

INTERVAL = 10
OPTIONS = "upgradeStrategy.clusterUpgradeOptions"


def incremental():
    options = {"maxSurgePercent": 50, "stepSizePercent": 25, "intervalSeconds": INTERVAL}
    return {
        "cluster": cluster_spec(enableInTreeAutoscaling=True),
        "upgradeStrategy": {
            "type": "NewClusterWithIncrementalUpgrade",
            "clusterUpgradeOptions": options | {"gatewayClassName": "any"},
        },
    }


def backends(route):
    return dig(route, "spec.rules.0.backendRefs", ())


def weights(s):
    return [each["weight"] for each in backends(s.server.get(HTTP_ROUTE, "s-httproute"))]


async def rolls_back(s, spec, old):
    s.service.edit(**spec)
    await s.verdict("UpToDate")
    await s.until(lambda: s.clusters() == {old})
    assert (s.active, weights(s)) == (old, [100])


def follow(s):
    """From now on, each capacity and each new share of the second cluster, with its time."""
    old, moves = s.active, []

    def capacity(head, body):
        side = "A" if s.sent[-1][0] == old else "P"
        moves.append((f"{side}{body['target_capacity']}", clock.seconds()))

    def traffic(change):
        if change.resource == HTTP_ROUTE and change.old and change.new:
            before, after = (dig(list(backends(r)), "1.weight") for r in (change.old, change.new))
            if None not in (before, after) and before != after:
                moves.append((f"p{after}", clock.seconds()))

    s.world.ray.on_config.append(capacity)
    s.server.listeners.append(traffic)
    return moves


def names(moves):
    return " ".join(name for name, _ in moves)


@given(st.data())
def test_every_shift_ends_within_its_surge_and_never_outruns_capacity(data):
    surge = data.draw(st.integers(1, 100))
    options = ClusterUpgradeOptions(
        max_surge_percent=surge,
        step_size_percent=data.draw(st.integers(1, surge)),
        interval_seconds=1,
        gateway_class_name="any",
    )
    balance, turn_at = Balance(0, 0, 100), data.draw(st.integers(0, 20))
    for count in range(1000):
        if count == turn_at:
            balance = Balance(balance.other_capacity, 100 - balance.traffic, balance.capacity)
        balance = balance.step(options)
        assert 100 - balance.other_capacity <= balance.traffic <= balance.capacity
        assert balance.capacity + balance.other_capacity <= 100 + surge
    assert balance == Balance(100, 100, 0)


@in_virtual_time
@pytest.mark.parametrize("restarts", [False, True])
async def test_capacity_and_traffic_move_in_turn_at_the_interval(restarts):
    async with serving(**incremental()) as s:
        assert s.server.get(SERVICE, "s-serve-svc") is None
        assert s.server.get(GATEWAY, "s-gateway")["spec"]["gatewayClassName"] == "any"
        old, moves = s.active, follow(s)
        if restarts:
            s.world.ray.on_config.append(lambda *_: s.world.crash())
            s.server.listeners.append(
                lambda c: (c.resource, c.actor) == (HTTP_ROUTE, OPERATOR) and s.world.crash()
            )
        s.upgrade()
        s.configure("two:app")
        await s.verdict("UpToDate")
        assert names(moves) == "P50 p25 p50 A50 P100 p75 p100 A0"
        assert all(b[1] - a[1] > INTERVAL - 0.1 for a, b in pairwise(moves) if a[0].startswith("p"))
        assert set(s.sent_to(old)) == {"one:app"}
        assert (weights(s), s.selected("s-head-svc")) == ([100], s.active)
        assert (
            s.block("active")["targetCapacity"] == s.block("active")["trafficRoutedPercent"] == 100
        )
        assert s.cluster()["spec"]["workerGroupSpecs"][0]["replicas"] == 0
        await s.until(lambda: s.clusters() == {s.active})


@in_virtual_time
async def test_a_reverted_spec_rolls_back_in_steps():
    async with serving(**incremental()) as s:
        old, original, moves = s.active, s.service.get()["spec"], follow(s)
        s.upgrade()
        await s.until(lambda: s.block("pending").get("trafficRoutedPercent") == 75)
        s.service.edit(**original)
        await s.verdict("RollingBack")
        assert s.condition("RollbackInProgress") == ("True", "DesiredClusterSpecChanged")
        await s.verdict("UpToDate")
        assert names(moves).endswith("p75 p50 P50 A100 p25 p0 P0")
        assert (s.active, weights(s), s.condition("RollbackInProgress")) == (
            old,
            [100],
            (None, None),
        )
        await s.until(lambda: s.clusters() == {old})


@in_virtual_time
async def test_a_third_spec_waits_for_the_rollback_and_its_config_reaches_neither_cluster():
    async with serving(**incremental()) as s:
        old = s.active
        s.upgrade()
        await s.until(lambda: s.block("pending").get("trafficRoutedPercent") == 50)
        second = s.pending
        s.upgrade("2.61.0-third")
        s.configure("three:app")
        await s.verdict("RollingBack")
        await s.verdict("UpToDate")
        assert s.active not in (old, second)
        assert {*s.sent_to(old), *s.sent_to(second)} == {"one:app"}


@in_virtual_time
async def test_a_rollback_is_called_off_when_the_spec_returns():
    async with serving(**incremental()) as s:
        s.upgrade()
        await s.until(lambda: s.block("pending").get("trafficRoutedPercent") == 50)
        second = s.pending
        s.upgrade("2.61.0")
        await s.verdict("RollingBack")
        s.upgrade()
        await s.verdict("UpToDate")
        assert s.active == second


@in_virtual_time
@pytest.mark.parametrize("breakage", ["image", "config"])
async def test_a_broken_cluster_gets_no_traffic_and_goes_when_reverted(breakage):
    async with serving(**incremental()) as s:
        old, original = s.active, s.service.get()["spec"]
        s.upgrade("missing" if breakage == "image" else "2.61.0-new")
        s.configure("broken:app")
        await s.settle()
        assert weights(s) == [100, 0]
        assert s.block("pending")["targetCapacity"] == (0 if breakage == "image" else 50)
        s.service.edit(**original)
        await s.verdict("UpToDate")
        await s.until(lambda: s.clusters() == {old})
        assert s.sent_to(old) == ["one:app"]


@in_virtual_time
@pytest.mark.parametrize("path", ["two:app", "broken:app"])
async def test_a_rollback_ends_though_a_refused_config_followed_one_not_yet_running(path):
    async with serving(**incremental()) as s:
        old, original = s.active, s.service.get()["spec"]
        s.upgrade()
        s.configure(path)
        await s.verdict("Deploying")
        s.configure("")
        await s.verdict("ServeConfigRefused")
        assert s.runs(s.pending) == [None]
        await rolls_back(s, original, old)


@in_virtual_time
async def test_the_old_cluster_shrinks_with_the_config_that_it_runs_though_the_next_was_refused():
    async with serving(**incremental()) as s:
        old = s.active
        s.configure("two:app")
        await s.verdict("Deploying")
        s.configure("")
        await s.verdict("ServeConfigRefused")
        s.upgrade()
        s.configure("three:app")
        await s.verdict("UpToDate")
        assert s.sent_to(old) == ["one:app", "two:app", "", "two:app", "two:app"]


@in_virtual_time
async def test_a_rollback_ends_though_the_pending_cluster_never_got_a_config():
    async with serving(**incremental()) as s:
        old, original = s.active, s.service.get()["spec"]
        s.upgrade()
        pending = await s.until(lambda: s.pending)
        s.service.edit(serveConfigV2="applications: [{name: app}]")
        await s.settle()
        assert (s.pending, s.runs(pending)) == (pending, [])
        await rolls_back(s, original, old)


@in_virtual_time
async def test_a_rollback_ends_though_the_pending_cluster_was_configured_by_hand():
    async with serving(**incremental()) as s:
        old, original = s.active, s.service.get()["spec"]
        s.upgrade()
        s.configure("")
        await s.verdict("ServeConfigRefused")
        s.serve(s.pending).put(config("by_hand:app"))
        await s.settle()
        await rolls_back(s, original, old)


@in_virtual_time
async def test_a_head_that_restarts_midway_gets_its_own_config_at_its_own_capacity():
    async with serving(**incremental()) as s:
        old = s.active
        s.upgrade()
        s.configure("two:app")
        await s.until(lambda: s.block("pending").get("trafficRoutedPercent") == 75)
        s.service.set(f"{OPTIONS}.intervalSeconds", 3600)
        await s.restart_head()
        await s.until(lambda: s.runs() == ["one:app"])
        assert s.sent[-1] == (old, "one:app", 50)


@in_virtual_time
@pytest.mark.parametrize("role", ["active", "pending"])
async def test_losing_either_cluster_midway_gives_the_other_everything(role):
    async with serving(**incremental()) as s:
        s.upgrade()
        await s.until(lambda: s.block("pending").get("trafficRoutedPercent") == 75)
        other = s.pending if role == "active" else s.active
        s.server.delete(RAY_CLUSTER, s.block(role)["rayClusterName"])
        await asyncio.sleep(1)
        first = backends(s.server.get(HTTP_ROUTE, "s-httproute"))[0]
        assert (first["name"], first["weight"]) == (f"{other}-serve-svc", 100)
        assert s.serve(other).config["target_capacity"] == 100
        assert ("RollbackImpossible" in s.events()) == (role == "active")
        await s.verdict("UpToDate")


@in_virtual_time
async def test_weights_set_by_hand_are_put_back():
    async with serving(**incremental()) as s:
        s.service.set(f"{OPTIONS}.intervalSeconds", 3600)
        s.upgrade()
        await s.until(lambda: weights(s) == [75, 25])
        drift = {"op": "replace", "path": "/spec/rules/0/backendRefs/1/weight", "value": 99}
        s.server.patch(HTTP_ROUTE, "s-httproute", [drift])
        await s.settle()
        assert weights(s) == [75, 25]


@in_virtual_time
async def test_an_upgrade_taken_over_midway_goes_on_from_where_it_was():
    async with serving(**incremental()) as s:
        old, moves = s.active, follow(s)
        s.upgrade()
        s.configure("two:app")
        await s.until(lambda: s.block("pending").get("trafficRoutedPercent") == 50)
        await s.forget_that_we_ran()
        s.server.patch(HTTP_ROUTE, "s-httproute", {"metadata": {"annotations": None}})
        for name in s.clusters():
            s.serve(name).config.pop("config_id")
        await s.verdict("UpToDate")
        assert names(moves) == "P50 p25 p50 A50 P100 p75 p100 A0"
        assert set(s.sent_to(old)) == {"one:app"}


@in_virtual_time
@pytest.mark.parametrize(
    ("path", "value"),
    [
        (f"{OPTIONS}.stepSizePercent", 0),
        (f"{OPTIONS}.maxSurgePercent", 0),
        ("upgradeStrategy.type", "Incremental"),
    ],
)
async def test_a_bad_strategy_is_named_and_moves_nothing(path, value):
    async with serving(**incremental()) as s:
        s.upgrade()
        await s.until(lambda: weights(s) == [75, 25])
        sent = list(s.sent)
        s.service.set(path, value)
        assert path in await s.verdict("ValidationFailed")
        await s.settle()
        assert s.sent == sent
        assert (weights(s), s.runs(), s.runs(s.pending)) == ([75, 25], ["one:app"], ["one:app"])
        s.service.edit(upgradeStrategy=incremental()["upgradeStrategy"])
        await s.verdict("UpToDate")


@in_virtual_time
async def test_a_missing_gateway_api_is_named_until_it_is_installed():
    async with starting(**incremental()) as s:
        served = dict(s.server.served)
        for resource in (GATEWAY, HTTP_ROUTE):
            del s.server.served[resource.api_version, resource.plural]
        assert "install its CRD" in await s.verdict("GatewayAPIMissing")
        await s.until(lambda: s.active)
        s.server.served.update(served)
        await s.verdict("UpToDate")


@in_virtual_time
async def test_the_way_in_of_an_earlier_strategy_keeps_following_the_active_cluster():
    async with serving(cluster=incremental()["cluster"]) as s:
        s.service.edit(upgradeStrategy=incremental()["upgradeStrategy"])
        await s.settle()
        assert len(s.sent) == 1
        answered = set()
        s.server.listeners.append(lambda _: answered.add(answers(s.world, s.selected())))
        for tag, strategy in (("2.61.0-b", {}), ("2.61.0-c", {"type": "NewCluster"})):
            old = s.active
            s.service.edit(upgradeStrategy=strategy)
            s.upgrade(tag)
            await s.verdict("UpToDate")
            [backend] = backends(s.server.get(HTTP_ROUTE, "s-httproute"))
            assert s.selected() == s.selected(backend["name"]) == s.active != old
        assert answered == {True}


@in_virtual_time
@pytest.mark.parametrize("type", ["NewCluster", "None"])
@pytest.mark.parametrize("reverted", [False, True])
async def test_a_strategy_taken_away_midway_never_lets_traffic_outrun_capacity(type, reverted):
    async with serving(**incremental()) as s:
        old, outrun = s.active, []
        s.upgrade()
        await s.until(lambda: s.block("pending").get("trafficRoutedPercent") == 75)

        def check(change):
            for backend in backends(change.item) if change.resource == HTTP_ROUTE else ():
                config = s.serve(backend["name"].removesuffix("-serve-svc")).config
                outrun.append(backend["weight"] > config.get("target_capacity", 100))

        s.server.listeners.append(check)
        s.service.edit(upgradeStrategy={"type": type, "clusterUpgradeOptions": None})
        if reverted:
            s.upgrade("2.61.0")
        await s.verdict("UpToDate")
        assert set(outrun) == {False}
        assert (s.active == old, weights(s), len(s.clusters())) == (reverted, [100], 2)
        await s.until(lambda: s.selected() == s.active)
        await s.until(lambda: s.clusters() == {s.active})
