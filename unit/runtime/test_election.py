import asyncio
import random
from contextlib import suppress
from itertools import pairwise

import pytest
from structlog.testing import capture_logs

from raycontroller.kube.errors import Unreachable
from raycontroller.kube.objects import Key
from raycontroller.kube.resources import LEASE
from raycontroller.kube.transport import Pool
from raycontroller.runtime.election import (
    LEASE_SECONDS,
    POLL_SECONDS,
    RENEW_SECONDS,
    RETRY_SECONDS,
    CannotLead,
    Election,
)
from unit.sim import clock
from unit.sim.apiserver import NAMESPACE, ApiServer
from unit.sim.connection import Connection, refusal

pytestmark = pytest.mark.virtual_time

KEY = Key(NAMESPACE, "leader")
TICK = 0.05


class Candidate:
    """Writes at every tick for which its fence lets it."""

    def __init__(self, server, name, scope="", intercept=None):
        self.connection = Connection(server, name)
        self.connection.intercept = intercept
        self.frozen_seconds = 0
        self.writes = []
        self.failure = None
        self.election = Election(
            self.connection, KEY, name, scope, lambda: clock.seconds() + self.frozen_seconds
        )
        self.task = asyncio.create_task(self._run())

    async def _run(self):
        try:
            async with self.election.held():
                while True:
                    await self.election.confirm()
                    self.writes.append(clock.seconds())
                    await asyncio.sleep(TICK)
        except* CannotLead as group:
            self.failure = str(group.exceptions[0])

    async def leads(self):
        return (await clock.until(lambda: self.writes))[0]

    async def stop(self):
        self.task.cancel()
        with suppress(asyncio.CancelledError):
            await self.task


@pytest.fixture
def server():
    return ApiServer()


def spec(server):
    return server.get(LEASE, KEY.name)["spec"]


def held_by_kuberay(server, **fields):
    held = {"holderIdentity": "kuberay", "leaseDurationSeconds": 15, **fields}
    server.create(LEASE, {"metadata": {"name": KEY.name}, "spec": held})


async def hang(request, forward):
    await asyncio.Future()


async def without_watch(request, forward):
    return refusal(403) if "watch" in request.params else await forward(request)


async def pair(server, **standby):
    leader = Candidate(server, "a")
    await leader.leads()
    other = Candidate(server, "b", **standby)
    await asyncio.sleep(100)
    return leader, other


async def test_of_candidates_that_start_together_one_leads(server):
    candidates = [Candidate(server, name) for name in "abc"]
    await asyncio.sleep(300)
    assert sum(bool(candidate.writes) for candidate in candidates) == 1
    assert not any(candidate.task.done() for candidate in candidates)


@pytest.mark.parametrize(("intercept", "delay"), [(None, 0), (without_watch, POLL_SECONDS)])
async def test_a_release_hands_over_at_once(server, intercept, delay):
    leader, standby = await pair(server, intercept=intercept)
    await leader.stop()
    assert 0 < await standby.leads() - leader.writes[-1] < delay + 2 * TICK
    assert (spec(server)["holderIdentity"], spec(server)["leaseTransitions"]) == ("b", 1)


async def test_a_standby_that_can_watch_hardly_asks(server):
    _, standby = await pair(server)
    assert len(standby.connection.requests) <= 6


async def test_it_needs_no_verb_that_kuberays_role_lacks(server):
    leader, _ = await pair(server)
    await leader.stop()
    requests = leader.connection.requests
    assert {request.method for request in requests} == {"GET", "POST", "PUT"}
    assert {request.pool for request in requests} == {Pool.LEASE}


async def test_a_leader_that_is_cut_off_stops_before_its_rival_starts(server):
    leader, standby = await pair(server)
    leader.connection.intercept = hang
    cut = clock.seconds()
    took_over = await standby.leads()
    assert leader.writes[-1] <= cut + RENEW_SECONDS
    assert cut + LEASE_SECONDS - RETRY_SECONDS <= took_over <= cut + LEASE_SECONDS + 1
    assert "no answer in time" in leader.failure


async def test_a_leader_that_wakes_from_a_freeze_writes_nothing(server):
    leader, _ = await pair(server)
    before = len(leader.writes), len(leader.connection.writes)
    leader.frozen_seconds = RENEW_SECONDS
    await leader.task
    assert (len(leader.writes), len(leader.connection.writes)) == before
    assert "stalled" in leader.failure


async def test_a_leader_whose_lease_is_taken_stops_and_leaves_it_alone(server):
    leader, _ = await pair(server)
    server.patch(LEASE, KEY.name, {"spec": {"holderIdentity": "thief"}})
    await asyncio.wait_for(leader.task, RETRY_SECONDS + 1)
    assert leader.failure == f"lost the Lease {KEY} to thief"
    assert spec(server)["holderIdentity"] == "thief"


async def test_renewals_whose_replies_are_lost_do_not_cost_the_lead(server):
    leader, standby = await pair(server)
    lose = [True, True]

    async def losing(request, forward):
        reply = await forward(request)
        if request.method == "PUT" and reply.status == 200 and lose and lose.pop():
            raise Unreachable("reset")
        return reply

    leader.connection.intercept = losing
    await asyncio.sleep(60)
    assert not lose
    assert not leader.task.done()
    assert not standby.writes


async def test_deleting_the_lease_does_not_make_two_leaders(server):
    leader, standby = await pair(server, intercept=without_watch)
    server.delete(LEASE, KEY.name)
    await asyncio.sleep(60)
    assert not standby.writes
    assert not leader.task.done()
    assert spec(server)["holderIdentity"] == "a"


@pytest.mark.parametrize("renewed", ["1999-01-01T00:00:00.000000Z", "2999-01-01T00:00:00.000000Z"])
async def test_a_rivals_hold_lasts_its_own_duration_whatever_its_clock_says(server, renewed):
    held_by_kuberay(server, renewTime=renewed, leaseDurationSeconds=40)
    assert await Candidate(server, "a").leads() == pytest.approx(40, abs=0.1)


async def test_a_silent_watch_does_not_pass_for_a_dead_leader(server):
    _, standby = await pair(server)
    standby.connection.lag = lambda watch: 3600
    await asyncio.sleep(300)
    assert not standby.writes


async def test_a_lease_that_is_forbidden_says_what_to_grant(server):
    async def forbid(request, forward):
        return refusal(403)

    candidate = Candidate(server, "a", intercept=forbid)
    await candidate.task
    assert "grant get, create and update" in candidate.failure


async def test_a_standby_for_other_namespaces_is_told_to_take_a_lease_of_its_own(server):
    with capture_logs() as lines:
        await pair(server, scope="team-b")
    [warning] = [line for line in lines if line["log_level"] == "warning"]
    assert "--leader-election-id" in warning["event"]


@pytest.mark.parametrize("seed", range(10))
async def test_terms_never_overlap_on_a_bad_network(server, seed):
    chance = random.Random(seed)

    async def bad(request, forward):
        await asyncio.sleep(chance.choice([0, 0, 0, 1, 3, 9]))
        reply = await forward(request)
        await asyncio.sleep(chance.choice([0, 0, 0, 1, 3, 9]))
        return reply

    candidates = [Candidate(server, f"c{n}", intercept=bad) for n in range(6)]
    await asyncio.sleep(400)
    terms = sorted((c.writes[0], c.writes[-1]) for c in candidates if c.writes)
    assert len(terms) > 1
    assert all(earlier[1] < later[0] for earlier, later in pairwise(terms))
