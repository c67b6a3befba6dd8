"""`raycontroller check`, from bytes to output."""

import json
import subprocess
import sys

import pytest
import yaml
from click.testing import CliRunner

from raycontroller.cli import manifests
from raycontroller.cli.main import SUBCOMMANDS, main
from unit.api.examples import manifest

JOB = """\
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: train
spec:
  entrypoint: python main.py
  clusterSelector: {ray.io/cluster: shared}
"""
BAD_JOB = JOB + "  backofLimit: 0\n"
BAD = yaml.safe_load(BAD_JOB)
OTHER = "apiVersion: v1\nkind: ConfigMap\ndata: {a: b}\n"
FROM_THE_SERVER = {
    "metadata": {"name": "train", "uid": "1", "generation": 2, "managedFields": [{"a": {}}]},
    "status": {"jobStatus": "RUNNING", "fieldOfANewerOperator": 1},
}


def check(*arguments, stdin=None):
    return CliRunner().invoke(main, ["check", *map(str, arguments)], stdin, catch_exceptions=False)


def findings(content):
    return json.loads(check("-o", "json", "-", stdin=content).output)["findings"]


def test_an_error_names_file_line_object_field_and_mend(tmp_path):
    (file := tmp_path / "my job.yaml").write_text(BAD_JOB)
    result = check(file)
    assert result.exit_code == 1
    assert result.output.splitlines() == [
        f"{file}:8: error: RayJob/train: spec.backofLimit: is not a known field; "
        "did you mean backoffLimit?",
        "Checked 1 Ray object in 1 file: 1 error, no warnings.",
    ]


def test_warnings_alone_exit_with_zero():
    result = check("--output=json", stdin=JOB.replace("/v1", "/v1alpha1") + "  entrypoint: ls\n")
    report = json.loads(result.output)
    assert result.exit_code == 0
    assert [report[key] for key in ("files", "objects", "errors", "warnings")] == [1, 1, 0, 2]
    assert [(each["line"], each["field"]) for each in report["findings"]] == [
        (1, "apiVersion"),
        (8, "spec.entrypoint"),
    ]


FORMS = {
    "plain": BAD_JOB,
    "crlf": f"{OTHER}---\n{BAD_JOB}".replace("\n", "\r\n"),
    "bom": "\ufeff" + BAD_JOB,
    "joined files with boms": f"\ufeff{OTHER}\ufeff---\n{BAD_JOB}",
    "directive": "%YAML 1.1\n---\n" + BAD_JOB + "...\n",
    "helm": f"---\n# Source: a.yaml\n---\n# Source: b.yaml\n{OTHER}--- # next\n{BAD_JOB}---\n",
    "anchors": BAD_JOB.replace("train", "&name train") + "  jobId: *name\n  <<: {suspend: no}\n",
    "kubectl get": yaml.dump({"kind": "List", "items": [{"kind": "Pod"}, BAD | FROM_THE_SERVER]}),
    "typed list": yaml.dump({"apiVersion": "ray.io/v1", "kind": "RayJobList", "items": [BAD]}),
    "json with tabs": json.dumps(BAD, indent="\t"),
    "compact json": json.dumps(BAD, separators=(",", ":")),
    "json stream": '{"a": "\\\\ud83d \\ud83d\\ude00"}\n' + json.dumps(BAD, indent=2) + "\n[]\n",
    "json with raw controls": json.dumps(
        [{"a": "\x7f\x85\u2028"}, BAD], indent=1, ensure_ascii=False
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_manifest_gives_the_same_error_on_the_right_line(form):
    [finding] = findings(FORMS[form].encode())
    assert finding["field"] == "spec.backofLimit"
    assert "backofLimit" in FORMS[form].split("\n")[finding["line"] - 1]


@pytest.mark.parametrize(
    ("broken", "mend"),
    [
        ("a:\n\tb: 1", "not tabs"),
        ("a:\N{NO-BREAK SPACE}1\nb: 2", "no-break spaces"),
        ("a: 1\nb: {{- .Values.b }}", "helm template"),
        ("a: 1\nb: echo c: d", "in quotes"),
        ("a: 1\n```", "Markdown"),
        ("a: 1\n- b", "indentation"),
    ],
)
def test_a_syntax_error_names_its_cause_and_hides_no_later_document(broken, mend):
    first, second = findings(f"{broken}\n---\n{BAD_JOB}")
    assert (first["line"], second["line"]) == (2, 11)
    assert mend in first["mend"]


@pytest.mark.parametrize(
    ("old", "new", "mend"),
    [
        ("RayJob", "Rayjob", "did you mean RayJob?"),
        ("ray.io/v1", "ray.io/v2", "use ray.io/v1"),
        ("apiVersion: ray.io/v1", "", "use ray.io/v1"),
    ],
)
def test_a_wrong_kind_or_version_is_not_skipped_as_another_kind(old, new, mend):
    assert [each["mend"] for each in findings(JOB.replace(old, new))] == [mend]


def test_folders_are_searched_and_an_unreadable_file_hides_no_other(tmp_path):
    for name in ("a/job.yml", "b.JSON", ".hidden/job.yaml", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(json.dumps(manifest("RayJob")))
    (tmp_path / "wide.yaml").write_text(JOB, "utf-16")
    result = check(tmp_path / "missing.yaml", tmp_path, tmp_path / "b.JSON")
    assert result.exit_code == 1
    assert [line.removeprefix(f"{tmp_path}/") for line in result.output.splitlines()] == [
        "missing.yaml: error: cannot be read: No such file or directory; check the path",
        "wide.yaml:1: error: is not UTF-8 text; save it as UTF-8",
        "Checked 2 Ray objects in 4 files: 2 errors, no warnings.",
    ]


def test_the_templates_of_a_chart_are_passed_over_with_a_warning(tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\n")
    (tmp_path / "templates/job.yaml").write_text("{{- if .Values.job }}\n" + JOB)
    result = check(tmp_path)
    assert result.exit_code == 0
    assert "templates: warning: is not checked" in result.output


def test_empty_input_is_a_warning_and_other_kinds_are_none():
    assert [(each["severity"], each["message"]) for each in findings("\n")] == [
        ("warning", "is empty")
    ]
    assert findings(OTHER) == []


def test_a_file_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(manifests, "MAX_FILE_SIZE", len(JOB) - 1)
    assert ["larger than the limit" in each["message"] for each in findings(JOB)] == [True]


def test_control_characters_in_a_manifest_do_not_reach_the_terminal():
    text = JOB.replace("train", '"\\e[2J"') + '  "\\e[2J": 1\n  managedBy: "\\e[2J"\n'
    output = CliRunner().invoke(main, ["check", "-"], text, color=True).output
    assert "3 errors" in output
    assert "\x1b[2J" not in output


def test_help_lists_the_commands_and_the_operators_flags():
    output = CliRunner().invoke(main, ["--help"]).output
    assert all(word in output for word in (*SUBCOMMANDS, "--kubeconfig", "--version"))


def test_a_misspelt_command_does_not_start_the_operator():
    result = CliRunner().invoke(main, ["chekc"])
    assert (result.exit_code, "chekc" in result.output) == (2, True)


@pytest.mark.parametrize(
    ("argument", "unwanted"),
    [("--help", {"pydantic", "yaml", "asyncio"}), ("check", {"aiohttp", "kubernetes_asyncio"})],
)
def test_quick_commands_import_nothing_slow(argument, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "raycontroller", argument]
    imports = subprocess.run(command, input=JOB, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in imported
    assert not unwanted & imported
