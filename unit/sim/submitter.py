"""A stand-in for the script in a RayJob's submitter container."""

import asyncio

from unit.sim.apiserver import ApiServer
from unit.sim.kubelet import Container
from unit.sim.ray import Ray


async def submitter(container: Container, server: ApiServer, ray: Ray) -> int:
    return await asyncio.Future()
