"""Our CRDs keep unknown fields of a template, so the API server stores any nesting there."""

import json

import pytest

from raycontroller.api.cluster import RayCluster
from raycontroller.api.sources import parse
from raycontroller.kube.objects import decode_document
from unit.api.examples import HEAD_POD, manifest, resource


@pytest.mark.parametrize("levels", [150, 450, 4_900])
def test_an_object_is_read_however_deep_its_junk(levels):
    written = manifest("RayCluster", {f"{HEAD_POD}.junk": "JUNK", "rayVersion": '"]}\\'})
    junk = '[{"]\\"": ' * levels + "1" + "}, 2]" * levels
    raw = json.dumps(written).replace('"JUNK"', junk).encode()

    spec = parse(RayCluster, decode_document(raw)).spec

    assert spec.ray_version == '"]}\\'
    assert spec.worker_group_specs == resource("RayCluster").spec.worker_group_specs
    assert "junk" in spec.dump()["headGroupSpec"]["template"]["spec"]
