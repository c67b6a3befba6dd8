"""What must be true at every write, whatever faults there are.

The checks see the truth: the API server's storage and what Ray really ran. They use none of the
operator's logic. A breach goes into `world.violations`.
"""

from unit.sim.invariants.clusters import ClusterInvariants
from unit.sim.invariants.jobs import JobInvariants
from unit.sim.invariants.ownership import OwnershipInvariants
from unit.sim.invariants.services import ServiceInvariants
from unit.sim.world import World


def watch(world: World) -> None:
    for invariants in (OwnershipInvariants, ClusterInvariants, JobInvariants, ServiceInvariants):
        invariants(world)
