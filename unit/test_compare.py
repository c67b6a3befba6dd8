"""The comparison with KubeRay forgives what the manual states, and nothing else."""

import pytest

from e2e.compare.known import KNOWN, explain
from e2e.compare.objects import differences, flatten_all
from e2e.local.cache import REPOSITORY


def pod(namespace, suffix, **container):
    metadata = {"name": f"c-head-{suffix}", "generateName": "c-head-", "namespace": namespace}
    things = [{"kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}}]
    return flatten_all(things, namespace)


def explanations(ours, peers):
    found = differences(pod("one", "aaaaa", **ours), pod("two", "bbbbb", **peers))
    return [explain(difference) for difference in found]


@pytest.mark.parametrize("name", KNOWN)
def test_each_forgiven_difference_has_a_row_in_the_manual(name):
    assert f"\n| {name} |" in (REPOSITORY / "docs/differences.md").read_text()


def test_random_names_and_the_order_of_variables_are_no_difference():
    env = [{"name": "A", "value": "1"}, {"name": "B", "value": "2"}]
    assert explanations({"env": env}, {"env": env[::-1]}) == []


@pytest.mark.parametrize(("flag", "expected"), [("--a", "Waiting for the head"), ("--b", None)])
def test_a_stated_difference_in_a_command_hides_no_other(flag, expected):
    ours = {"args": [f"trap x; wait; trap - TERM; ulimit; exec ray start {flag}"]}
    assert explanations(ours, {"args": ["ulimit; ray start --a"]}) == [expected]


def test_a_token_that_we_lack_is_not_forgiven():
    assert set(explanations({}, {"env": [{"name": "RAY_AUTH_TOKEN", "value": "t"}]})) == {None}
