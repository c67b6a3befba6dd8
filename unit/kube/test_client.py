import asyncio

import msgspec
import pytest

from raycontroller.kube import errors
from raycontroller.kube.client import RETRIES, Client
from raycontroller.kube.objects import Key, decode_object
from raycontroller.kube.resources import POD
from raycontroller.kube.throttle import Throttle
from raycontroller.kube.transport import Response
from unit.sim import clock

pytestmark = pytest.mark.virtual_time

OK = Response(200, b'{"metadata": {"name": "a"}}')
KEY = Key("default", "a")


class Scripted:
    """Gives these replies in turn, and then the last for ever."""

    def __init__(self, *replies):
        self.replies, self.sent_at = replies, []

    async def send(self, request):
        reply = self.replies[min(len(self.sent_at), len(self.replies) - 1)]
        self.sent_at.append(clock.seconds())
        if isinstance(reply, Exception):
            raise reply
        return reply


async def test_429_is_obeyed_for_as_long_as_it_says():
    server = Scripted(Response(429, b"", 7), Response(429, b""), OK)
    await Client(server).create(POD, "default", {})
    assert server.sent_at == [0, 7, 8]


async def test_429_without_end_becomes_an_error():
    server = Scripted(Response(429, b"", 1))
    with pytest.raises(errors.Throttled):
        await Client(server).create(POD, "default", {})
    assert len(server.sent_at) == RETRIES + 1


@pytest.mark.parametrize("reply", [errors.Unreachable(), Response(500, b""), Response(504, b"", 1)])
async def test_a_create_that_may_have_landed_is_never_sent_again(reply):
    server = Scripted(reply, OK)
    with pytest.raises(errors.Doubtful):
        await Client(server).create(POD, "default", {})
    assert len(server.sent_at) == 1


@pytest.mark.parametrize("reply", [errors.Unreachable(), Response(503, b"", 1)])
async def test_a_read_is_sent_again(reply):
    assert await Client(Scripted(reply, OK)).get(POD, KEY, decode_object)


async def test_the_fence_is_passed_before_every_attempt_at_a_write_and_no_read():
    passed = []

    async def fence():
        passed.append(clock.seconds())

    client = Client(Scripted(OK, Response(429, b"", 5), OK), fence=fence)
    await client.get(POD, KEY, decode_object)
    await client.delete(POD, KEY, uid="1")
    assert passed == [0, 5]


async def test_a_rate_limit_allows_its_burst_and_then_its_rate():
    server = Scripted(OK)
    client = Client(server, Throttle(per_second=2, burst=3))
    await asyncio.gather(*(client.get(POD, KEY, decode_object) for _ in range(5)))
    assert server.sent_at == [0, 0, 0, 0.5, 1]


@pytest.mark.parametrize(
    ("code", "status", "error"),
    [
        (409, {"reason": "AlreadyExists"}, errors.AlreadyExists),
        (409, {"reason": "Conflict"}, errors.Conflict),
        (410, {"reason": "Expired"}, errors.Expired),
        (504, {"details": {"causes": [{"reason": "ResourceVersionTooLarge"}]}}, errors.Expired),
        (504, {"reason": "Timeout"}, errors.ServerError),
        (422, {"reason": "Invalid"}, errors.Invalid),
        (403, {"reason": "Forbidden"}, errors.Forbidden),
    ],
)
async def test_errors_are_typed_by_reason_and_carry_the_servers_words(code, status, error):
    found = errors.error_from(code, msgspec.json.encode({"message": "because", **status}))
    assert (type(found), str(found)) == (error, "because")


async def test_a_proxys_error_page_becomes_one_short_line():
    found = errors.error_from(502, b"<html>\n\xff bad gateway\n" + b"x" * 10**6)
    assert isinstance(found, errors.ServerError)
    assert "\n" not in str(found)
    assert len(str(found)) < 3000


@pytest.mark.parametrize("item", [b'{"metadata": 1}', b'{"metadata": {"name": "\xff"}}'])
async def test_a_garbled_object_is_a_failed_request_whatever_the_verb(item):
    page = b'{"metadata": {"resourceVersion": "1"}, "items": [%b]}' % item
    for body, send in [
        (page, lambda client: client.list(POD, "default", None, decode_object)),
        (item, lambda client: client.get(POD, KEY, decode_object)),
        (item, lambda client: client.create(POD, "default", {})),
        (item, lambda client: client.merge_patch(POD, KEY, {})),
    ]:
        with pytest.raises(errors.ServerError, match="garbled"):
            await send(Client(Scripted(Response(200, body))))


async def test_a_status_that_is_not_utf_8_is_still_its_error():
    assert isinstance(errors.error_from(403, b'{"message": "\xff"}'), errors.Forbidden)
