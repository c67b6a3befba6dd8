"""The in-memory API server keeps the rules that the real one is tested for."""

import pytest

from raycontroller.kube import client
from raycontroller.kube.errors import Expired, NotFound
from raycontroller.kube.resources import POD, SECRET
from raycontroller.kube.transport import Request
from unit.sim.apiserver import NAMESPACE, ApiServer
from unit.sim.conformance import Conformance, Site
from unit.sim.connection import Connection

pytestmark = pytest.mark.virtual_time


@pytest.fixture
def server():
    return ApiServer()


@pytest.fixture
def site(server):
    return Site(client.Client(Connection(server)), NAMESPACE)


class TestInMemory(Conformance):
    async def test_compaction_expires_watches_and_pages(self, site, server, monkeypatch):
        monkeypatch.setattr(client, "PAGE_ITEMS", 1)
        since = (await site.secret("a")).resource_version
        await site.secret("b")
        pages = site.client.pages(SECRET, NAMESPACE)
        await anext(pages)
        server.compact()
        with pytest.raises(Expired):
            await anext(pages)
        with pytest.raises(Expired):
            await site.events(SECRET, since, 1)

    @pytest.mark.parametrize("method", ["GET", "PUT", "POST"])
    async def test_the_proxy_of_a_pod_that_has_gone_is_not_found(self, site, method):
        path = POD.path(NAMESPACE, "gone:8265", "proxy") + "/api/jobs/"
        with pytest.raises(NotFound):
            await site.client.call(Request(method, path, body=b"{}"))
