import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.api import labels
from raycontroller.api.views import decode_pod
from raycontroller.association import AssociationOptions
from raycontroller.kube.objects import Meta
from raycontroller.runtime.plan import DeleteAll

CLUSTER = Meta(name="c", uid="ours")
ASSOCIATIONS = [
    AssociationOptions.all(CLUSTER),
    AssociationOptions.head(CLUSTER),
    AssociationOptions.workers(CLUSTER),
    AssociationOptions.group(CLUSTER, "a"),
]


def pod(name, cluster="c", node="worker", group="a", owner="ours", stamped=True, ending=False):
    marks = {labels.CLUSTER: cluster, labels.NODE_TYPE: node, labels.GROUP: group}
    metadata = {"name": name, "uid": name, "labels": marks}
    if owner:
        reference = {"apiVersion": "v", "kind": "K", "name": cluster, "controller": True}
        metadata["ownerReferences"] = [reference | {"uid": owner}]
        marks |= {labels.CLUSTER_UID: owner} if stamped else {}
    if ending:
        metadata["deletionTimestamp"] = "2030-01-01T00:00:00Z"
    return decode_pod(msgspec.json.encode({"metadata": metadata}))


def names(pods):
    return sorted(each.metadata.name for each in pods)


def test_each_association_finds_its_own_pods():
    pods = [
        pod("head", node="head", group="headgroup"),
        pod("a"),
        pod("b", group="b"),
        pod("restored", owner=None),
        pod("older", owner="older"),
        pod("elsewhere", cluster="d", owner="other"),
        pod("cleanup", node="redis-cleanup"),
    ]
    assert [names(association.among(pods)) for association in ASSOCIATIONS] == [
        ["a", "b", "head", "restored"],
        ["head"],
        ["a", "b", "restored"],
        ["a", "restored"],
    ]


def test_an_association_cannot_be_empty():
    with pytest.raises(ValueError, match="needs a cluster"):
        AssociationOptions.all(Meta())


traits = st.tuples(
    st.sampled_from("cd"),
    st.sampled_from(["head", "worker"]),
    st.sampled_from("ab"),
    st.sampled_from(["ours", "newer", None]),
    st.booleans(),
    st.booleans(),
)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(ASSOCIATIONS), st.lists(traits, max_size=8))
def test_deletion_hits_every_living_member_and_no_stranger(association, all_traits):
    pods = [pod(str(index), *each) for index, each in enumerate(all_traits)]
    steps = association.delete(pods, why="")
    hit = set()
    for step in steps:
        if isinstance(step, DeleteAll):
            hit.update(names(p for p in pods if step.selector.matches(p.metadata.labels)))
        else:
            hit.add(step.target.name)
    members = association.among(pods)
    living = {each.metadata.name for each in members if not each.metadata.terminating}
    assert living <= hit <= set(names(members))
    assert bool(steps) == bool(living)
