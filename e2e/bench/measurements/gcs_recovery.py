"""Real Ray with Redis: from killing `gcs_server` until a new driver reaches a detached actor.

The actor lives on the worker, and must be the same process afterwards. Our first run then freezes
`gcs_server` for a while, to show that a head that is only slow is left alone.
"""

import time

from e2e.bench.load import is_ready, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values, until
from e2e.harness.kube import Kube
from e2e.harness.redis import start_redis

_FROZEN_SECONDS = 20

_DRIVER = """
import os, signal, socket, sys, time
import ray

address = os.environ["RAY_ADDRESS"]
while True:  # Ray's own retries are slow, and would be measured in place of the recovery.
    try:
        socket.create_connection(address.split(":"), timeout=0.5).close()
        break
    except OSError:
        time.sleep(0.1)
signal.alarm(30)
ray.init(address, namespace="bench", log_to_driver=False)

@ray.remote
class Survivor:
    def pid(self):
        return os.getpid()

if sys.argv[1] == "create":
    Survivor.options(name="survivor", lifetime="detached").remote()
print("actor", ray.get(ray.get_actor("survivor").pid.remote()), flush=True)
os._exit(0)
"""


def _ask_actor(kube: Kube, mode: str) -> str:
    [worker] = kube.pods("ray.io/node-type=worker")
    return kube.exec(worker, "python", "-c", _DRIVER, mode).splitlines()[-1]


def _signal_gcs(kube: Kube, signal: str) -> None:
    [head] = kube.pods("ray.io/node-type=head")
    kube.exec(head, "sh", "-c", f"kill -{signal} $(pidof gcs_server)")


def _head_containers(kube: Kube) -> list[str]:
    heads = kube.pods("ray.io/node-type=head")
    return [each["containerID"] for pod in heads for each in pod["status"]["containerStatuses"]]


def run(trial: Trial, signal: str = "KILL") -> Values:
    kube = trial.ray_namespace()
    options = {"redisAddress": start_redis(kube).address}
    trial.operator(kube)
    kube.create(ray_cluster("small", gcsFaultToleranceOptions=options))
    until(kube, lambda: is_ready(kube.get("raycluster", "small")))
    before = _ask_actor(kube, "create")
    first_life = _head_containers(kube)

    _signal_gcs(kube, signal)
    killed = time.monotonic()
    kube.wait(lambda: _head_containers(kube) != first_life)
    after = kube.wait(lambda: _ask_actor(kube, "find"))
    values = {"seconds": time.monotonic() - killed}
    assert after == before, "the actor did not survive"

    if (trial.contender, trial.number, signal) == ("ours", 1, "KILL"):
        containers = _head_containers(kube)
        _signal_gcs(kube, "STOP")
        time.sleep(_FROZEN_SECONDS)
        values["slow_heads_killed"] = _head_containers(kube) != containers
    return values


MEASUREMENT = Measurement(
    "gcs-recovery",
    ("ours", "peer"),
    {
        "seconds": Figure("gcs_server killed, with Redis: until a detached actor answers", "s"),
        "slow_heads_killed": Figure(f"Heads killed for a GCS frozen for {_FROZEN_SECONDS} s", ""),
    },
    run,
)
