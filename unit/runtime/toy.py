"""The least useful controller, for testing the runtime without Ray: it keeps `spec.size` Pods."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from raycontroller.kube.objects import decode_document, decode_object
from raycontroller.kube.resources import EVENT, POD, Resource
from raycontroller.runtime.children import owner_reference
from raycontroller.runtime.manager import Manager
from raycontroller.runtime.plan import Create, Delete, Plan, Status
from raycontroller.runtime.reconciler import Observed
from raycontroller.runtime.source import Source
from unit.sim import clock
from unit.sim.apiserver import ApiServer
from unit.sim.connection import Connection

FLOCK = Resource("example.test/v1", "flocks", "Flock")
PODS = Source(POD, decode_object)


@dataclass(frozen=True)
class Seen(Observed):
    pods: list
    read: object


class Flocks:
    name = "flock-controller"
    source = Source(FLOCK, decode_document)
    reads = (PODS,)

    def __init__(self):
        self.passes = []
        self.amend = lambda flock, seen: {}
        """Fields that replace those of the usual plan."""

    def parse(self, document):
        return document

    async def observe(self, flock, read):
        self.passes.append(flock.metadata.name)
        return Seen(read.owned(PODS, flock.metadata.uid), read)

    def plan(self, flock, seen, now):
        size = flock.part("spec")["size"]
        create = Create(POD, pod_of(flock), why="Created a Pod", event="Created", lane="pods")
        steps = [create] * (size - len(seen.pods))
        steps += [Delete(POD, pod.metadata, why="Deleted a Pod") for pod in seen.pods[size:]]
        status = {"pods": len(seen.pods), "errors": [f.message for f in seen.failures]}
        return replace(Plan([steps], Status(status)), **self.amend(flock, seen))


def pod_of(flock, **metadata):
    owner = flock.metadata
    metadata = metadata or {"generateName": f"{owner.name}-"}
    metadata |= {
        "labels": {"flock": owner.name},
        "ownerReferences": [owner_reference(FLOCK, owner)],
    }
    return {"metadata": metadata, "spec": {"containers": [{"name": "main"}]}}


class Farm:
    def __init__(self):
        self.server = ApiServer([FLOCK])
        self.link = Connection(self.server)
        self.flocks = Flocks()
        self.remote = None

    @asynccontextmanager
    async def running(self, **options):
        stop = asyncio.Event()
        manager = Manager(
            self.link, [self.flocks], self.remote, identity="test", now=clock.now, **options
        )
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(manager.run(stop))
            await asyncio.sleep(1)
            yield manager
            stop.set()

    def add(self, name, size):
        return self.server.create(FLOCK, {"metadata": {"name": name}, "spec": {"size": size}})

    def status(self, name):
        return self.server.get(FLOCK, name).get("status", {})

    def pods(self, name):
        return self.server.list(POD, f"flock={name}")

    def events(self):
        return self.server.list(EVENT)

    def sent(self, method, ending):
        return [r for r in self.link.writes if r.method == method and r.path.endswith(ending)]
