import asyncio
from base64 import b64encode
from dataclasses import dataclass, replace

import msgspec
import pytest

from raycontroller.dashboard.client import Dashboards
from raycontroller.dashboard.endpoint import Endpoint, SecretKey
from raycontroller.dashboard.exchange import Ask, NotSent, RayCall, RayQuery, Rejected
from raycontroller.dashboard.routes import ProxyRoute
from raycontroller.kube.client import Client
from raycontroller.kube.resources import POD, SECRET
from raycontroller.kube.transport import Response
from raycontroller.runtime.reconciler import RemoteError
from unit.sim.apiserver import ApiServer
from unit.sim.connection import Connection

pytestmark = pytest.mark.virtual_time

HEAD = Endpoint("default", "head", "uid", 0, "10.0.0.1", 8265, SecretKey("s", "auth_token"))


@dataclass(frozen=True)
class Number(RayQuery):
    def ask(self):
        return Ask("GET", "/number")

    def read(self, reply):
        return None if reply.status == 404 else reply.decode(int)


class Ray:
    def __init__(self):
        self.server = ApiServer()
        self.server.create(POD, {"metadata": {"name": "head"}, "spec": {"containers": [{}]}})
        data = {"auth_token": b64encode(b"sesame\n").decode()}
        self.server.create(SECRET, {"metadata": {"name": "s"}, "data": data})
        self.link = Connection(self.server)
        self.link.proxy = self.answer
        self.dashboards = Dashboards(ProxyRoute(self.link), Client(self.link))
        self.mode, self.reply, self.headers = "token", Response(200, b"7"), []

    async def answer(self, pod, port, path, request):
        if path == "/api/authentication_mode":
            body = msgspec.json.encode({"authentication_mode": self.mode})
            return Response(200, body) if self.mode else Response(404, b"Not Found")
        self.headers.append(request.headers.get("X-Ray-Authorization"))
        return self.reply


@pytest.fixture
async def ray():
    return Ray()


@pytest.mark.parametrize(
    ("mode", "header"), [("token", "Bearer sesame"), ("disabled", None), (None, None)]
)
async def test_a_token_is_sent_only_to_a_ray_that_wants_one(ray, mode, header):
    ray.mode = mode
    assert await ray.dashboards.ask(Number(HEAD)) == 7
    assert ray.headers == [header]


async def test_mode_and_token_are_read_once_for_each_life_of_a_head(ray):
    for endpoint in (HEAD, HEAD, HEAD, replace(HEAD, restarts=1)):
        await ray.dashboards.ask(Number(endpoint))
    assert len(ray.link.requests) == 4 + 2 * 2


async def test_a_refused_token_is_read_again_and_never_quoted(ray):
    ray.reply = Response(403, b"wrong token sesame")
    with pytest.raises(Rejected) as refusal:
        await ray.dashboards.ask(Number(HEAD))
    assert "sesame" not in str(refusal.value)
    ray.server.patch(SECRET, "s", {"data": {"auth_token": b64encode(b"new").decode()}})
    ray.reply = Response(200, b"7")
    await ray.dashboards.ask(Number(HEAD))
    assert ray.headers[-1] == "Bearer new"


async def test_a_missing_secret_is_named(ray):
    ray.server.delete(SECRET, "s")
    with pytest.raises(NotSent, match="no Secret s with key auth_token"):
        await ray.dashboards.ask(Number(HEAD))


async def test_the_api_servers_404_never_passes_for_rays(ray):
    ray.reply = Response(404, b"no such job")
    assert await ray.dashboards.ask(Number(HEAD)) is None
    ray.server.delete(POD, "head")
    with pytest.raises(NotSent):
        await ray.dashboards.ask(Number(HEAD))


@pytest.mark.parametrize("body", [b"<html>", b'"seven"', b"[" * 10**5, b"\xff"], ids=len)
async def test_a_garbled_reply_is_an_error_like_any_other(ray, body):
    ray.reply = Response(200, body)
    with pytest.raises(RemoteError, match="garbled"):
        await ray.dashboards.ask(Number(HEAD))


@dataclass(frozen=True)
class Start(RayCall):
    def ask(self):
        return Ask("POST", "/start")

    def read(self, reply):
        return None


async def test_a_call_is_not_sent_if_the_lead_is_lost_while_its_token_is_read(ray):
    async def leads_until_the_first_request():
        if ray.link.requests:
            await asyncio.Future()

    dashboards = Dashboards(ProxyRoute(ray.link), Client(ray.link), leads_until_the_first_request)
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(dashboards.perform(Start(endpoint=HEAD, why="Started")), 60)
    assert {request.method for request in ray.link.requests} == {"GET"}
