import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.kube.objects import Meta, decode_document
from raycontroller.kube.resources import SERVICE
from raycontroller.runtime.children import (
    APPLIED,
    converge,
    finalizer,
    merge_patch,
    owner_reference,
)
from raycontroller.runtime.plan import Delete
from unit.sim.documents import merged

OWNER = Meta(name="owner", uid="1")


def service(annotations=None, **spec):
    metadata = {"name": "s", "ownerReferences": [owner_reference(SERVICE, OWNER)]}
    return {"metadata": metadata | {"annotations": annotations or {}}, "spec": spec}


def steps(wanted, live, owner_uid="1"):
    existing = live and decode_document(msgspec.json.encode(live))
    return converge(SERVICE, wanted, existing, owner_uid)


def created(wanted):
    (create,) = steps(wanted, None)
    return create.body


def test_defaults_and_other_peoples_fields_cause_no_write():
    wanted = service(ports=[{"port": 1}])
    filled = {"ports": [{"port": 1, "protocol": "TCP"}], "clusterIP": "10.0.0.1"}
    live = merged(created(wanted), {"spec": filled, "metadata": {"annotations": {"theirs": "x"}}})
    assert steps(wanted, live) == []


def test_an_object_made_by_another_operator_needs_no_write_if_it_is_right():
    assert steps(service(type="NodePort"), service(type="NodePort", clusterIP="x")) == []


def test_what_we_no_longer_want_goes_and_what_others_added_stays():
    live = created(service({"ours": "x"}, type="NodePort", ports=[{"port": 1, "name": "a"}]))
    live = merged(live, {"metadata": {"annotations": {"theirs": "x"}}})
    (patch,) = steps(service(ports=[{"port": 1}]), live)
    after = merged(live, patch.patch)
    assert after["spec"] == {"ports": [{"port": 1}]}
    assert after["metadata"]["annotations"].keys() == {"theirs", "raycontroller/applied"}
    assert steps(service(ports=[{"port": 1}]), after) == []


def test_drift_is_put_right():
    live = merged(created(service(type="NodePort")), {"spec": {"type": "ClusterIP"}})
    (patch,) = steps(service(type="NodePort"), live)
    assert patch.patch["spec"] == {"type": "NodePort"}


@pytest.mark.parametrize("record", ["", "[]", '{"a":' * 5000], ids=["empty", "list", "deep"])
def test_a_spoilt_record_of_what_was_applied_counts_as_none(record):
    (patch,) = steps(service(type="NodePort"), service({APPLIED: record}, type="ClusterIP"))
    assert patch.patch["spec"] == {"type": "NodePort"}


def test_only_our_own_object_is_changed_or_deleted():
    live = service(type="NodePort")
    assert steps(service(type="ClusterIP"), live, "2") == steps(None, live, "2") == []
    assert [type(step) for step in steps(None, live)] == [Delete]


def test_a_finalizer_is_changed_only_if_needed_and_leaves_the_others():
    meta = Meta(finalizers=("theirs", "ours"))
    assert finalizer(SERVICE, meta, "ours", wanted=True) == []
    (patch,) = finalizer(SERVICE, meta, "ours", wanted=False)
    assert (patch.patch, patch.guarded) == ({"metadata": {"finalizers": ["theirs"]}}, True)


keys = st.sampled_from("abc")
leaves = st.integers(1, 3) | st.lists(st.integers(1, 3), min_size=1, max_size=2)
values = st.recursive(leaves, lambda inner: st.dictionaries(keys, inner, min_size=1), max_leaves=6)
objects = st.dictionaries(keys, values)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(objects, objects)
def test_an_object_that_nobody_else_touched_becomes_exactly_what_is_wanted(before, wanted):
    assert merged(before, merge_patch(before, wanted, before)) == wanted


@settings(derandomize=True, max_examples=200, deadline=None)
@given(objects, objects, objects)
def test_one_patch_is_always_enough(before, wanted, live):
    after = merged(live, merge_patch(before, wanted, live))
    assert merge_patch(wanted, wanted, after) == {}
