"""Drains Ray nodes, through a job on the head.

Ray's dashboard has no route for it, and its control store speaks only gRPC. A job has Ray's own
client, token and certificates at hand, needs no Pod, and reaches workers whoever created them.

A draining node is given no new work, and stops by itself once its tasks, actors and objects have
gone. That cannot be undone.
"""

import shlex
from dataclasses import dataclass

from raycontroller.dashboard.exchange import Ask, RayCall
from raycontroller.dashboard.jobs import SUBMIT_SECONDS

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
    """The job succeeds when the nodes have stopped, or when the time is up."""

    job_id: str
    pods: tuple[str, ...]
    """Their names and their addresses."""
    timeout_seconds: float

    def ask(self) -> Ask:
        command = shlex.join(["python", "-c", _PROGRAM, f"{self.timeout_seconds:.0f}", *self.pods])
        request = {"submission_id": self.job_id, "entrypoint": command}
        return Ask("POST", "/api/jobs/", json=request, seconds=SUBMIT_SECONDS)
