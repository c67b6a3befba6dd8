"""What the submitter is told, and the request that it makes of that."""

import ast
import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from e2e.harness.manifests import pod_template, ray_cluster, ray_job
from raycontroller.api.cluster import RayCluster
from raycontroller.api.job import RayJob
from raycontroller.api.settings import Settings
from raycontroller.job import entrypoint, submit, submitter


def container_for(command, env=(), **fields):
    template = pod_template("submitter")
    template["spec"]["containers"][0]["env"] = [
        {"name": k, "value": v} for k, v in dict(env).items()
    ]
    manifest = ray_job("small", command, submitterPodTemplate=template, **fields)
    job = RayJob.model_validate(manifest | {"status": {"jobId": "id", "rayClusterName": "c"}})
    built = submitter.batch_job(job, RayCluster.model_validate(ray_cluster("c")), Settings())
    return built["spec"]["template"]["spec"]["containers"][0]


def as_kubernetes_expands(text):
    return re.sub(r"\$\$|\$\(\w+\)", lambda match: "$" if match[0] == "$$" else "EXPANDED", text)


def request_for(command, env=(), **fields):
    container = container_for(command, env, **fields)
    orders = json.loads("".join(map(as_kubernetes_expands, container["args"])))
    return submit.resolve(
        orders,
        {
            "HOME": "/submitter",
            "RAY_AUTH_TOKEN": "secret",
            "RAY_JOB_SUBMISSION_ID": "id",
            **dict(env),
        },
    )


def printed(command, env=()):
    line = request_for(command, env)["entrypoint"]
    shell = {"HOME": "/driver", "PATH": "/usr/bin:/bin"}
    return subprocess.run(line, shell=True, env=shell, capture_output=True, text=True).stdout


def test_the_script_reaches_the_container_unchanged_and_parses_on_old_pythons():
    source = Path(submit.__file__).read_text()
    assert as_kubernetes_expands(container_for("true")["command"][-1]) == source
    nodes = list(ast.walk(ast.parse(source, feature_version=(3, 7))))
    modules = [n.module for n in nodes if isinstance(n, ast.ImportFrom)]
    modules += [a.name for n in nodes if isinstance(n, ast.Import) for a in n.names]
    assert {name.partition(".")[0] for name in modules} <= sys.stdlib_module_names


@settings(derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"'\"\\$`\n &;|(){}aż日", "$(RAY_JOB_SUBMISSION_ID)", "$HOME", "\\;"])
    ).map("".join)
)
def test_any_quoted_argument_and_any_metadata_reach_ray_intact(text):
    command = f"printf %s {shlex.quote(text)}"
    request = request_for(command, metadata={"note": text})
    assert (request["entrypoint"], request["metadata"]) == (command, {"note": text})


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("echo a && echo b", "a\nb\n"),
        ("echo a\necho b\n", "a\nb\n"),
        (r"echo a \&\& echo b", "a\nb\n"),
        ("echo a '&&' echo b", "a\nb\n"),
        (r"echo a\; echo b", "a\nb\n"),
        (r"echo a \| tr a b", "b\n"),
        (r"echo a 2\>\&1", "a\n"),
        (r"echo a \; && echo b", "a ;\nb\n"),
        ("echo ';' \"a && b\"", "; a && b\n"),
        (r"find / -maxdepth 0 -exec echo {} \; -print", "/\n/\n"),
        ('echo "$WHO" ${WHO} $(WHO)', "x y x y x y\n"),
        (r"""echo '$WHO' "\$WHO" \$5""", "$WHO $WHO $5\n"),
        (r"echo \$HOME \${HOME}/x \$WHO", "/driver /driver/x\n"),
        (r"echo \$HOME && true", "$HOME\n"),
        ("echo $HOME $RAY_JOB_SUBMISSION_ID", "/driver id\n"),
        ("echo $RAY_AUTH_TOKEN", "\n"),
    ],
)
def test_an_entrypoint_does_what_its_author_meant(command, output):
    assert printed(command, {"WHO": "x y"}) == output


def test_a_variables_value_is_never_run():
    assert printed('printf %s "$WHO"', {"WHO": "'; echo `id` $HOME"}) == "'; echo `id` $HOME"


def test_the_submitters_variables_reach_the_runtime_environment_and_others_stay():
    request = request_for("true", {"KEY": "k"}, runtimeEnvYAML="env_vars: {A: $KEY, B: '${PATH}'}")
    assert request["runtime_env"] == {"env_vars": {"A": "k", "B": "${PATH}"}}


def test_a_long_request_is_split_below_the_limit_on_an_argument():
    command = "echo " + "日" * 60_000
    assert max(map(len, container_for(command)["args"])) < 2**17
    assert request_for(command)["entrypoint"] == command


@settings(derandomize=True)
@given(st.text(alphabet="ab $;&|<>\n"))
def test_text_without_quotes_or_backslashes_is_never_changed(text):
    assert entrypoint.unescape(text) == text


@pytest.mark.parametrize(
    ("runtime_env", "local"),
    [
        ({"working_dir": "https://example.com/a.zip", "pip": ["a"], "conda": "base"}, False),
        ({"working_dir": "."}, True),
        ({"py_modules": ["s3://a/b.zip", "/code"]}, True),
        ({"pip": "requirements.txt"}, True),
        ({"conda": "environment.yml"}, True),
    ],
)
def test_ray_is_imported_only_for_local_files(runtime_env, local):
    assert submit.reads_local_files(runtime_env) == local


def test_a_submitter_that_can_no_longer_reach_ray_exits_and_so_keeps_its_pod(monkeypatch):
    def refuse(*_):
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    monkeypatch.setattr(submit, "GONE_SECONDS", 0)
    following = submit.Submitter(json.loads("".join(container_for("true")["args"])))
    with pytest.raises(submit.Fatal, match="Ray has gone"):
        following._until(following._ended, 0)


def test_a_late_submitter_prints_the_whole_log_and_the_ending_in_rays_words(monkeypatch, capfd):
    known = {"/api/jobs/id": {"status": "SUCCEEDED"}, "/api/jobs/id/logs": {"logs": "one\ntwo\n"}}
    monkeypatch.setattr(submit.Dashboard, "get", lambda _, path: known.get(path))
    monkeypatch.setattr(submit.Dashboard, "stream", lambda _, path, take: take("one\n"))
    monkeypatch.setattr(submit, "_last_words", (last_words := []).append)
    assert submit.Submitter(json.loads("".join(container_for("true")["args"]))).run() == 0
    assert capfd.readouterr() == ("one\ntwo\nJob 'id' succeeded\n", "")
    assert last_words == [submitter.ENDED + "SUCCEEDED"]


@pytest.mark.parametrize("piece", ["\\&", "\n"])
def test_the_longest_entrypoint_does_not_stall_the_operator(piece):
    text = "a" + piece * 500_000  # Hours of work, if a run were scanned from each of its places.
    assert entrypoint.unescape(text) == text
    assert entrypoint.variables(f"{text}$X") == ["X"]
