import dataclasses
import subprocess
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner
from pydantic.alias_generators import to_camel

from raycontroller.api.settings import Settings
from raycontroller.cli import config, environment, operator, process
from raycontroller.cli.main import main
from raycontroller.cli.values import Address

HEADER = "apiVersion: config.ray.io/v1alpha1\nkind: Configuration\n"


@pytest.fixture
def invoke(monkeypatch, tmp_path):
    """The configuration that the operator would run with, or else its one line of complaint."""

    def invoke(*flags, file=None, env=None):
        started = []
        monkeypatch.setattr(process, "run", started.append)
        if file is not None:
            monkeypatch.chdir(tmp_path)
            (tmp_path / "c.yaml").write_bytes(file if isinstance(file, bytes) else file.encode())
            flags = (*flags, "--config=c.yaml")
        unset = dict.fromkeys(environment.VARIABLES)
        result = CliRunner().invoke(main, flags, env=unset | (env or {}), catch_exceptions=False)
        if started:
            return started[0]
        assert result.exit_code != 0
        [line] = result.output.splitlines()
        return line

    return invoke


def test_defaults_are_kuberays_but_for_the_rate_limit(invoke):
    options, settings, warnings = invoke()
    assert (options.metrics_addr, options.probe_addr) == (("", 8080), ("", 8082))
    assert options.enable_leader_election
    assert options.leader_election_id == "ray-operator-leader"
    assert options.qps == 0
    assert (settings, warnings) == (Settings(), [])


@pytest.mark.parametrize(
    "flags",
    [
        ["--watch-namespace=a,b", "--enable-leader-election=false", "--use-kubernetes-proxy"],
        ["-use-kubernetes-proxy", "-watch-namespace", "a,b", "-enable-leader-election=0"],
        [
            *("--watch-namespace=x", "--enable-leader-election", "--use-kubernetes-proxy=true"),
            *("--watch-namespace", " a, b,a,", "--enable-leader-election=False"),
        ],
    ],
)
def test_every_spelling_of_a_flag_means_the_same_and_the_last_wins(invoke, flags):
    options = invoke(*flags).options
    assert options.watch_namespace == ("a", "b")
    assert (options.enable_leader_election, options.use_kubernetes_proxy) == (False, True)


def test_the_arguments_of_a_kuberay_deployment_are_accepted(invoke):
    options, settings, _ = invoke(
        "--feature-gates=RayClusterStatusConditions=true,RayJobDeletionPolicy=false",
        *("--log-stdout-encoder", "json", "--log-file-encoder", "json", "--watch-namespace="),
        *("--enable-leader-election=true", "--enable-metrics=true", "--qps=100", "--burst=200"),
        *("--reconcile-concurrency=1", "--forced-cluster-upgrade", "--zap-devel=false"),
        *("--zap-log-level=2", "--zap-time-encoding", "iso8601", "--batch-scheduler=volcano"),
    )
    assert (options.qps, options.log_level, options.watch_namespace) == (100, "debug", ())
    assert settings.batch_scheduler == "volcano"


@pytest.mark.parametrize(
    ("text", "address"),
    [("0", None), (":1", Address("", 1)), ("[::1]:2", Address("::1", 2)), ("h:3", Address("h", 3))],
)
def test_addresses_are_gos(invoke, text, address):
    assert invoke(f"--metrics-addr={text}").options.metrics_addr == address


def test_a_dry_run_takes_no_port_unless_told_to(invoke):
    options = invoke("--dry-run", "--metrics-addr=:9").options
    assert (options.metrics_addr, options.probe_addr) == (("", 9), None)


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--watch-namespce=a", "--watch-namespace"),
        ("--watch-namespace=A_b", "--watch-namespace: 'A_b' cannot be the name of a namespace"),
        ("--watch-namespace=,", "names no namespace"),
        ("--metrics-addr=8080", "--metrics-addr: '8080' is not an address such as :8080"),
        ("--health-probe-bind-address=:99999", "--health-probe-bind-address: ':99999' is not"),
        ("--enable-leader-election=maybe", "'maybe' is not a valid boolean"),
        ("--leader-election-id=a/b", "cannot be the name of a Lease"),
        ("--qps=nan", "--qps: Input should be a finite number"),
        ("--feature-gates=RayCronJobs=true", "did you mean RayCronJob?"),
        ("--feature-gates=RayCronJob", "--feature-gates: Input should be a valid boolean"),
        ("--batch-scheduler=vulcano", "'volcano'"),
        ("--config=/no/such/file", "cannot read /no/such/file: No such file"),
    ],
)
def test_a_bad_flag_gets_one_line(invoke, flag, said):
    assert said in invoke(flag)


def test_only_one_scheduler_can_be_chosen(invoke):
    gate = "--feature-gates=KubernetesWAS=true"
    assert invoke(gate).settings.batch_scheduler == "kubernetes-was"
    assert invoke("--enable-batch-scheduler").settings.batch_scheduler == "volcano"
    assert "both yunikorn and kubernetes-was" in invoke(gate, "--batch-scheduler=yunikorn")


def test_the_file_wins_over_a_flag_and_says_so_while_other_flags_stand(invoke):
    options, settings, warnings = invoke(
        "--watch-namespace=a",
        "--qps=5",
        file=HEADER + "watchNamespace: b\nprobeAddr: 0\ndefaultPodLabels: {team: x}\n"
        "headSidecarContainers: [{name: s, image: i}]\nworkerSidecarContainers:\n",
    )
    assert (options.watch_namespace, options.qps, options.probe_addr) == (("b",), 5, None)
    assert settings.default_pod_labels == {"team": "x"}
    assert settings.head_sidecar_containers == ({"name": "s", "image": "i"},)
    assert warnings == [
        "--watch-namespace is overridden by watchNamespace in the configuration file"
    ]


def test_the_file_may_be_json_saved_on_windows(invoke):
    text = '\ufeff{"apiVersion": "config.ray.io/v1alpha1",\r\n"kind": "Configuration", "qps": 7}'
    assert invoke(file=text).options.qps == 7


@pytest.mark.parametrize(
    ("file", "said"),
    [
        ("", "it must say `apiVersion: config.ray.io/v1alpha1`"),
        ("- a", "a mapping"),
        (HEADER + "qps: [", "line "),
        (HEADER.encode("utf-16"), "it is not UTF-8 text"),
        (HEADER + "watchNamespaces: a", "did you mean watchNamespace?"),
        (HEADER + "dryRun: true", "unknown key 'dryRun'"),
        (HEADER + "qps: fast", "qps: Input should be a valid number"),
        (HEADER + "headSidecarContainers: [{name: s}]", "headSidecarContainers.0: `image`"),
        (HEADER + "defaultContainerEnvs: [{name: A, value: 1}]", "put it in quotes"),
        (HEADER + "defaultPodLabels: {team: a b}", "'a b' cannot be a label value"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it(invoke, file, said):
    line = invoke(file=file)
    assert line.startswith("Error: c.yaml: ")
    assert said in line


def test_the_environment_is_read_in_any_case_and_what_is_unreadable_is_reported(invoke):
    _, settings, warnings = invoke(
        env={
            "ENABLE_PROBES_INJECTION": "FALSE",
            "RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS": "7",
            "TZ": "Asia/Tokyo",
            "ENABLE_ZERO_DOWNTIME": "no",
        }
    )
    assert settings == Settings(
        inject_probes=False, job_status_check_timeout_seconds=7, time_zone=ZoneInfo("Asia/Tokyo")
    )
    assert warnings == ["ENABLE_ZERO_DOWNTIME='no' is ignored; it must be true or false"]


def test_every_variable_sets_a_setting():
    fields = {field.name for field in dataclasses.fields(Settings)}
    assert {field for field, _ in environment.VARIABLES.values()} <= fields


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "raycontroller", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--watch-namespace" in done.stdout
    assert not [name for name in ("pydantic", "aiohttp", "structlog") if name in done.stderr]


def test_the_manual_names_every_flag_key_and_variable():
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text()
    flags = [name for option in operator.command.params for name in option.opts]
    keys = [to_camel(name) for name in config.Options.model_fields if name not in config.FLAGS_ONLY]
    names = [*flags, *keys, *environment.VARIABLES]
    assert [name for name in names if f"`{name}`" not in manual] == []
