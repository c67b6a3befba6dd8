from e2e.harness.manifests import ray_job
from raycontroller.api.job import RayJob
from raycontroller.job.status import Move, to_plan
from unit.sim.clock import EPOCH


def test_a_negative_count_of_failures_is_no_failed_attempt():
    job = RayJob.model_validate(ray_job() | {"status": {"failed": -1}})
    plan = to_plan(job, Move(), [], EPOCH)
    assert plan.status
    assert not plan.events
