"""Every life cycle keeps the invariants and ends as it would have, whatever befalls it.

To be quick, each run here has a fault at every third write, and three runs cover all writes.
`make simulate` also tries each fault alone.
"""

import os
import subprocess
import sys

import pytest

from unit.sim.faults import Fault, Kind
from unit.sim.lifecycles import LIFE_CYCLES
from unit.sim.schedules import (
    breach_in,
    recurring,
    run,
    run_life_cycle,
    single_faults,
    undisturbed,
)

EVERY = 3
ONLY_CLUSTERS_READ = {"secrets", "serviceaccounts", "roles", "rolebindings"}

each_life_cycle = pytest.mark.parametrize("name", LIFE_CYCLES)


def at_every_write(name, *kinds):
    for first in range(1, EVERY + 1):
        fault = Fault(kinds[first % len(kinds)], first, seconds=1.5)
        run_life_cycle(name, recurring(name, fault, EVERY))


@each_life_cycle
def test_it_comes_to_rest_and_a_restart_then_writes_nothing(name):
    assert undisturbed(name).writes


@each_life_cycle
def test_a_crash_after_any_write_changes_nothing(name):
    at_every_write(name, Kind.CRASH)


@each_life_cycle
def test_any_write_may_fail(name):
    at_every_write(name, Kind.REFUSED, Kind.FAILED)


@each_life_cycle
def test_any_write_may_land_with_its_reply_lost(name):
    at_every_write(name, Kind.LOST)


@each_life_cycle
def test_any_write_may_land_after_it_was_given_up(name):
    at_every_write(name, Kind.LATE)


@pytest.mark.parametrize(
    "name",
    [
        "cluster_rolls_its_workers",
        "job_passes_its_deadline",
        "job_on_a_shared_cluster_is_replaced_by_a_namesake",
    ],
)
def test_a_write_that_stays_refused_is_not_tried_in_a_tight_loop(name):
    """These mix polls of Ray, calls to it and writes, each of which can set off the next."""
    for write in range(1, undisturbed(name).writes + 1):
        assert run(LIFE_CYCLES[name], [Fault(Kind.BLOCKED, write, 10)]).blocked <= 40, write


def test_a_config_is_restored_though_its_acceptance_could_not_be_recorded():
    name = "service_loses_its_head_in_an_upgrade"
    story = "\n".join(run_life_cycle(name, [Fault(Kind.BLOCKED, 14, 20)]).story())
    assert "blocked: write 14: PATCH rayclusters/" in story


@pytest.mark.parametrize("number", [21652, 33214, 41772, 48112, 58192, 75633, 87589, 96089])
def test_a_hard_walk_or_odd_object_passes(number):
    assert not breach_in(number)


@pytest.mark.parametrize(
    ("name", "seed", "faults"),
    [
        (
            "cluster_heals",
            40525,
            [
                *(Fault(Kind.DEAF, 8, 8), Fault(Kind.LATE, 10, 3), Fault(Kind.LATE, 15, 20)),
                *(Fault(Kind.LAG, 17, 20, "pods"), Fault(Kind.LOST, 19, 8)),
            ],
        ),
        (
            "job_on_a_shared_cluster_is_replaced_by_a_namesake",
            72265,
            [
                *(Fault(Kind.DEAF, 16, 0.05), Fault(Kind.DEAF, 17, 20), Fault(Kind.LATE, 26, 3)),
                *(Fault(Kind.LAG, 25, 0.05, "services"), Fault(Kind.LOST, 14, 0.5)),
            ],
        ),
        (
            "cluster_is_recreated_on_an_edit",
            91415,
            [
                *(Fault(Kind.LATE, 4, 8), Fault(Kind.FAILED, 5, 0.5)),
                *(Fault(Kind.CRASH, 10, 8), Fault(Kind.DEAF, 10, 3)),
            ],
        ),
        (
            "service_restores_its_last_good_config",
            87746,
            [Fault(Kind.LATE, 34, 20), Fault(Kind.DEAF, 36, 0.5), Fault(Kind.DEAF, 37, 8)],
        ),
    ],
)
def test_a_hard_mixture_of_faults_changes_nothing(name, seed, faults):
    """Spelt out, since a new life cycle changes which of them a number stands for."""
    assert "FAULT" in "\n".join(run_life_cycle(name, faults, seed).story())


@each_life_cycle
def test_any_watch_may_lag_miss_events_and_list_again(name):
    tried_elsewhere = set() if name.startswith("cluster") else ONLY_CLUSTERS_READ
    for plural in sorted(set(undisturbed(name).watched) - tried_elsewhere):
        lags = recurring(name, Fault(Kind.LAG, 1, 2.0, plural), every=5)
        run_life_cycle(name, lags + recurring(name, Fault(Kind.RELIST, 4, 3.0, plural), every=11))


@each_life_cycle
def test_the_first_100_000_numbers_have_room_for_each_fault_alone(name):
    assert 5 * len(LIFE_CYCLES) * len(single_faults(name)) <= 100_000


def test_numbered_schedules_run_in_other_processes():
    command = [sys.executable, "-m", "unit.sim", "run", "--count", "3", "--processes", "1"]
    assert (
        subprocess.run(command, capture_output=True, check=True).stdout == b"3 passed, 0 failed\n"
    )


def test_a_number_tells_the_same_story_in_any_process():
    def story(hash_seed):
        command = [sys.executable, "-m", "unit.sim", "replay", "17"]
        environment = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.run(command, env=environment, capture_output=True, check=True).stdout

    first = story("1")
    assert b"FAULT" in first
    assert first == story("2")
