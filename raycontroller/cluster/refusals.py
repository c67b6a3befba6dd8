"""Says what the API server refused, in words that do not change while the cause does not."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from raycontroller.api import conditions
from raycontroller.api.cluster import RayCluster
from raycontroller.cluster import marks
from raycontroller.cluster.blockers import HEAD, Cause, counted, group_title
from raycontroller.cluster.concern import Blocker, Part, Subject, Weight
from raycontroller.kube.errors import Invalid
from raycontroller.kube.resources import POD
from raycontroller.runtime.plan import Call, Create, Failure, Step

_CANNOT = "Cannot "
_QUOTA_IN_USE = re.compile(r" used: \S+")


def of_failures(
    subject: Subject,
    failures: Sequence[Failure],
    parts: Sequence[Part],
    creations: Sequence[Sequence[Step]],
) -> list[Blocker]:
    """What the API server refused in this pass."""
    if not failures:
        return []
    vital = {step.why for part in parts for step in part.prerequisites + part.needed}
    # A plan holds only the first of the Pods that a large group lacks.
    lacking = Counter(step.lane for stage in creations for step in stage) | Counter(
        {
            group.group_name: group.desired_pods - len(subject.pods.group(group.group_name).alive)
            for group in subject.cluster.spec.worker_group_specs
        }
    )
    found = set()
    for failure in failures:
        step = failure.step
        if _creates_pod(step):
            title = counted(group_title(step.lane) if step.lane else HEAD, lacking[step.lane])
            found.add(Blocker(_refusal(failure), f"{title}: refused: {_text(failure)}"))
        else:
            weight = Weight.FAULT if step.why in vital else Weight.NOTICE
            what = "Ray" if isinstance(step, Call) else f"its {step.resource.kind}"
            message = f"{_CANNOT}{failure.action.lower()} {what}: {_text(failure)}"
            found.add(Blocker(failure.reason, message, weight))
    return sorted(found, key=lambda blocker: blocker.message)


def replica_failure(failures: Sequence[Failure]) -> Cause | None:
    """KubeRay's condition for a Pod that could not be created or deleted."""
    causes = sorted(set(_replica_failures(failures)))
    return Cause(causes[0].reason, "; ".join(cause.message for cause in causes)) if causes else None


def _replica_failures(failures: Sequence[Failure]) -> Iterator[Cause]:
    for failure in failures:
        reason, lane = failure.reason.replace("FailedTo", "Failed"), failure.step.lane
        if reason.endswith("PodCollection"):
            yield Cause("FailedDeleteAllPods", _text(failure))
        elif reason.endswith(("HeadPod", "WorkerPod")):
            yield Cause(
                reason, f"{group_title(lane)}: {_text(failure)}" if lane else _text(failure)
            )


def creation_was_refused(cluster: RayCluster, group: str) -> bool:
    """Whether the last pass failed to create a Pod of that group."""
    stored = conditions.find(cluster.status.conditions, marks.REPLICA_FAILURE)
    return stored is not None and f"{group_title(group)}: " in stored.message


def is_on_record(cluster: RayCluster) -> bool:
    """Whether the status tells of a refused step, other than a Pod's creation.

    Only this generation counts, and a deletion starts a new one.
    """
    ready = conditions.find(cluster.status.conditions, marks.READY)
    if ready is None or ready.observed_generation != cluster.metadata.generation:
        return False
    return _CANNOT in ready.message


def _creates_pod(step: Step) -> bool:
    return isinstance(step, Create) and step.resource == POD


def _refusal(failure: Failure) -> str:
    if "exceeded quota" in failure.message:
        return "QuotaExceeded"
    return "InvalidPodTemplate" if isinstance(failure.error, Invalid) else "PodRefused"


def _text(failure: Failure) -> str:
    return _QUOTA_IN_USE.sub("", failure.message)
