"""The words for a Pod that is not ready."""

from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from raycontroller.api.views import decode_pod
from raycontroller.cluster import blockers
from raycontroller.cluster.census import Members

NOW = datetime(2027, 1, 1, tzinfo=UTC)


def pod(spec=None, phase="Pending", **status):
    spec = {"containers": [{"name": "ray"}], **(spec or {})}
    body = {"metadata": {"name": "p"}, "spec": spec, "status": {"phase": phase, **status}}
    return decode_pod(msgspec.json.encode(body))


def container(state, last=None, phase="Running", **spec):
    status = {"name": "ray", "state": state, "lastState": last or {}}
    return pod(spec, phase, containerStatuses=[status])


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


def ended(code, reason="Error"):
    return {"terminated": {"exitCode": code, "reason": reason}}


def unready(**condition):
    """Though its container is ready."""
    return pod(
        phase="Running",
        conditions=[{"type": "Ready", "status": "False", **condition}],
        containerStatuses=[{"name": "ray", "ready": True, "state": {"running": {}}}],
    )


def told(*pods, wanted=0):
    members = Members()
    for each in pods:
        members.add(each)
    return [(b.reason, b.message) for b in blockers.of_pods("Group g", members, wanted, now=NOW)]


NO_ROOM = {
    "type": "PodScheduled",
    "status": "False",
    "message": "0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available",
}


@pytest.mark.parametrize(
    ("stuck", "reason", "words"),
    [
        (
            pod(conditions=[NO_ROOM]),
            "Unschedulable",
            "cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu.",
        ),
        (
            pod({"schedulingGates": [{"name": "kueue"}]}),
            "SchedulingGated",
            "held by scheduling gate kueue",
        ),
        (
            container(waiting("CreateContainerConfigError", 'secret "s" not found')),
            "CreateContainerConfigError",
            'container ray cannot start: secret "s" not found',
        ),
        (
            container(waiting("CrashLoopBackOff"), ended(137, "OOMKilled")),
            "OutOfMemory",
            "container ray ran out of memory (OOMKilled, exit code 137) and is being restarted",
        ),
        (
            container(ended(3), restartPolicy="Never"),
            "PodFailed",
            "container ray ended with exit code 3",
        ),
        (
            pod(initContainerStatuses=[{"name": "fetch", "state": ended(2)}]),
            "CrashLoopBackOff",
            "container fetch ended with exit code 2 and is being restarted",
        ),
        (
            pod(
                {"restartPolicy": "Never"},
                "Running",
                containerStatuses=[{"name": "autoscaler", "state": ended(1)}],
            ),
            "ContainerEnded",
            "container autoscaler ended with exit code 1 and is not restarted under restartPolicy "
            "Never",
        ),
        (container(waiting("ContainerCreating")), "Starting", "not ready yet"),
        (unready(), "NodeLost", "its node does not report"),
        (unready(reason="ContainersNotReady"), "Starting", "not ready yet"),
        (
            unready(
                reason="ReadinessGatesNotReady",
                message='the status of pod readiness gate "lb" is not "True", but False',
            ),
            "Starting",
            'waiting for readiness gate "lb"',
        ),
    ],
)
def test_each_cause_is_told_with_its_group_and_count(stuck, reason, words):
    assert told(stuck, stuck) == [(reason, f"Group g, 2 Pods: {words}")]


def test_a_crash_loop_reads_the_same_at_every_point_of_its_cycle():
    cycle = [
        container(ended(1)),
        container(waiting("CrashLoopBackOff", "back-off 10s restarting"), ended(1)),
        container({"running": {}}, ended(1)),
        container(waiting("CrashLoopBackOff", "back-off 20s restarting"), ended(1)),
    ]
    words = "Group g, 4 Pods: container ray ended with exit code 1 and is being restarted"
    assert told(*cycle) == [("CrashLoopBackOff", words)]


@pytest.mark.parametrize(
    ("seconds", "end", "reason"),
    [
        (5, ended(1), "CrashLoopBackOff"),
        (599, ended(137, "OOMKilled"), "OutOfMemory"),
        (600, ended(1), "Starting"),
        (86400, ended(137, "OOMKilled"), "Starting"),
    ],
)
def test_a_crash_is_forgotten_once_the_container_has_run_for_ten_minutes(seconds, end, reason):
    running = {"running": {"startedAt": NOW - timedelta(seconds=seconds)}}
    members = Members()
    members.add(container(running, end))
    (blocker,) = blockers.of_pods("Group g", members, now=NOW)
    assert blocker.reason == reason
    assert bool(blocker.recheck_seconds) == (reason != "Starting")


def test_a_failed_pull_reads_the_same_while_it_backs_off():
    failed = container(waiting("ErrImagePull", 'failed to pull and unpack image "r.io/ray:x": 404'))
    resting = container(waiting("ImagePullBackOff", 'Back-off pulling image "r.io/ray:x"'))
    words = 'Group g, 2 Pods: container ray cannot pull image "r.io/ray:x"'
    assert told(failed, resting) == [("ImagePullBackOff", words)]


def test_creating_a_pod_changes_no_word():
    assert told(wanted=2) == told(pod(), wanted=2) == told(pod(), pod(), wanted=2)
