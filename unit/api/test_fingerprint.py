"""A fingerprint changes when Pods must, and for nothing else."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.api import fingerprint
from raycontroller.api.cluster import RayClusterSpec


def spec(ray=None, pod=None, group=None, more=(), **fields):
    template = {"spec": {"containers": [{"name": "ray", **(ray or {})}], **(pod or {})}}
    groups = [{"groupName": "g", "template": template, **(group or {})}, *more]
    whole = {"headGroupSpec": {"template": template}, "workerGroupSpecs": groups, **fields}
    return RayClusterSpec.model_validate(whole)


def of(**fields):
    return fingerprint.of_spec(spec(**fields))


def test_the_scheme_fixes_the_value():
    """Clusters that run hold this value. Changing it without `SCHEME` would restart them all."""
    assert (fingerprint.SCHEME, of()) == ("raycontroller-1", "LEF3AG31GCAA21B296KJP1DM09HLDHT3")


@pytest.mark.parametrize(
    "fields",
    [
        {"ray": {"resources": {}, "env": [], "workingDir": "", "tty": False}},
        {"pod": {"tolerations": [{"key": "a"}], "schedulingGates": [{"name": "a"}]}},
        {"group": {"replicas": 3, "minReplicas": 1, "maxReplicas": 9, "rayStartParams": {}}},
        {"group": {"scaleStrategy": {"workersToDelete": ["a"]}, "suspend": True}},
        {"suspend": False, "upgradeStrategy": {"type": "Recreate"}},
        {"headServiceAnnotations": {"a": "b"}},
        {"enableInTreeAutoscaling": False},
    ],
)
def test_what_needs_no_new_pod_is_no_change(fields):
    assert of(**fields) == of()


@pytest.mark.parametrize(
    "fields",
    [
        {"ray": {"image": "ray:2"}},
        {"ray": {"securityContext": {"allowPrivilegeEscalation": False}}},
        {"pod": {"securityContext": {"runAsUser": 0}}},
        {"pod": {"nodeSelector": {"gpu": ""}}},
        {"group": {"numOfHosts": 2}},
        {"rayVersion": "2.61.0"},
        {"authOptions": {}},
    ],
)
def test_what_reaches_a_pod_is_a_change(fields):
    assert of(**fields) != of()


def test_the_default_protocol_is_no_change():
    port = {"containerPort": 1}
    assert of(ray={"ports": [port]}) == of(ray={"ports": [port | {"protocol": "TCP"}]})


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(1, 10**6))
def test_a_quantity_counts_by_its_amount(n):
    def asking(cpu, memory):
        return of(ray={"resources": {"limits": {"cpu": cpu, "memory": memory}}})

    assert asking(n, f"{n}Gi") == asking(f"{n}000m", f"{n * 1024}Mi") != asking(n + 1, f"{n}Gi")


def test_an_appended_group_can_be_told_from_other_changes():
    longer = spec(more=[{"groupName": "h", "template": {}}])
    assert fingerprint.of_first_groups(longer, 1) == of() != fingerprint.of_spec(longer)
