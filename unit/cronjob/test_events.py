"""What a RayCronJob tells its owner, with the whole operator against a simulated cluster."""

import pytest

from raycontroller.kube.resources import EVENT
from unit.sim.lifecycles.jobs import ray_cron_job
from unit.sim.schedules import PRUNED_BY_KUBERAY
from unit.sim.world import world

pytestmark = pytest.mark.virtual_time


@pytest.mark.parametrize("pruned", [{}, PRUNED_BY_KUBERAY], ids=["our CRDs", "KubeRay's CRDs"])
async def test_a_schedule_that_is_spoilt_gets_one_warning(pruned):
    async with world() as w:
        w.server.pruned_status = pruned
        cron = w.apply(ray_cron_job("true", schedule="@yearly"))
        await w.settle()
        cron.edit(schedule="61 * * * *")
        await w.settle()
        cron.edit(startingDeadlineSeconds=5)
        await w.settle()
        [event] = w.server.list(EVENT)
        assert (event["reason"], event.get("series")) == ("InvalidRayCronJobSpec", None)
