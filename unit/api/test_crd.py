"""The CRDs. With PEER_CRDS set to KubeRay's `config/crd/bases`, they are compared with those."""

import json
import os
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from manifests import generate
from raycontroller.api import crd, kubernetes_types
from raycontroller.api.kinds import KINDS
from raycontroller.api.schema import schema_of
from raycontroller.cli import manifests
from raycontroller.cli.main import main

# `kubectl apply` copies the object into an annotation, and those may not exceed this together.
ANNOTATION_BYTES = 256 * 1024
PEER = Path(os.environ.get("PEER_CRDS", ""))
needs_peer = pytest.mark.skipif("PEER_CRDS" not in os.environ, reason="PEER_CRDS is not set")


def fields(schema, path=""):
    found = {path: schema}
    inner = {f".{name}": held for name, held in schema.get("properties", {}).items()}
    inner |= {f".{key}": schema[key] for key in ("items", "additionalProperties") if key in schema}
    for step, held in inner.items():
        found |= fields(held, path + step)
    return found


def stored_fields(definition):
    return fields(definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"])


def peer_definition(kind):
    [file] = PEER.glob(f"*{KINDS[kind].plural}.yaml")
    return yaml.load(file.read_text(), yaml.CSafeLoader)


def test_the_committed_files_are_what_make_generate_writes():
    expected = generate.crd_files() | {kubernetes_types.TABLE: generate.type_table()}
    assert [path.name for path, text in expected.items() if path.read_text() != text] == []


def test_the_command_prints_the_four_definitions():
    printed = yaml.load_all(CliRunner().invoke(main, ["crds"]).output, yaml.CSafeLoader)
    assert list(printed) == [crd.definition(kind) for kind in KINDS]


@pytest.mark.parametrize("kind", KINDS)
def test_a_definition_is_small_enough_for_kubectl_apply(kind):
    assert len(json.dumps(crd.definition(kind), separators=(",", ":"))) < 0.9 * ANNOTATION_BYTES


@pytest.mark.parametrize("kind", KINDS)
def test_every_field_of_our_own_is_described(kind):
    undescribed = {
        name
        for schema in fields(schema_of(KINDS[kind], described=True)).values()
        for name, held in schema.get("properties", {}).items()
        if kubernetes_types.TYPE_NAME not in schema and "description" not in held
    }
    assert undescribed == {"apiVersion", "kind", "metadata"}


@needs_peer
@pytest.mark.parametrize("kind", KINDS)
def test_no_field_of_the_peer_is_pruned_or_stored_differently(kind):
    ours, faults = stored_fields(crd.definition(kind)), []
    for path, theirs in stored_fields(peer_definition(kind)).items():
        if "ephemeralContainers" in path:
            continue  # No Pod can be created with those.
        known = path
        while known not in ours:
            known = known.rpartition(".")[0]
        if known != path and not ours[known].get("x-kubernetes-preserve-unknown-fields"):
            faults.append((path, "pruned"))
        mine = ours.get(path, {})
        if theirs.get("default", "") != mine.get("default", ""):
            faults.append((path, "default"))
        if set(mine.get("required", [])) - set(theirs.get("required", [])):
            faults.append((path, "required"))
        if len(mine.get("x-kubernetes-validations", [])) != len(
            theirs.get("x-kubernetes-validations", [])
        ):
            faults.append((path, "rules"))
        for key in ("type", "enum", "minimum", "minItems", "x-kubernetes-list-map-keys"):
            if mine and mine.get(key) != theirs.get(key):
                faults.append((path, key))
    assert faults == []


@needs_peer
@pytest.mark.parametrize("kind", KINDS)
def test_validation_requires_no_field_that_the_peer_does_not(kind):
    ours, theirs = fields(schema_of(KINDS[kind])), stored_fields(peer_definition(kind))
    stricter = [
        (path, name)
        for path in ours.keys() & theirs.keys()
        for name in ours[path].get("required", [])
        if name not in theirs[path].get("required", [])
    ]
    assert stricter == []


@needs_peer
@pytest.mark.parametrize("kind", KINDS)
def test_names_versions_and_columns_are_the_peers(kind):
    ours, theirs = crd.definition(kind)["spec"], peer_definition(kind)["spec"]
    assert ours["names"] == theirs["names"]
    for mine, other in zip(ours["versions"], theirs["versions"], strict=True):
        for key in ("name", "served", "storage", "deprecated", "subresources"):
            assert mine.get(key) == other.get(key)
        columns = other.get("additionalPrinterColumns", [])
        assert mine["additionalPrinterColumns"][: len(columns)] == columns


@needs_peer
def test_every_sample_of_the_peer_is_valid():
    report = manifests.read([str(PEER.parent.parent / "samples")])
    assert report.with_severity("error") == []
    assert {resource.kind for resource in report.resources} == set(KINDS)
