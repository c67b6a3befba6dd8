import asyncio
import random
from types import SimpleNamespace

import pytest

from raycontroller.cli.config import Options
from raycontroller.cli.lease import locate
from raycontroller.kube.client import Client
from raycontroller.kube.resources import LEASE
from raycontroller.runtime.election import Election
from unit.sim import clock
from unit.sim.apiserver import ApiServer
from unit.sim.connection import Connection

pytestmark = pytest.mark.virtual_time


@pytest.mark.parametrize("seed", range(30))
async def test_of_installations_that_start_together_in_different_namespaces_one_leads(seed):
    server, chance, leaders = ApiServer(), random.Random(seed), []

    async def uneven(request, forward):
        await asyncio.sleep(chance.random())
        return await forward(request)

    async def install(namespace):
        link = Connection(server)
        link.intercept = uneven
        access = SimpleNamespace(namespace=namespace, in_cluster=True)
        key = await locate(Client(link), Options(), access)
        async with Election(link, key, namespace, clock=clock.seconds).held():
            leaders.append(key)
            await asyncio.Future()

    async with asyncio.TaskGroup() as tasks:
        running = [tasks.create_task(install(namespace)) for namespace in "abc"]
        await asyncio.sleep(30)
        for task in running:
            task.cancel()
    [key] = leaders
    assert server.get(LEASE, key.name, key.namespace)["spec"]["leaseTransitions"] == 0
