from structlog.testing import capture_logs

from raycontroller.kube.resources import POD
from raycontroller.runtime.dry_run import DryRun
from raycontroller.runtime.plan import Create


def stage(*whys):
    return [[Create(POD, {}, why=why) for why in whys]]


def test_a_step_is_told_once_for_as_long_as_it_stays_planned():
    run = DryRun()
    with capture_logs() as lines:
        run.steps("a", stage("Created a worker", "Created a worker"))
        run.steps("a", stage("Created a worker", "Created a worker", "Deleted Pod x"))
        run.steps("b", stage("Deleted Pod x"))
        run.steps("b", [])
        run.steps("b", stage("Deleted Pod x"))
    assert [line["event"] for line in lines] == [
        "would do: Created a worker (x2)",
        *["would do: Deleted Pod x"] * 3,
    ]


def test_a_status_is_told_as_its_changes_and_a_new_time_is_none():
    run = DryRun()
    stored = {"state": "ready", "head": {"podIP": "a"}, "reason": "old"}
    with capture_logs() as lines:
        for time in ("1", "2"):
            ready = {"type": "Ready", "status": "True", "reason": "Up", "lastTransitionTime": time}
            wanted = {"state": "ready", "head": {"podIP": "b"}, "conditions": [ready]}
            run.status("a", stored, wanted | {"lastUpdateTime": time})
    assert [line["changes"] for line in lines] == [
        ["head.podIP: a -> b", "conditions.Ready: unset -> True (Up)", "reason: old -> unset"]
    ]
