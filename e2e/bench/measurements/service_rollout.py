"""Real Ray: a RayService's first answer, and its first from a new version after an edit.

The edit changes the Pod templates, so it takes a new cluster. A Pod sends ten requests a second to
the serve Service, each on a new connection. Failures are counted from the first answer until a few
seconds after the switch; the old cluster is deleted only later.

The floor starts bare Pods, sends the config as soon as the dashboard takes it, and asks the head's
own port. So it leaves out readiness and Services, which no operator can.
"""

import time

from e2e.bench import bare
from e2e.bench.load import cluster_spec
from e2e.bench.trial import Figure, Measurement, Trial, Values, until
from e2e.harness.api import Json
from e2e.harness.kube import Kube
from e2e.harness.manifests import mount_files, pod_template, ray_service

_AFTER_SWITCH_SECONDS = 3
# Reading a log takes CPU from Ray, so it is done seldom, and the client tells the time.
_LOG_POLL_SECONDS = 1.5
_CONFIG = {"applications": [{"name": "app", "import_path": "application:app"}]}

_APPLICATION = """
import os
from ray import serve

@serve.deployment
def version():
    return os.environ["VERSION"]

app = version.bind()
"""

_CLIENT = """
import time, urllib.request

last = None
print("started", flush=True)
while True:
    try:
        # Until the Service exists a request may hang; afterwards slow is not failed.
        reply = urllib.request.urlopen("http://small-serve-svc:8000/", timeout=10 if last else 0.5)
        if (version := reply.read().decode()) != last:
            print("answered", last := version, time.time(), flush=True)
    except Exception as error:
        if last:
            print("failed", repr(error), flush=True)
    time.sleep(0.1)
"""


def _cluster(kube: Kube, version: str) -> Json:
    cluster = cluster_spec()
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        code = mount_files(group["template"], "code", {"application.py": _APPLICATION})
        group["template"]["spec"]["containers"][0]["env"] += [{"name": "VERSION", "value": version}]
    kube.apply(code)
    return cluster


def _floor(kube: Kube, version: str) -> float:
    started = time.monotonic()
    bare.create_ray(kube, _cluster(kube, version), version)
    dashboard, path = f"pods/{version}:8265", "/api/serve/applications/"
    until(kube, lambda: kube.proxy(dashboard, path, "PUT", _CONFIG, bare.HEADERS))
    return until(kube, lambda: kube.proxy(f"pods/{version}:8000", "/")) - started


def run(trial: Trial) -> Values:
    kube = trial.ray_namespace()
    if trial.contender == "floor":
        return {"start": _floor(kube, "one"), "upgrade": _floor(kube, "two")}
    client: Json = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "client"}}
    client |= pod_template("client")
    client["spec"]["containers"][0]["command"] = ["python", "-c", _CLIENT]
    kube.create(client)
    trial.operator(kube)
    until(kube, lambda: "started" in kube.logs("client"))

    def roll_out(version: str) -> float:
        started, mark = time.time(), f"answered {version}"
        kube.apply(ray_service("small", _CONFIG, _cluster(kube, version)))
        until(kube, lambda: mark in kube.logs("client"), _LOG_POLL_SECONDS)
        return float(kube.logs("client").partition(mark)[2].split()[0]) - started

    values = {"start": roll_out("one"), "upgrade": roll_out("two")}
    time.sleep(_AFTER_SWITCH_SECONDS)
    failed = sum(line.startswith("failed") for line in kube.logs("client").splitlines())
    return values | {"failed": failed}


MEASUREMENT = Measurement(
    "service-rollout",
    ("ours", "peer", "floor"),
    {
        "start": Figure("RayService on real Ray: apply to the first 200", "s"),
        "upgrade": Figure("RayService on real Ray: edit to the new version's first 200", "s"),
        "failed": Figure("Requests that failed in that upgrade", ""),
    },
    run,
)
