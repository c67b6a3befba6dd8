"""A schedule is a script and the faults that befall it. Running one checks every promise."""

import asyncio
import gc
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import ndiff
from functools import cache
from traceback import extract_tb

from raycontroller.api import sources
from unit.sim import clock, endings, invariants
from unit.sim.bad_input import try_an_odd_object
from unit.sim.faults import MIXED_FAULTS, WATCH_FAULTS, WRITE_FAULTS, Fault
from unit.sim.lifecycles import LIFE_CYCLES
from unit.sim.lifecycles.script import REDIS, Script
from unit.sim.walks import WALKS
from unit.sim.world import World, world

FAULT_SECONDS = (0.05, 0.5, 3.0, 8.0, 20.0)
"""From less than a Pod takes to start, to more than a watch is trusted for."""
RESTART_SECONDS = 3.0
"""Enough for a new process to look at everything, and to hear from Ray."""
WALK_WRITES = 40
"""About as many as a walk makes."""
WALK_PLURALS = (
    *("pods", "pods", "rayclusters", "rayclusters", "rayjobs", "rayservices", "raycronjobs"),
    *("services", "secrets", "jobs", "endpointslices", "httproutes"),
)

_OF_A_CLUSTER = {"rayClusterStatus": {"outdatedPods": None}}
PRUNED_BY_KUBERAY = {
    sources.RAY_CLUSTER: {"outdatedPods": None},
    sources.RAY_JOB: {"conditions": None, **_OF_A_CLUSTER},
    sources.RAY_CRON_JOB: {"active": None, "conditions": None},
    sources.RAY_SERVICE: dict.fromkeys(
        ("activeServiceStatus", "pendingServiceStatus"), _OF_A_CLUSTER
    ),
}
"""The fields of our statuses that KubeRay's CRDs lack."""
ODD = "odd_object"
COLLECT_AFTER_OBJECTS = 100_000
"""A dozen schedules' worth or so. Each leaves its whole world behind as garbage."""

type Story = Callable[[], Iterator[str]]


class Breach(AssertionError):
    """A promise was broken."""

    def __init__(self, what: str, story: Story) -> None:
        super().__init__(what)
        self.story = story


@dataclass(frozen=True)
class Result:
    outcome: list[str]
    writes: int
    """Up to the end of the tear-down."""
    blocked: int
    watched: list[str]
    """The plurals of the kinds that the operator watches and that changed."""
    story: Story


def run(script: Script, faults: Sequence[Fault] = (), seed: int = 0) -> Result:
    """The script under the invariants, then rest, and then the deletion of what it made."""
    outcome = []

    async def play(here: World) -> None:
        invariants.watch(here)
        await script(here)
        if here.rested_at != clock.seconds():  # Some scripts end by checking the state at rest.
            await here.settle()
        # What a CRD prunes is learnt from one write, anew in each process.
        if not here.server.pruned_status:
            writes = here.injector.writes
            here.crash(0)
            await (asyncio.sleep(RESTART_SECONDS) if faults else here.settle())
            assert here.injector.writes == writes, "a restart at rest caused writes"
        outcome.extend(endings.outcome(here))
        await endings.tear_down(here)
        assert not here.ray.redis, "keys were left in Redis"

    here, watched = clock.run(_judged(play, faults, seed))
    return Result(outcome, here.injector.writes, here.injector.blocked, watched, here.trace.lines)


async def _judged(script: Script, faults: Sequence[Fault], seed: int) -> tuple[World, list[str]]:
    problems = []
    async with world(seed, faults) as here:
        try:
            await script(here)
        except AssertionError as error:
            problems.append(str(error) or f"not so: {extract_tb(error.__traceback__)[-1].line}")
        watched = {watch.resource for watch in here.connection.watches}
    secrets = endings.disclosures(here, REDIS["redisPassword"]["value"])
    problems[:0] = [*endings.crashes(here), *here.violations, *(f"disclosed {s}" for s in secrets)]
    if problems:
        raise Breach(problems[0], here.trace.lines)
    return here, sorted(resource.plural for resource in watched if here.server.history[resource])


@cache
def undisturbed(name: str) -> Result:
    return run(LIFE_CYCLES[name])


def run_life_cycle(name: str, faults: Sequence[Fault], seed: int = 0) -> Result:
    """Also requires the end state to be that of an undisturbed run."""
    result, usual = run(LIFE_CYCLES[name], faults, seed), undisturbed(name)
    if result.outcome != usual.outcome:
        lines = [line for line in ndiff(usual.outcome, result.outcome) if line[0] in "+-"]
        raise Breach("\n".join(["it ended otherwise:", *lines]), result.story)
    return result


def single_faults(name: str) -> list[Fault]:
    """Each fault that can befall a write, at each write of the life cycle."""
    writes = range(1, undisturbed(name).writes + 1)
    return [Fault(kind, write) for kind in WRITE_FAULTS for write in writes]


def recurring(name: str, fault: Fault, every: int) -> list[Fault]:
    """The fault again and again, from its write to the end of the life cycle."""
    last = 2 * undisturbed(name).writes  # Faults cause more writes.
    return [replace(fault, write=write) for write in range(fault.write, last, every)]


def random_faults(chance: random.Random, writes: int, plurals: Sequence[str]) -> list[Fault]:
    """A few. They come in clusters, since one fault in the wake of another is the hard case."""
    faults, write = [], chance.randint(1, writes)
    for _ in range(chance.randint(1, 5)):
        kind = chance.choice(MIXED_FAULTS)
        plural = chance.choice(plurals) if kind in WATCH_FAULTS else ""
        faults.append(Fault(kind, write, chance.choice(FAULT_SECONDS), plural))
        write = write + chance.randint(0, 2) if chance.random() < 0.6 else chance.randint(1, writes)
    return faults


def run_walk(name: str, chance: random.Random) -> Result:
    faults = random_faults(chance, WALK_WRITES, WALK_PLURALS) if chance.random() < 0.8 else []
    seed = chance.getrandbits(16)

    async def walk(here: World) -> None:
        if seed % 4 == 3:
            here.server.pruned_status = PRUNED_BY_KUBERAY
        await WALKS[name](here, chance)

    return run(walk, faults, seed)


def run_odd_object(chance: random.Random) -> Result:
    here, watched = clock.run(_judged(lambda here: try_an_odd_object(here, chance), (), 0))
    return Result([], here.injector.writes, 0, watched, here.trace.lines)


def subject_of(number: int) -> str:
    """Of every five schedules two are life cycles, two are walks, and one is an odd object."""
    names = list((LIFE_CYCLES, LIFE_CYCLES, WALKS, WALKS, [ODD])[number % 5])
    return names[number // 5 % len(names)]


def run_numbered(number: int) -> Result:
    """Everything follows from the number. Multiples of five go through all single faults first."""
    name, chance = subject_of(number), random.Random(number)
    if name == ODD:
        return run_odd_object(chance)
    if name in WALKS:
        return run_walk(name, chance)
    usual, singles, turn = undisturbed(name), single_faults(name), number // 5 // len(LIFE_CYCLES)
    if number % 5 == 0 and turn < len(singles):
        return run_life_cycle(name, [singles[turn]])
    faults = random_faults(chance, usual.writes, usual.watched)
    while len(faults) == 1 and faults[0].kind in WRITE_FAULTS:  # Each of those has its own number.
        faults = random_faults(chance, usual.writes, usual.watched)
    return run_life_cycle(name, faults, number)


def breach_in(number: int) -> str:
    """What went wrong in that schedule. Empty if nothing did."""
    try:
        run_numbered(number)
    except Breach as breach:
        return str(breach)
    except Exception as error:
        return f"the simulation itself failed: {error!r}"
    return ""


def collect_seldom() -> None:
    """For a process that only runs schedules: the collector need not walk worlds still in use."""
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
