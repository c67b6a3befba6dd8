import asyncio
import gc
import weakref

import pytest

from raycontroller.kube.resources import POD
from raycontroller.runtime.children import finalizer
from raycontroller.runtime.events import BURST, NORMAL_BURST
from raycontroller.runtime.plan import Create, Event, Status
from raycontroller.runtime.pool import AT_THE_SERVER
from raycontroller.runtime.status import LONGEST_WAIT_SECONDS
from unit.runtime.toy import FLOCK, PODS, pod_of
from unit.sim import clock
from unit.sim.documents import ApiError

pytestmark = pytest.mark.virtual_time


def refuse_pods(farm, message=lambda name: f'pods "{name}" is forbidden: quota'):
    def webhook(resource, old, new):
        if resource == POD:
            raise ApiError(403, "Forbidden", message(new["metadata"]["name"]))

    farm.server.webhooks.append(webhook)


async def test_a_change_to_an_owned_object_wakes_its_owner_alone(farm):
    async with farm.running():
        farm.add("a", 1)
        farm.add("b", 1)
        await asyncio.sleep(5)
        farm.flocks.passes.clear()
        farm.server.delete(POD, farm.pods("a")[0]["metadata"]["name"])
        await clock.until(lambda: farm.pods("a"))
    assert set(farm.flocks.passes) == {"a"}


async def test_what_a_pass_looked_for_in_vain_wakes_it_on_appearing(farm):
    farm.flocks.amend = lambda flock, seen: {
        "status": Status({"found": bool(seen.read.get(PODS, "x"))})
    }
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a") == {"found": False})
        farm.server.create(POD, {"metadata": {"name": "x"}, "spec": {"containers": [{}]}})
        await clock.until(lambda: farm.status("a")["found"], within=1)


async def test_at_rest_there_are_no_passes_and_no_writes(farm):
    async with farm.running():
        farm.add("a", 3)
        await asyncio.sleep(5)
        before = len(farm.flocks.passes), len(farm.link.writes)
        await asyncio.sleep(3600)
        assert (len(farm.flocks.passes), len(farm.link.writes)) == before


async def test_creation_starts_with_one_request_and_doubles(farm):
    async with farm.running():
        farm.add("a", 100)
        await clock.until(lambda: len(farm.pods("a")) == 100)
    instants = [round(change.seconds, 4) for change in farm.server.history[POD]]
    waves = [instants.count(instant) for instant in sorted(set(instants))]
    assert waves[:4] == [1, 2, 4, 8]
    assert max(waves) == AT_THE_SERVER


async def test_a_refusal_costs_one_request_a_pass_reaches_the_status_and_clears(farm):
    refuse_pods(farm)
    async with farm.running():
        farm.add("a", 100)
        await asyncio.sleep(120)
        assert farm.status("a")["errors"] == ['pods "a-*" is forbidden: quota']
        assert len(farm.sent("POST", "/pods")) == len(farm.flocks.passes) < 15
        assert len(farm.sent("PATCH", "/status")) == 1
        farm.server.webhooks.clear()
        await clock.until(lambda: farm.status("a") == {"pods": 100, "errors": []}, within=35)


async def test_a_refusal_is_freed_without_the_garbage_collector(farm):
    errors = []

    def note_errors(flock, seen):
        errors.extend(weakref.ref(failure.error) for failure in seen.failures)
        return {}

    refuse_pods(farm)
    farm.flocks.amend = note_errors
    gc.disable()
    try:
        async with farm.running():
            farm.add("a", 1)
            await clock.until(lambda: len(errors) > 5)
            assert errors[0]() is None
    finally:
        gc.enable()


async def test_an_error_that_differs_each_time_still_backs_off(farm):
    refuse_pods(farm, lambda name: f"denied at {clock.seconds()}")
    async with farm.running():
        farm.add("a", 1)
        await asyncio.sleep(120)
    assert len(farm.flocks.passes) < 15


async def test_a_lasting_failure_does_not_slow_what_follows_from_a_new_status(farm):
    def two_steps(flock, seen):
        announced = (flock.part("status") or {}).get("announced")
        wanted = flock.metadata.generation
        return {"status": Status({"announced": wanted, "done": announced == wanted})}

    refuse_pods(farm)
    farm.flocks.amend = two_steps
    async with farm.running():
        farm.add("a", 1)
        await asyncio.sleep(120)
        farm.server.patch(FLOCK, "a", {"spec": {"size": 2}})
        await clock.until(lambda: farm.status("a") == {"announced": 2, "done": True}, within=1)


async def test_a_stage_does_not_run_after_a_failed_one(farm):
    def stages(flock, seen):
        bad, good = pod_of(flock, name="Not A Name"), pod_of(flock, name="good")
        return {"stages": [[Create(POD, bad, why="")], [Create(POD, good, why="")]]}

    farm.flocks.amend = stages
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a").get("errors"))
    assert farm.pods("a") == []


async def test_a_new_spec_interrupts_a_long_scale_up(farm):
    farm.link.latency_seconds = 0.05
    async with farm.running():
        farm.add("a", 1000)
        await clock.until(lambda: len(farm.pods("a")) > 20)
        farm.server.patch(FLOCK, "a", {"spec": {"size": 0}})
        await clock.until(lambda: not farm.pods("a"))
    assert len(farm.sent("POST", "/pods")) < 100


async def test_a_crashing_plan_costs_only_its_own_object_and_says_so(farm):
    farm.flocks.amend = lambda flock, seen: {} if flock.metadata.name == "good" else 1 / 0
    async with farm.running():
        farm.add("bad", 1)
        farm.add("good", 1)
        await clock.until(lambda: farm.status("good").get("pods"))
    warnings = [e for e in farm.events() if e["type"] == "Warning"]
    assert [(e["regarding"]["name"], e["reason"]) for e in warnings] == [("bad", "InternalError")]


async def test_progress_waits_to_share_a_write_but_not_for_ever(farm):
    farm.flocks.amend = lambda flock, seen: {"status": Status({"pods": len(seen.pods)}, 2)}
    async with farm.running():
        farm.add("a", 50)
        assert await clock.until(lambda: farm.status("a"), within=3) == {"pods": 50}
    assert len(farm.sent("PATCH", "/status")) == 1


async def test_progress_of_a_crowd_trickles_but_news_does_not_wait(farm):
    def amend(flock, seen):
        patience = 0 if flock.metadata.name == "news" else 2
        return {"status": Status({"pods": len(seen.pods)}, patience)}

    farm.flocks.amend = amend
    async with farm.running():
        for name in (*map(str, range(200)), "news"):
            farm.add(name, 0)
        await clock.until(lambda: farm.status("news"), within=1)
        await asyncio.sleep(10)
        assert len(farm.sent("PATCH", "/status")) < 50
        await asyncio.sleep(LONGEST_WAIT_SECONDS - 9)
        assert len(farm.sent("PATCH", "/status")) == 201


async def test_a_flood_of_normal_events_is_thinned_and_costs_no_warning(farm):
    told = [Event("Fine", ""), Event("Amiss", "", warning=True)]
    farm.flocks.amend = lambda flock, seen: {"events": told}
    async with farm.running():
        for number in range(NORMAL_BURST + 50):
            farm.add(str(number), 0)
        await asyncio.sleep(10)
    reasons = [event["reason"] for event in farm.events()]
    assert reasons.count("Amiss") == NORMAL_BURST + 50
    assert NORMAL_BURST - 1 <= reasons.count("Fine") < NORMAL_BURST + 10


async def test_events_dropped_in_a_flood_do_not_silence_their_object_afterwards(farm):
    told = [Event(f"Step{number}", "") for number in range(BURST)]
    farm.flocks.amend = lambda flock, seen: {"events": told}
    names = [str(number) for number in range(NORMAL_BURST // BURST + 2)]
    async with farm.running():
        for name in names:
            farm.add(name, 0)
        await asyncio.sleep(10)
        [unheard, *_] = set(names) - {event["regarding"]["name"] for event in farm.events()}
        farm.server.patch(FLOCK, unheard, {"spec": {"size": 1}})
        await clock.until(lambda: any(event["reason"] == "Created" for event in farm.events()))


async def test_fields_that_the_crd_prunes_cause_no_write_loop(farm):
    farm.server.pruned_status[FLOCK] = {"extra": None, "inner": {"extra": None}}

    def ever_changing(flock, seen):
        extra = {"extra": clock.seconds()}
        return {"status": Status({"inner": {"kept": 1} | extra} | extra, stamp="at")}

    farm.flocks.amend = ever_changing
    async with farm.running():
        farm.add("a", 0)
        await asyncio.sleep(60)
    assert farm.status("a").keys() == {"inner", "at"}
    assert len(farm.sent("PATCH", "/status")) == 1


async def test_a_status_follows_the_passes_own_finalizer_without_a_conflict(farm):
    farm.flocks.amend = lambda flock, seen: {
        "stages": [finalizer(FLOCK, flock.metadata, "example.test/x", wanted=True)]
    }
    async with farm.running():
        farm.add("a", 0)
        await clock.until(lambda: farm.status("a"))
    assert len(farm.link.writes) == 2


async def test_a_plan_is_woken_when_it_asks(farm):
    farm.flocks.amend = lambda flock, seen: {"status": None, "wake_after_seconds": 10}
    async with farm.running():
        farm.add("a", 0)
        await asyncio.sleep(35)
    assert len(farm.flocks.passes) == 4


async def test_a_passes_steps_share_one_event_and_a_transition_is_told_once(farm):
    farm.flocks.amend = lambda flock, seen: {"events": [Event("Full", "")] * (len(seen.pods) == 9)}
    async with farm.running():
        farm.add("a", 9)
        await asyncio.sleep(60)
    told = sorted((event["reason"], event["note"]) for event in farm.events())
    assert told == [("Created", "Created a Pod (x9)"), ("Full", "")]


async def test_a_repeated_warning_is_one_event_with_a_count(farm):
    refuse_pods(farm)
    async with farm.running():
        farm.add("a", 1)
        await asyncio.sleep(300)
    (event,) = farm.events()
    assert event["reason"] == "FailedToCreatePod"
    assert event["series"]["count"] > 10


async def test_a_dry_run_writes_nothing(farm):
    async with farm.running(dry_run=True):
        farm.add("a", 3)
        await asyncio.sleep(60)
    assert farm.flocks.passes
    assert farm.link.writes == []


async def test_only_watched_namespaces_are_read_or_written(farm):
    async with farm.running(namespaces=["other", "default"]):
        farm.add("a", 1)
        farm.server.create(FLOCK, {"metadata": {"name": "b"}, "spec": {"size": 1}}, "third")
        await asyncio.sleep(5)
    assert [len(farm.pods(name)) for name in "ab"] == [1, 0]
    assert all("/namespaces/" in request.path for request in farm.link.requests)


async def test_stopping_ends_every_task_even_with_a_request_hanging(farm):
    async def hang(request, forward):
        await asyncio.sleep(3600)

    async with farm.running():
        farm.link.intercept = hang
        farm.add("a", 1)
        await clock.until(lambda: farm.link.writes)
        stopped = clock.seconds()
    assert clock.seconds() - stopped < 10
    assert asyncio.all_tasks() == {asyncio.current_task()}
