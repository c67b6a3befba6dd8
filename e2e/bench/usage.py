"""What an operator has used: CPU and memory as Linux counts them, and API writes."""

import os
import re
import time
from collections.abc import Callable
from pathlib import Path

from e2e.harness.kube import Kube
from e2e.harness.operator import Operator

# The peer looks again two seconds after each status write, so a shorter lull is not the end.
_LULL_SECONDS = 2.5
_MOST_LULLS = 12
_IDLE_CPU_SECONDS = 0.1


def cpu_seconds(operator: Operator) -> float:
    fields = Path(f"/proc/{operator.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mebibytes(operator: Operator) -> float:
    status = Path(f"/proc/{operator.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def writes_but_pod_creations(kube: Kube) -> int:
    return sum((write.verb, write.resource) != ("create", "pods") for write in kube.writes())


def wait_for_last_write(kube: Kube) -> None:
    _wait_for_lull(lambda: kube.cluster.audit_log.stat().st_size, 0)


def wait_for_idle(operator: Operator) -> None:
    _wait_for_lull(lambda: cpu_seconds(operator), _IDLE_CPU_SECONDS)


def _wait_for_lull(counter: Callable[[], float], slack: float) -> None:
    """Gives up in the end: an operator that never rests is measured as it is."""
    for _ in range(_MOST_LULLS):
        before = counter()
        time.sleep(_LULL_SECONDS)
        if counter() - before <= slack:
            return
