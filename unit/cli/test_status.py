import asyncio
import io
import json
from datetime import UTC, datetime

import pytest
from rich.console import Console

from raycontroller.cli.status import printer, standing, text
from raycontroller.cli.status.question import Question
from raycontroller.cli.status.report import Blocker, Dashboard, Node, Report
from raycontroller.kube.objects import decode_document

NOW = datetime(2027, 1, 1, tzinfo=UTC)
CAUSE = "Group gpu, 1 Pod: cannot be scheduled: 3 Insufficient nvidia.com/gpu"
REPORT = Report(
    [
        Node("RayCluster", "stuck", "NotReady", "bad", blocker=Blocker("Unschedulable", CAUSE)),
        Node("RayCluster", "a-rather-long-name-for-research", "Ready", "good"),
    ],
    [],
)


def listed(window):
    return [line.plain for line in text.listing(REPORT, NOW, namespaces=False, window=window)]


def test_a_narrow_terminal_shows_the_blocker_under_its_row():
    header, stuck, blocker, ready = listed(80)
    assert header.split() == ["NAME", "STATE", "ACCELERATORS", "AGE"]
    assert (stuck.split()[0], blocker) == ("raycluster/stuck", f"  {CAUSE}")
    assert ready.split()[1] == "Ready"


@pytest.mark.parametrize("window", [None, 200])
def test_a_pipe_or_a_wide_terminal_gets_one_line_for_each_object(window):
    header, stuck, _ = listed(window)
    assert stuck.index(CAUSE) == header.index("BLOCKER")


@pytest.mark.parametrize(
    ("kind", "condition", "reason", "health"),
    [
        ("RayCluster", "Ready", "Recreating", "waiting"),
        ("RayCluster", "Ready", "Unschedulable", "bad"),
        ("RayService", "UpToDate", "SendingServeConfig", "waiting"),
        ("RayService", "UpToDate", "NoReadyEndpoints", "waiting"),
        ("RayService", "UpToDate", "DeployFailed", "bad"),
    ],
)
def test_what_passes_by_itself_is_not_called_blocked(kind, condition, reason, health):
    status = {"conditions": [{"type": condition, "status": "False", "reason": reason}]}
    document = decode_document(json.dumps({"status": status}).encode())
    assert standing.of(kind, document).health == health


@pytest.mark.parametrize("notice", ["", "Cannot create its Ingress: denied"])
def test_a_ready_cluster_shows_its_notices_and_stays_healthy(notice):
    message = f"All Pods are ready. {notice}" if notice else "All Pods are ready"
    status = {"conditions": [{"type": "Ready", "status": "True", "message": message}]}
    found = standing.of("RayCluster", decode_document(json.dumps({"status": status}).encode()))
    assert found == ("Ready", "good", "Notice" if notice else "", notice)


def test_a_notice_is_shown_once_for_a_cluster_and_under_its_owner():
    cluster = Node("RayCluster", "c", "Ready", "good", blocker=Blocker("Notice", "No Ingress"))
    job = Node("RayJob", "j", "Running", "good", children=[cluster])
    alone, owned = ([line.plain for line in text.detail(node, NOW)] for node in (cluster, job))
    assert alone == ["Notice: No Ingress", "", "RayCluster c  Ready"]
    assert owned == ["RayJob j  Running", "└─ RayCluster c  Ready  No Ingress"]


async def watched(monkeypatch, *nodes, height=24):
    """What a terminal of 40 columns is sent for each screen, while those are seen in turn."""
    monkeypatch.setattr(printer, "REFRESH_SECONDS", 0)
    sent, waiting = io.StringIO(), list(nodes)

    def look():
        if not waiting:
            raise asyncio.CancelledError
        return Report([waiting.pop(0)], [])

    terminal = Console(file=sent, force_terminal=True, width=40, height=height, _environ={})
    with pytest.raises(asyncio.CancelledError):
        await printer.Printer(Question.parse("cluster/c", "n"), terminal, as_json=False).follow(
            look
        )
    return sent.getvalue().partition("\x1b[?1049l")[0].split("\x1b[2J")[1:]


async def test_watching_keeps_a_long_command_whole_and_draws_only_changes(monkeypatch):
    command = "kubectl -n research port-forward service/a-rather-long-name-head-svc 8265"
    ready = Node("RayCluster", "c", "Ready", "good", dashboard=Dashboard(command, "url", None))
    _, second = await watched(monkeypatch, REPORT.items[0], ready, ready)
    assert command in second


async def test_watching_in_a_short_window_keeps_the_blocker_in_sight(monkeypatch):
    [screen] = await watched(monkeypatch, REPORT.items[0], height=3)
    blocker, more = screen.split("\n")
    assert CAUSE in blocker
    assert "…" in more
