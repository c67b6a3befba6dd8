"""NVIDIA's KAI scheduler, which reads Ray's objects and makes its own groups from them."""

from raycontroller.api.job import RayJob, SubmissionMode
from raycontroller.api.validation import Problem
from raycontroller.scheduling.gang import Gang
from raycontroller.scheduling.scheduler import Marks, Scheduler

_QUEUE = "kai.scheduler/queue"


class Kai(Scheduler):
    def marks(self, gang: Gang, group: str) -> Marks:
        return Marks(gang.labels(**{_QUEUE: _QUEUE}), spec={"schedulerName": "kai-scheduler"})

    def refusals(self, job: RayJob) -> list[Problem]:
        if job.spec.submission_mode != SubmissionMode.K8S_JOB:
            return []
        message = "KAI cannot schedule a submitter that starts after the rest of its gang"
        return [Problem(("spec", "submissionMode"), message, "use HTTPMode or SidecarMode")]
