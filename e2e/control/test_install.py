"""The kustomizations and the chart, as their own tools build them and a real server reads them."""

import re

import pytest
import yaml

from e2e.harness.accounts import kubeconfig_with, may, token_of
from e2e.local.cache import REPOSITORY
from e2e.local.processes import SetupError, run
from e2e.local.tools import tool
from manifests import permissions
from raycontroller import __version__
from raycontroller.cli import config
from raycontroller.cli.operator import command

MANIFESTS = REPOSITORY / "manifests"
# As somebody might have set them for KubeRay's chart.
VALUES = {
    "fullnameOverride": "kuberay-operator",
    "image": {"repository": "example.test/operator", "tag": 7},
    "operatorCommand": "/manager",
    "replicas": 2,
    "watchNamespace": ["a", "b"],
    "batchScheduler": {"name": "volcano"},
    "featureGates": [
        {"name": "RayCronJob", "enabled": True},
        {"name": "KubernetesWAS", "enabled": False},
    ],
    "reconcileConcurrency": 1,
    "kubeClient": {"qps": 100.0, "burst": 200},
    "useKubernetesProxy": True,
    "env": [{"name": "ENABLE_PROBES_INJECTION", "value": "false"}],
    "logging": {"baseDir": "/var/log/ray", "fileName": "operator.log", "sizeLimit": "1Gi"},
    "configuration": {"enabled": True, "defaultPodLabels": {"team": "ml"}},
    "labels": {"team": "platform"},
    "annotations": {"note": "a: b"},
    "nodeSelector": {"pool": "system"},
    "tolerations": [{"operator": "Exists"}],
    "imagePullSecrets": [{"name": "pull"}],
    "podSecurityContext": {"fsGroup": 1},
    "livenessProbe": {"initialDelaySeconds": 10},
}


def kustomize(directory):
    return list(yaml.load_all(run(tool("kubectl"), "kustomize", directory), yaml.CSafeLoader))


def helm(values, namespace="default"):
    arguments = ["template", "raycontroller", MANIFESTS / "chart", f"--namespace={namespace}"]
    text = run(tool("helm"), *arguments, "--values=-", input=yaml.safe_dump(values))
    return [document for document in yaml.safe_load_all(text) if document]


def the(kind, documents):
    [found] = [document for document in documents if document["kind"] == kind]
    return found


def container(documents):
    return the("Deployment", documents)["spec"]["template"]["spec"]["containers"][0]


def server_accepts(kube, documents):
    """Strictly, and without a warning from the restricted Pod Security Standard."""
    label = {"pod-security.kubernetes.io/warn": "restricted"}
    kube.patch("namespace", kube.namespace, {"metadata": {"labels": label}})
    text = yaml.safe_dump_all(documents)
    return kube.kubectl("create", "--dry-run=server", "--warnings-as-errors", "-f-", stdin=text)


def test_the_generated_roles_are_up_to_date():
    assert {path: path.read_text() for path in permissions.files()} == permissions.files()


def test_the_default_installation_is_complete_and_moves_to_another_namespace(kube, tmp_path):
    (tmp_path / "base").symlink_to(MANIFESTS)
    overlay = {"namespace": kube.namespace, "resources": ["base"]}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    documents = kustomize(tmp_path)
    rest = [each for each in documents if each["kind"] != "CustomResourceDefinition"]
    assert len(documents) - len(rest) == 4
    assert the("ClusterRoleBinding", rest)["subjects"][0]["namespace"] == kube.namespace
    assert container(rest)["image"] == f"raycontroller:{__version__}"
    assert "deployment.apps/raycontroller created" in server_accepts(kube, rest)


def test_the_chart_and_the_kustomization_agree_by_default():
    ours, chart = kustomize(MANIFESTS / "cluster-wide"), helm({})
    unlike = {"args": None, "imagePullPolicy": None}
    assert container(chart) | unlike == container(ours) | unlike
    assert the("Role", chart)["rules"] == the("Role", ours)["rules"]
    assert the("ClusterRole", chart)["rules"] == permissions.SERVING["always"] + permissions.RIVALS


def test_the_chart_passes_lint_and_carries_the_crds():
    assert "0 chart(s) failed" in run(tool("helm"), "lint", "--strict", MANIFESTS / "chart")
    crds = run(tool("helm"), "show", "crds", MANIFESTS / "chart")
    assert len(re.findall("^kind: CustomResourceDefinition", crds, re.MULTILINE)) == 4


def test_values_set_for_kuberays_chart_reach_the_operator(kube, tmp_path):
    documents = helm(VALUES, kube.namespace)
    assert "deployment.apps/kuberay-operator created" in server_accepts(kube, documents)
    assert container(documents)["image"] == "example.test/operator:7"

    file = tmp_path / "config.yaml"
    file.write_text(the("ConfigMap", documents)["data"]["config.yaml"])
    flags = command.make_context("raycontroller", container(documents)["args"]).params
    given = {name: value for name, value in flags.items() if value is not None and name != "config"}
    options, settings, warnings = config.load(given, str(file), {})
    assert (options.watch_namespace, options.qps, warnings) == (("a", "b"), 100, [])
    assert options.log_file == "/var/log/ray/operator.log"
    assert (settings.batch_scheduler, settings.default_pod_labels) == ("volcano", {"team": "ml"})
    granted = [permissions.SERVING[group] for group in ("always", "volcano", "proxy")]
    assert the("ClusterRole", documents)["rules"] == [rule for rules in granted for rule in rules]


def test_the_chart_refuses_replicas_that_would_all_act():
    with pytest.raises(SetupError, match="leaderElectionEnabled must be true"):
        helm({"replicas": 2, "leaderElectionEnabled": False})


def test_the_chart_never_gives_its_rights_to_the_default_account_unasked():
    with pytest.raises(SetupError, match=r"set serviceAccount\.name"):
        helm({"serviceAccount": {"create": False}})


def test_the_charts_service_monitor_selects_its_service():
    monitor = {"enabled": True, "additionalLabels": {"release": "prometheus"}}
    documents = helm({"metrics": {"serviceMonitor": monitor}})
    found = the("ServiceMonitor", documents)
    labels = the("Service", documents)["metadata"]["labels"]
    assert found["spec"]["selector"]["matchLabels"].items() <= labels.items()
    assert found["metadata"]["labels"]["release"] == "prometheus"


@pytest.mark.parametrize("way", ["helm", "kustomize"])
def test_a_namespaced_installation_leads_with_no_right_elsewhere(kube, new_operator, tmp_path, way):
    if way == "helm":
        documents = helm({"singleNamespaceInstall": True}, kube.namespace)
    else:
        documents = kustomize(MANIFESTS / "namespaced")
    kube.kubectl("apply", "-f-", stdin=yaml.safe_dump_all(documents))
    kube.wait(lambda: may(kube, "raycontroller", "list", "pods", where=kube.namespace))
    assert not may(kube, "raycontroller", "get", "secrets", where="default")

    operator = new_operator()
    file = kubeconfig_with(kube, tmp_path / "config", token=token_of(kube, "raycontroller"))
    operator.start(f"--kubeconfig={file}", "--enable-leader-election")
    kube.wait(lambda: kube.get("lease", "ray-operator-leader")["spec"]["holderIdentity"])
    assert operator.stop() == 0
