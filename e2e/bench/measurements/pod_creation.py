"""From creating one RayCluster of 1,000 Pods until they all exist. No Pod runs.

It is timed again with 20 ms added to every round trip to the API server. The floor is a bare
aiohttp client, with 32 in flight, that creates copies of the first operator's worker Pod.
"""

import asyncio
import json
import socket
import ssl
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from e2e.bench import bare
from e2e.bench.load import arrivals, cluster_spec, ray_cluster
from e2e.bench.trial import Figure, Measurement, Trial, Values
from e2e.harness.api import CONNECTIONS, METADATA_ONLY, Api, Json
from e2e.harness.kube import Kube
from e2e.local import relay
from e2e.local.cluster import Cluster

_PODS = 1000
_DELAY_SECONDS = 0.02
_SAMPLE = "the first operator's worker Pod"


def run(trial: Trial) -> Values:
    near = trial.control_namespace()
    seconds = _time_creation(trial, near, near)
    second = Kube.in_new_namespace(near.api)
    return {"seconds": seconds, "delayed": _time_creation(trial, second, _delayed(trial, second))}


def _time_creation(trial: Trial, kube: Kube, contenders_kube: Kube) -> float:
    count = trial.scaled(_PODS)
    if trial.contender == "floor":
        pod = _anonymous(trial.series.kept.get(_SAMPLE) or bare.worker_pod(cluster_spec()))
        with arrivals(kube, "pods") as pods:
            started = time.monotonic()
            asyncio.run(_create_copies(contenders_kube, pod, count))
            return pods.nth(count) - started
    operator = trial.operator(contenders_kube)
    with arrivals(kube, "pods") as pods:
        started = time.monotonic()
        kube.create(ray_cluster("large", count - 1))
        seconds = pods.nth(count) - started
    operator.kill()
    contenders_kube.alarms.clear()
    worker = next(name for name in pods.times if "-worker-" in name)
    trial.series.kept.setdefault(_SAMPLE, kube.get("pod", worker))
    return seconds


async def _create_copies(kube: Kube, pod: Json, count: int) -> None:
    api, body = kube.api, json.dumps(pod).encode()
    trust = ssl.create_default_context(cafile=api.settings.ssl_ca_cert)
    headers = api.headers | METADATA_ONLY | {"Content-Type": "application/json"}
    url, connector = api.settings.host + kube.path("pods"), aiohttp.TCPConnector(ssl=trust)
    copies = iter(range(count))
    async with aiohttp.ClientSession(connector=connector, raise_for_status=True) as session:

        async def create() -> None:
            for _ in copies:
                async with session.post(url, data=body, headers=headers) as reply:
                    await reply.read()

        await asyncio.gather(*(create() for _ in range(CONNECTIONS)))


def _anonymous(pod: Json) -> Json:
    copied = {key: pod["metadata"].get(key) for key in ("labels", "annotations", "ownerReferences")}
    return pod | {"metadata": copied | {"generateName": "worker-"}, "status": {}}


def _delayed(trial: Trial, kube: Kube) -> Kube:
    """The same namespace, reached through a relay that delays."""
    server = kube.api.settings.host
    host, _, port = server.rpartition(":")
    listener = socket.create_server(("127.0.0.1", 0))
    trial.cleanup.enter_context(relay.serving(listener, relay.forward(int(port), _DELAY_SECONDS)))
    far = Cluster(Path(trial.cleanup.enter_context(TemporaryDirectory())))
    relayed = f"{host}:{listener.getsockname()[1]}"
    far.kubeconfig.write_text(kube.cluster.kubeconfig.read_text().replace(server, relayed))
    delayed = Kube(Api(far), kube.namespace)
    delayed.path("pods")  # Discovery is no part of the timing.
    return delayed


MEASUREMENT = Measurement(
    "pod-creation",
    ("ours", "peer", "tuned", "floor"),
    {
        "seconds": Figure("One cluster: 0 to 1,000 Pods created", "s"),
        "delayed": Figure("The same, 20 ms from the API server", "s"),
    },
    run,
    has_size=True,
)
