"""An in-memory Kubernetes and Ray on a virtual clock, and the simulation that runs on them."""

import pytest

pytest.register_assert_rewrite("unit.sim.conformance")
