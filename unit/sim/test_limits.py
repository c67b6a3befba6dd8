"""Input beyond a limit is refused in words, within a cap on memory and time."""

import json
import subprocess
import sys

import pytest

SAYINGS = {
    "a name": "use at most 53",
    "a job's name": "use at most 47",
    "a service's name": "use at most 47",
    "a cron job's name": "use at most 36",
    "Pods": "stay within 20,000",
    "hosts": "stay within 20,000",
    "groups": "use at most 1,000",
    "a quantity": "is not a quantity",
    "a duration": "use a duration such as",
    "a start parameter": "use at most 131,072",
    "a schedule": "at most 1024 characters",
    "a runtime environment's size": "limit of 1,048,576 characters",
    "a runtime environment's depth": "nest",
    "a runtime environment's aliases": "limit of 200,000 values",
    "a runtime environment's expansion": "8,388,608 characters",
    "a Serve config's size": "limit of 1,048,576 characters",
    "a Serve config's depth": "nest",
    "a Serve config's aliases": "limit of 200,000 values",
    "a Serve config's expansion": "8,388,608 characters",
    "a Serve config's weight": "the limit is 100",
}


@pytest.fixture(scope="module")
def said():
    command = [sys.executable, "-m", "unit.sim.beyond_limits"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


@pytest.mark.parametrize("case", SAYINGS)
def test_an_object_is_told_the_limit_and_its_neighbour_starts(said, case):
    verdict = said["objects"][case]
    assert SAYINGS[case] in str(verdict["status"])
    assert verdict["neighbourReady"]
    assert not verdict["crashes"]
    # A service's cluster starts, so that a mended config is served at once.
    assert verdict["pods"] == (2 if "Serve" in case else 0)


def test_thousands_of_ports_hold_up_nobody(said):
    assert said["objects"]["ports"]["neighbourReady"]
    assert not said["objects"]["ports"]["crashes"]


def test_an_endless_reply_from_ray_is_cut_off(said):
    assert "longer than the limit" in said["reply"]


def test_an_endless_file_is_refused(said):
    assert "limit of 64 MiB" in said["files"]["check"]
    assert "limit of 1,048,576 characters" in said["files"]["--config"]
