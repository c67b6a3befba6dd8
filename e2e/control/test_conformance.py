"""The real API server keeps the rules that the simulation's stand-in for it is tested for."""

import pytest

from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.http import HttpTransport
from unit.sim.conformance import Conformance, Site


@pytest.fixture
async def site(kube):
    async with HttpTransport(Credentials(str(kube.cluster.kubeconfig)), "e2e") as transport:
        yield Site(Client(transport), kube.namespace)


class TestReal(Conformance):
    pass
