"""Drains Ray nodes, through a job on the head.

Ray's dashboard has no route for it, and its control store speaks only gRPC. A job has Ray's own
client, token and certificates at hand, needs no Pod, and reaches workers whoever created them.

A draining node is given no new work, and stops by itself once its tasks, actors and objects have
gone. That cannot be undone.
"""

import shlex
from dataclasses import dataclass

import msgspec

from raycontroller.dashboard.exchange import Ask, RayCall, RayQuery, Reply

# Its arguments are the seconds to wait, then the Pods' names and addresses. A host that drains
# early may be restarted while its fellows are busy, so whatever rejoins is drained too.
_PROGRAM = """\
import os, sys, time
from ray._raylet import GcsClient
from ray.autoscaler.v2.sdk import get_cluster_resource_state
from ray.core.generated.autoscaler_pb2 import DRAIN_NODE_REASON_PREEMPTION, NodeStatus

deadline, pods = time.time() + float(sys.argv[1]), set(sys.argv[2:])
gcs, told, awaited = GcsClient(address=os.environ["RAY_ADDRESS"]), set(), None
while True:
    nodes = {
        node.node_id.hex()
        for node in get_cluster_resource_state(gcs).node_states
        if node.status != NodeStatus.DEAD and (node.instance_id or node.node_ip_address) in pods
    }
    for node in nodes - told:
        why, until = "its Pod is being replaced", int(deadline * 1000)
        accepted, refusal = gcs.drain_node(node, DRAIN_NODE_REASON_PREEMPTION, why, until)
        if not accepted:
            sys.exit(refusal)
        told.add(node)
    awaited = nodes if awaited is None else awaited & nodes
    if not awaited or time.time() > deadline:
        break
    time.sleep(0.5)
print("The time is up" if awaited else "Drained", *sorted(told))
"""


@dataclass(frozen=True, slots=True)
class StartDrain(RayCall):
    job_id: str
    pods: tuple[str, ...]
    """Their names and their addresses."""
    timeout_seconds: float

    def ask(self) -> Ask:
        command = shlex.join(["python", "-c", _PROGRAM, f"{self.timeout_seconds:.0f}", *self.pods])
        return Ask("POST", "/api/jobs/", json={"submission_id": self.job_id, "entrypoint": command})


class _Job(msgspec.Struct):
    status: str


@dataclass(frozen=True, slots=True)
class DrainStatus(RayQuery[str]):
    """The job's status, or "" if Ray has no such job. It succeeds when the time is up, too."""

    job_id: str

    def ask(self) -> Ask:
        return Ask("GET", f"/api/jobs/{self.job_id}")

    def read(self, reply: Reply) -> str:
        return "" if reply.status == 404 else reply.decode(_Job).status
