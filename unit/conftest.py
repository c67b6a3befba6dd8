"""An async test marked `virtual_time` runs on the loop of `unit.sim.clock`."""

import asyncio

import pytest

from unit.sim.clock import VirtualLoop


def pytest_configure(config):
    config.addinivalue_line("markers", "virtual_time: run on a loop whose clock skips every wait")


@pytest.hookimpl
def pytest_asyncio_loop_factories(item):
    if item.get_closest_marker("virtual_time"):
        return {"virtual": VirtualLoop}
    return {"real": asyncio.new_event_loop}
