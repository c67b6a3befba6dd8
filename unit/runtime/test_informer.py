import asyncio

import msgspec
import pytest

from raycontroller.kube import client as client_module
from raycontroller.kube.client import Client
from raycontroller.kube.decoding import decoder
from raycontroller.kube.errors import Forbidden, Unreachable
from raycontroller.kube.objects import Key, Object
from raycontroller.kube.resources import ROLE
from raycontroller.kube.selectors import Selector
from raycontroller.kube.transport import Response
from raycontroller.runtime.caches import FIRST_LISTS, SYNC_SECONDS, Caches, CannotSync
from raycontroller.runtime.informer import Informer
from raycontroller.runtime.source import Source
from raycontroller.runtime.store import Topic
from unit.sim import clock
from unit.sim.apiserver import ApiServer
from unit.sim.connection import Connection, refusal

pytestmark = pytest.mark.virtual_time


class Thing(Object, frozen=True):
    size: int = 0


THINGS = Source(ROLE, decoder(Thing), Selector.of({"team": ()}), indexed=("team",))


def thing(name, team="a", **fields):
    return {"metadata": {"name": name, "labels": {"team": team}}, **fields}


async def down(request, forward):
    raise Unreachable("refused")


class Bench:
    def __init__(self):
        self.server = ApiServer()
        self.link = Connection(self.server)
        self.heard = []
        self.tasks = []

    async def start(self, source=THINGS):
        self.informer = Informer(Client(self.link), source)
        self.informer.listeners.append(lambda old, new: self.heard.append((old, new)))
        self.tasks.append(asyncio.create_task(self.informer.run()))
        await self.informer.tried.wait()
        await asyncio.sleep(1)

    def names(self):
        return sorted(item.metadata.name for item in self.informer.store)

    def lists(self):
        return [request for request in self.link.requests if "watch" not in request.params]


@pytest.fixture
async def bench():
    bench = Bench()
    yield bench
    for task in bench.tasks:
        assert not task.done(), task.exception()
        task.cancel()


async def test_a_list_is_paged_and_never_asks_for_an_old_version(bench, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_ITEMS", 2)
    for name in "abcde":
        bench.server.create(ROLE, thing(name))
    await bench.start()
    assert bench.names() == list("abcde")
    assert len(bench.lists()) == 3
    assert not any("resourceVersion" in request.params for request in bench.lists())


async def test_pages_are_discarded_when_their_token_expires(bench, monkeypatch):
    monkeypatch.setattr(client_module, "PAGE_ITEMS", 1)
    for name in "abc":
        bench.server.create(ROLE, thing(name))

    async def compact_between_pages(request, forward):
        if "continue" in request.params:
            bench.server.delete(ROLE, "a")
            bench.server.compact()
        return await forward(request)

    bench.link.intercept = compact_between_pages
    await bench.start()
    assert bench.names() == ["b", "c"]


async def test_the_index_follows_labels_and_leaving_the_selector_is_a_deletion(bench):
    await bench.start()
    bench.server.create(ROLE, thing("x", "a"))
    bench.server.patch(ROLE, "x", thing("x", "b"))
    await clock.until(lambda: bench.informer.store.find(Topic("default", "team", "b")))
    assert bench.informer.store.find(Topic("default", "team", "a")) == []
    bench.server.patch(ROLE, "x", thing("x", None))
    await clock.until(lambda: not bench.names())
    assert bench.heard[-1][1] is None


async def test_a_bookmark_advances_the_version_and_stays_out_of_the_store(bench):
    await bench.start()
    bench.server.version += 100
    await clock.until(lambda: bench.informer.version == str(bench.server.version))
    assert (bench.names(), bench.heard, len(bench.lists())) == ([], [], 1)


async def test_a_broken_watch_resumes_without_a_list(bench):
    await bench.start()
    bench.link.watches[0].disconnect()
    bench.server.create(ROLE, thing("a"))
    await clock.until(bench.names)
    assert len(bench.lists()) == 1


async def test_after_410_a_list_tells_of_what_vanished_changed_or_was_recreated(bench):
    for name in ("gone", "same", "reborn"):
        bench.server.create(ROLE, thing(name))
    await bench.start()
    bench.heard.clear()
    bench.link.watches[0].disconnect()
    bench.server.delete(ROLE, "gone")
    bench.server.delete(ROLE, "reborn")
    reborn = bench.server.create(ROLE, thing("reborn"))
    bench.server.compact()
    await clock.until(lambda: bench.heard)
    told = {old.metadata.name: new and new.metadata.uid for old, new in bench.heard}
    assert told == {"gone": None, "reborn": reborn["metadata"]["uid"]}


async def test_a_silent_watch_is_given_up(bench):
    await bench.start()
    bench.link.watches[0].silent = True
    bench.server.create(ROLE, thing("a"))
    assert await clock.until(bench.names, within=90) == ["a"]


async def test_a_server_that_is_down_is_not_hammered(bench):
    await bench.start()

    bench.link.intercept = down
    bench.link.watches[0].disconnect()
    await asyncio.sleep(300)
    assert len(bench.link.requests) < 45
    bench.link.intercept = None
    bench.server.create(ROLE, thing("a"))
    await clock.until(bench.names, within=25)


async def test_a_watch_that_ends_at_once_counts_as_a_failure(bench):
    opened = []

    async def nothing(request):
        opened.append(request)
        await asyncio.sleep(0.001)
        yield b""

    bench.link.stream = nothing
    await bench.start()
    await asyncio.sleep(60)
    assert len(opened) < 15


async def test_events_survive_any_cut_into_chunks_and_a_cut_last_line_is_dropped(bench):
    def line(name):
        item = {"metadata": {"name": name, "namespace": "default", "resourceVersion": "9"}}
        return msgspec.json.encode({"type": "ADDED", "object": item}) + b"\n"

    async def bytewise(request):
        await asyncio.sleep(0.1)
        for byte in line("a") + line("b") + line("c")[:-5]:
            yield bytes([byte])

    bench.link.stream = bytewise
    await bench.start()
    assert bench.names() == ["a", "b"]


async def test_a_malformed_object_stops_nothing(bench):
    bench.server.create(ROLE, thing("listed", size="big"))
    await bench.start()
    bench.server.create(ROLE, thing("watched", size="big"))
    bench.server.create(ROLE, thing("good", size=1))
    assert await clock.until(bench.names) == ["good"]


async def test_an_optional_api_may_come_and_go(bench):
    served = (ROLE.api_version, ROLE.plural)
    del bench.server.served[served]
    await bench.start(Source(ROLE, THINGS.decode, optional=True))
    assert not bench.informer.synced
    bench.server.served[served] = ROLE
    bench.server.create(ROLE, thing("a"))
    await clock.until(lambda: bench.informer.store.get(Key("default", "a")))
    del bench.server.served[served]
    await clock.until(lambda: not bench.informer.synced)
    assert bench.names() == []


@pytest.mark.parametrize(
    ("code", "words"), [(404, "install its CRD"), (403, "not allowed"), (500, "cannot list")]
)
async def test_a_needed_cache_that_cannot_be_filled_says_why(bench, code, words):
    async def refuse(request, forward):
        return refusal(code)

    bench.link.intercept = refuse
    caches = Caches(Client(bench.link), [THINGS])
    bench.tasks.append(asyncio.create_task(caches.run()))
    with pytest.raises(CannotSync, match=words):
        await caches.wait_until_synced()


async def test_many_caches_fill_a_few_at_a_time_and_a_slow_start_is_no_failure(bench):
    listing, widths, failed = [], [], []

    async def overloaded(request, forward):
        if "watch" in request.params:
            return await forward(request)
        listing.append(request)
        widths.append(len(listing))
        await asyncio.sleep(SYNC_SECONDS / 3)
        listing.remove(request)
        if "/n0/" in request.path and len(failed) < 4:
            failed.append(request)
            raise Unreachable("no answer in time")
        return await forward(request)

    bench.link.intercept = overloaded
    caches = Caches(Client(bench.link), [THINGS], [f"n{i}" for i in range(87)])
    bench.tasks.append(asyncio.create_task(caches.run()))
    await caches.wait_until_synced()
    assert caches.synced
    assert max(widths) == FIRST_LISTS


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b'{"metadata": {}}', b'{"items": ['])
async def test_a_garbled_list_is_tried_again_and_never_passes_for_an_empty_one(bench, body):
    async def garble(request, forward):
        return Response(200, body)

    bench.server.create(ROLE, thing("a"))
    bench.link.intercept = garble
    await bench.start()
    assert "garbled reply" in str(bench.informer.error)
    bench.link.intercept = None
    assert await clock.until(bench.names) == ["a"]


@pytest.mark.parametrize("name", [b"1", b'"\xff"'])
async def test_an_event_with_garbled_metadata_is_passed_by_a_list(bench, name):
    stream = bench.link.stream

    async def once(request):
        bench.link.stream = stream
        yield b'{"type": "ADDED", "object": {"metadata": {"name": %b}}}\n' % name

    bench.link.stream = once
    await bench.start()
    assert len(bench.lists()) == 2


async def test_a_missing_right_to_watch_is_fatal_even_if_the_first_list_failed(bench):
    async def refuse(request, forward):
        if "watch" in request.params:
            raise Forbidden("cannot watch")
        return await forward(request) if len(bench.lists()) > 1 else refusal(500)

    bench.link.intercept = refuse
    with pytest.raises(Forbidden, match="grant that"):
        await asyncio.wait_for(Informer(Client(bench.link), THINGS).run(), 60)


async def test_a_410_at_the_end_of_an_outage_is_answered_with_a_list_at_once(bench):
    await bench.start()

    bench.link.intercept = down
    bench.link.watches[0].disconnect()
    await asyncio.sleep(60)
    bench.server.create(ROLE, thing("a"))
    bench.server.compact()
    bench.link.intercept, sent = None, len(bench.link.requests)
    await clock.until(lambda: len(bench.link.requests) > sent)
    await clock.until(lambda: bench.names() == ["a"], within=1)
