"""`make churn`: objects come and go for a long time, and the operator must not grow.

It runs on a control plane of its own, where a stand-in marks Pods ready and no Ray answers.
"""

import os
import re
import sys
import time
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

from e2e.harness.api import Api
from e2e.harness.kube import Kube, is_true
from e2e.harness.kubelet import Kubelet
from e2e.harness.manifests import ray_cluster, ray_job, ray_service
from e2e.harness.operator import Operator
from e2e.local.control_plane import control_plane

SAMPLE_SECONDS = 30
PAUSE_SECONDS = 1
"""Between rounds, so that the machine stays usable."""
ALLOWED_GROWTH = {"MiB": 1, "tasks": 8, "sockets": 8}
"""From the second third of the run to the last; the first is for bounded caches to fill."""


@click.command()
@click.option("--minutes", default=20.0, help="How long to run.")
def main(minutes: float) -> None:
    with control_plane() as plane, TemporaryDirectory() as directory:
        kube = Kube.in_new_namespace(Api(plane.cluster), patience_seconds=120)
        operator = Operator(plane.cluster.kubeconfig, kube.namespace, Path(directory, "log"))
        kube.alarms.append(operator.raise_if_crashed)
        kubelet = Kubelet(kube).run()
        try:
            operator.start()
            samples = _churn(kube, operator, time.monotonic() + minutes * 60)
        finally:
            kubelet.stop()
            operator.kill()
    third = max(len(samples) // 3, 1)
    grew = False
    for name, allowed in ALLOWED_GROWTH.items():
        values = [sample[name] for sample in samples]
        middle, last = median(values[-2 * third : -third] or values), median(values[-third:])
        click.echo(f"{name}: {middle:g} in the second third, {last:g} in the last")
        grew |= last - middle > allowed
    sys.exit(int(grew))


def _churn(kube: Kube, operator: Operator, end: float) -> list[dict[str, float]]:
    samples, due = [], 0.0
    for number in count(1):
        _round(kube, f"r{number}")
        if time.monotonic() >= due:
            due = time.monotonic() + SAMPLE_SECONDS
            samples.append(_sample(operator))
            click.echo(f"round {number}: {samples[-1]}")
        if time.monotonic() > end:
            break
        time.sleep(PAUSE_SECONDS)
    return samples


def _round(kube: Kube, name: str) -> None:
    """New names each time, so that anything remembered by name would pile up."""
    config = {"applications": [{"import_path": "app:app"}]}
    made = [
        kube.create(ray_cluster(f"{name}-cluster", workers=2)),
        kube.create(ray_job(f"{name}-job", submissionMode="HTTPMode")),
        kube.create(ray_service(f"{name}-service", config)),
    ]
    kube.wait(lambda: sum(is_true(each, "Ready") for each in kube.list("rayclusters")) == len(made))
    kube.delete("pod", kube.pods("ray.io/node-type=worker")[0])
    for each in made:
        kube.delete(each["kind"], each)
    kube.wait(
        lambda: not any(kube.list(kind) for kind in ("rayjobs", "rayservices", "rayclusters"))
    )


def _sample(operator: Operator) -> dict[str, float]:
    metrics = operator.metrics()

    def series(name: str) -> float:
        return float(re.findall(rf"^{name} (\S+)", metrics, re.MULTILINE)[0])

    with os.scandir(f"/proc/{operator.pid}/fd") as files:
        sockets = sum(os.path.realpath(file).rpartition("/")[2][:7] == "socket:" for file in files)
    memory = round(series("process_resident_memory_bytes") / 2**20, 1)
    return {"MiB": memory, "tasks": series("raycontroller_tasks"), "sockets": sockets}


if __name__ == "__main__":
    main()
