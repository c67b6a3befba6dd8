"""Hypothesis makes every choice of a walk or an odd object, and so can shrink one that fails."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from unit.sim.schedules import run_odd_object, run_walk
from unit.sim.walks import WALKS

chances = st.randoms(use_true_random=False)
seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


@pytest.mark.parametrize("name", WALKS)
@settings(seeded, max_examples=12)
@given(chance=chances)
def test_edits_pod_failures_and_faults_in_any_order_end_as_the_spec_asks(name, chance):
    assert run_walk(name, chance).writes


@settings(seeded, max_examples=80)
@given(chance=chances)
def test_whatever_the_crds_admit_is_explained_harms_no_neighbour_and_can_be_deleted(chance):
    run_odd_object(chance)
