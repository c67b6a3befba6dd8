"""Life cycles: scripts of what users and their clusters do, each ending in one known state.

A script waits on conditions, never for a length of time, so that it ends alike under any faults.
"""

from unit.sim.lifecycles import clusters, jobs, services
from unit.sim.lifecycles.script import LIFE_CYCLES

__all__ = ["LIFE_CYCLES", "clusters", "jobs", "services"]
