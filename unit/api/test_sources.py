import json
import weakref

import pytest

from raycontroller.api.cluster import RayCluster
from raycontroller.api.sources import LARGE_SPEC_BYTES, PARSED_DOCUMENTS, PARSED_LARGE_SPECS, parse
from raycontroller.kube.objects import decode_document
from unit.api.examples import GROUP, HEAD_RAY, manifest


def spec_of(replicas, padding):
    edits = {f"{GROUP}.replicas": replicas, f"{HEAD_RAY}.args": ["x" * padding]}
    return parse(
        RayCluster, decode_document(json.dumps(manifest("RayCluster", edits)).encode())
    ).spec


@pytest.mark.parametrize("padding", [1, LARGE_SPEC_BYTES])
def test_versions_of_an_object_share_an_unchanged_spec(padding):
    assert spec_of(1, padding) is spec_of(1, padding)


def test_the_old_specs_of_a_large_cluster_that_keeps_scaling_do_not_pile_up():
    first = weakref.ref(spec_of(0, LARGE_SPEC_BYTES))
    for edits in range(max(PARSED_DOCUMENTS, PARSED_LARGE_SPECS)):
        spec_of(edits + 1, LARGE_SPEC_BYTES)
    assert first() is None
