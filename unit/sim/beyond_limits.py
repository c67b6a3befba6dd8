"""Tries input beyond each stated limit, and prints what the operator says of each, as JSON.

It is a program, so that it can put a cap on its own memory and time.
"""

import asyncio
import json
import resource
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from random import Random

from click.testing import CliRunner

from e2e.harness.manifests import cluster_spec, ray_cluster, ray_job, worker_group
from raycontroller.api import annotations, limits, yaml
from raycontroller.cli.main import main as command
from raycontroller.dashboard.endpoint import Endpoint
from raycontroller.dashboard.exchange import Ask
from raycontroller.dashboard.routes import DirectRoute
from raycontroller.kube.objects import Json
from raycontroller.runtime.reconciler import RemoteError
from unit.sim import clock, endings
from unit.sim.lifecycles.jobs import ray_cron_job
from unit.sim.lifecycles.script import ray_service
from unit.sim.standin import is_true
from unit.sim.world import world

MEMORY_BYTES = 512 * 2**20
CPU_SECONDS = 60
"""Many times what all of it takes. Without a limit, several cases would never end."""


def _cases() -> Iterator[tuple[str, Json]]:
    most = 2**31 - 1
    yield "a name", ray_cluster("n" * (limits.MAX_CLUSTER_NAME + 1))
    yield "a job's name", ray_job("n" * (limits.MAX_JOB_NAME + 1))
    yield "a service's name", _with(ray_service(), name="n" * (limits.MAX_SERVICE_NAME + 1))
    yield "a cron job's name", _with(ray_cron_job("true"), name="n" * (limits.MAX_CRONJOB_NAME + 1))
    yield "Pods", ray_cluster(workerGroupSpecs=[worker_group(replicas=most)])
    yield (
        "hosts",
        ray_cluster(
            workerGroupSpecs=[worker_group(replicas=most, numOfHosts=limits.MAX_PODS_PER_CLUSTER)]
        ),
    )
    groups = [worker_group(f"g{n}", 0) for n in range(limits.MAX_WORKER_GROUPS + 1)]
    yield "groups", ray_cluster(workerGroupSpecs=groups)
    spec = cluster_spec()
    container = spec["headGroupSpec"]["template"]["spec"]["containers"][0]
    container["resources"]["limits"]["memory"] = "1e999999999"
    yield "a quantity", ray_cluster(**spec)
    timeout = {annotations.DRAIN_TIMEOUT.key: "1" * 200_000}
    yield "a duration", _with(ray_cluster(), annotations=timeout)
    group = worker_group(rayStartParams={"resources": "x" * 1_000_000})
    yield "a start parameter", ray_cluster(workerGroupSpecs=[group])
    yield "a schedule", ray_cron_job("true", schedule="1," * 500_000 + "1 * * * *")
    laughs = [f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 10)}]" for n in range(30)]
    texts = {
        "size": "a: " + "x" * yaml.MAX_SIZE,
        "depth": "a: " + "[" * 500_000,
        "aliases": "\n".join(["l0: &l0 lol", *laughs]),
        "expansion": f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 100_000}]",
    }
    for what, text in texts.items():
        yield f"a runtime environment's {what}", ray_job(runtimeEnvYAML=text)
        yield f"a Serve config's {what}", ray_service(serveConfigV2=text)
    noise = Random(0).randbytes(200_000).hex()
    yield "a Serve config's weight", ray_service(serveConfigV2=f"applications: []\nx: a{noise}")
    # Within the limits, but minutes of work if each port were compared with all the others.
    spec = cluster_spec()
    ports = [{"name": f"p{number}", "containerPort": number} for number in range(1, 12_000)]
    spec["headGroupSpec"]["template"]["spec"]["containers"][0]["ports"] = ports
    yield "ports", ray_cluster(**spec)


def _with(manifest: Json, **metadata: object) -> Json:
    return manifest | {"metadata": manifest["metadata"] | metadata}


async def _verdict(manifest: Json) -> Json:
    async with world() as here:
        subject = here.apply(manifest)
        neighbour = here.apply(ray_cluster("neighbour", workers=None))
        await asyncio.sleep(10)
        said = {
            "status": subject.status,
            "pods": len(here.pods()) - 1,
            "neighbourReady": is_true(neighbour.get(), "Ready"),
        }
        await endings.tear_down(here)
    return said | {"crashes": endings.crashes(here)}


async def _hear_an_endless_reply() -> str:
    """From a server on loopback, since the limit is kept where bytes leave the socket."""

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        with closing(writer), suppress(OSError):
            while True:
                writer.write(b" " * 2**20)
                await writer.drain()

    async with await asyncio.start_server(talk, "127.0.0.1") as server, DirectRoute() as route:
        head = Endpoint("default", "head", "uid", 0, *server.sockets[0].getsockname())
        try:
            await route.send(head, Ask("GET", "/", seconds=CPU_SECONDS), {})
        except RemoteError as error:
            return str(error)
    return ""


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    if sys.platform == "linux":  # macOS has no cap on memory.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    objects = {name: clock.run(_verdict(manifest)) for name, manifest in _cases()}
    files = {
        reader: CliRunner().invoke(command, [reader, "/dev/zero"]).output
        for reader in ("check", "--config")
    }
    reply = asyncio.run(_hear_an_endless_reply())
    print(json.dumps({"objects": objects, "files": files, "reply": reply}))


if __name__ == "__main__":
    main()
