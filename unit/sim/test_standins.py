"""The stand-ins bear what the real things bear, and a fault of their own is never swallowed."""

import asyncio

import pytest

from raycontroller.kube.resources import JOB, POD
from unit.sim import clock
from unit.sim.documents import ApiError, dig
from unit.sim.world import world

POD_SPEC = {"containers": [{"name": "main"}]}


def test_an_error_in_a_timer_ends_the_run():
    async def main():
        asyncio.get_running_loop().call_later(1, int, "no number")
        await asyncio.sleep(2)

    with pytest.raises(ValueError, match="no number"):
        clock.run(main())


@pytest.mark.virtual_time
async def test_a_job_gets_its_pod_once_a_quota_has_room():
    async with world() as here:
        server = here.server

        def quota(resource, old, new):
            if resource == POD and not old and server.list(POD):
                raise ApiError(403, "Forbidden", "exceeded quota")

        server.webhooks.append(quota)
        server.create(POD, {"metadata": {"name": "first"}, "spec": POD_SPEC})
        server.create(JOB, {"metadata": {"name": "job"}, "spec": {"template": {"spec": POD_SPEC}}})
        await here.until(lambda: dig(server.get(JOB, "job"), "status.active") == 0)
        server.delete(POD, "first")
        await here.until(lambda: here.pods("job-name"))
