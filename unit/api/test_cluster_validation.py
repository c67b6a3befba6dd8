import pytest

from raycontroller.api import limits
from raycontroller.api.validation import summary, validate
from unit.api.examples import (
    GROUP,
    GROUP_RAY,
    HEAD,
    HEAD_POD,
    HEAD_RAY,
    dotted,
    env,
    group,
    resource,
)

AUTOSCALING = {"enableInTreeAutoscaling": True}
V2 = AUTOSCALING | {"autoscalerOptions.version": "v2"}
SWITCH = {f"{HEAD_RAY}.env": env(RAY_enable_autoscaler_v2="1")}
FT = "gcsFaultToleranceOptions"
ROCKSDB = {f"{FT}.backend": "rocksdb"}
TLS = {"tlsOptions.enabled": True}
COLLECTOR = "historyServerOptions.collectorOptions"
HISTORY = {f"{COLLECTOR}.image": "collector", f"{COLLECTOR}.env": env(STORAGE_BACKEND="own")}

# What must hold beforehand, and the one field that is then wrong.
INVALID = [
    ({}, f"{HEAD_POD}.containers", []),
    ({}, f"{HEAD_POD}.containers", None),
    ({}, HEAD_POD, "text"),
    ({}, HEAD_RAY, "text"),
    ({}, f"{HEAD_RAY}.name", None),
    ({}, f"{HEAD_RAY}.command", "ray start"),
    ({}, f"{HEAD_RAY}.resources.limits.memory", "2GB"),
    ({}, f"{HEAD_RAY}.resources.limits.cpu", -1),
    ({}, f"{HEAD}.template.metadata.labels.a", 1),
    ({}, f"{HEAD}.serviceType", "Nodeport"),
    ({}, f"{HEAD}.headService.metadata.name", "../other"),
    ({}, f"{HEAD}.headService.spec.ports", {}),
    ({f"{GROUP_RAY}.env": env(A="a")}, f"{GROUP_RAY}.env.0.value", 1),
    ({f"{GROUP_RAY}.ports": [{}]}, f"{GROUP_RAY}.ports.0.containerPort", True),
    ({}, f"{GROUP}.minReplicas", -1),
    ({}, f"{GROUP}.maxReplicas", -1),
    ({f"{GROUP}.maxReplicas": 1}, f"{GROUP}.minReplicas", 2),
    ({}, f"{GROUP}.numOfHosts", 0),
    ({f"{GROUP}.replicas": 0}, f"{GROUP}.numOfHosts", limits.MAX_PODS_PER_CLUSTER + 1),
    ({}, f"{GROUP}.groupName", "a,b=c"),
    ({}, f"{GROUP}.groupName", "headgroup"),
    ({"workerGroupSpecs.1": group()}, "workerGroupSpecs.1.groupName", "workers"),
    ({}, "workerGroupSpecs", [group() | {"replicas": limits.MAX_PODS_PER_CLUSTER + 1}]),
    ({}, "workerGroupSpecs", [group(f"g{n}") for n in range(limits.MAX_WORKER_GROUPS + 1)]),
    ({}, f"{GROUP}.labels.a", "b c"),
    ({}, f"{GROUP}.labels.a/b/c", "d"),
    ({}, f"{GROUP}.rayStartParams.labels", ""),
    ({f"{GROUP}.resources.CPU": "1"}, f"{GROUP}.rayStartParams.num-cpus", "1"),
    ({}, "managedBy", "someone"),
    (AUTOSCALING, f"{GROUP}.suspend", True),
    (AUTOSCALING, f"{GROUP}.idleTimeoutSeconds", 5),
    (V2, f"{GROUP}.idleTimeoutSeconds", -1),
    (V2, "autoscalerOptions.idleTimeoutSeconds", -1),
    (V2 | {"rayVersion": "2.55.0"}, f"{GROUP}.priority", 1),
    (AUTOSCALING | {"rayVersion": "2.56.0"}, f"{GROUP}.priority", 1),
    (V2, f"{HEAD_POD}.restartPolicy", "Always"),
    (SWITCH, f"{HEAD_RAY}.env.0", env(RAY_enable_autoscaler_v2="true")[0]),
    (V2 | SWITCH, f"{HEAD_RAY}.env.0", env(RAY_enable_autoscaler_v2="0")[0]),
    (
        {"autoscalerOptions.env": []},
        "autoscalerOptions.env.0",
        {"name": "KUBERAY_GEN_AUTOSCALER_START_CMD"},
    ),
    ({}, "idleTerminationOptions", {"timeoutSeconds": 60}),
    (V2, "idleTerminationOptions.timeoutSeconds", -1),
    (SWITCH, f"{HEAD_RAY}.env.0", {"name": "RAY_REDIS_ADDRESS"}),
    (SWITCH, f"{HEAD_RAY}.env.0", {"name": "REDIS_USERNAME"}),
    (SWITCH | {FT: {}}, f"{HEAD_RAY}.env.0", {"name": "REDIS_PASSWORD"}),
    ({FT: {}}, f"{HEAD}.rayStartParams.redis-password", "hunter2"),
    ({}, f"{FT}.storage", {}),
    (ROCKSDB, f"{FT}.redisAddress", "redis:6379"),
    (ROCKSDB | {f"{FT}.storage.claimName": "mine"}, f"{FT}.storage.size", "1Gi"),
    (ROCKSDB | {f"{HEAD_POD}.volumes": []}, f"{HEAD_POD}.volumes.0", {"name": "gcs-storage"}),
    ({}, "authOptions.secretName", "a/b"),
    ({"authOptions.mode": "disabled"}, "authOptions.enableK8sTokenAuth", True),
    ({"authOptions.enableK8sTokenAuth": True}, "authOptions.secretName", "mine"),
    ({"networkPolicy.mode": "DenyAllEgress"}, "networkPolicy.head.ingressRules", [{}]),
    ({"networkPolicy.mode": "DenyAllIngress"}, "networkPolicy.worker.egressRules", [{}]),
    ({"networkPolicy.workerGroups": [{}]}, "networkPolicy.workerGroups.0.groupName", "other"),
    ({"networkPolicy": {}}, f"{GROUP}.groupName", "Workers"),
    (TLS | {f"{GROUP_RAY}.env": []}, f"{GROUP_RAY}.env.0", {"name": "RAY_USE_TLS"}),
    (
        TLS | {"autoscalerOptions.volumeMounts": []},
        "autoscalerOptions.volumeMounts.0",
        {"name": "mine", "mountPath": "/etc/ray/tls"},
    ),
    (HISTORY, COLLECTOR, None),
    (HISTORY, f"{COLLECTOR}.image", None),
    (HISTORY, f"{COLLECTOR}.env", []),
    (HISTORY, f"{COLLECTOR}.env", env(STORAGE_BACKEND="s3")),
    (HISTORY, f"{COLLECTOR}.env", env(STORAGE_BACKEND="AzureBlob")),
    (HISTORY, f"{COLLECTOR}.env.1", {"name": "POD_IP"}),
    (HISTORY, f"{HEAD_POD}.containers.1", {"name": "ray-history-collector"}),
]

VALID = [
    {},
    {"workerGroupSpecs": None},
    {f"{GROUP}.replicas": 2**31 - 1, f"{GROUP}.maxReplicas": 5},
    {f"{GROUP}.suspend": True},
    {f"{HEAD_RAY}.resources.limits.cpu": 0.5, f"{HEAD_RAY}.fieldOfANewerKubernetes": 1},
    {"authOptions": {}},
    {"authOptions.mode": "token", "rayVersion": "2.9.0"},
    {"authOptions.enableK8sTokenAuth": True},
    V2 | {f"{GROUP}.priority": 1, "rayVersion": "2.56.0", "idleTerminationOptions": {}},
    AUTOSCALING | SWITCH | {f"{GROUP}.idleTimeoutSeconds": 0},
    {f"{FT}.redisAddress": "redis:6379", f"{FT}.redisPassword.value": "hunter2"},
    ROCKSDB | TLS | HISTORY | {"networkPolicy.workerGroups": [{"groupName": "workers"}]},
    HISTORY | {f"{COLLECTOR}.env": env(STORAGE_BACKEND="azureblob", AZURE_STORAGE_ACCOUNT_URL="u")},
    {"upgradeStrategy.type": "Recreate"},
]


@pytest.mark.parametrize(("given", "path", "value"), INVALID, ids=[case[1] for case in INVALID])
def test_a_mistake_is_reported_once_at_its_own_field(given, path, value):
    problems = validate(resource("RayCluster", given | {path: value}))
    assert dotted(problems) == [path]
    assert "hunter2" not in summary(problems)


@pytest.mark.parametrize("changes", VALID)
def test_a_sound_cluster_has_no_problem(changes):
    assert validate(resource("RayCluster", changes)) == []


@pytest.mark.parametrize("name", ["a" * 54, "1st", "a.b", "A", "a-", "a\n", ""])
def test_a_name_must_be_fit_for_a_service(name):
    assert dotted(validate(resource("RayCluster", name=name))) == ["metadata.name"]


def test_the_annotation_turns_fault_tolerance_on_but_not_beside_the_options():
    annotations = {"ray.io/ft-enabled": "True"}
    old_style = {f"{HEAD_RAY}.env": env(RAY_REDIS_ADDRESS="redis:6379", REDIS_PASSWORD="p")}
    assert validate(resource("RayCluster", old_style, annotations=annotations)) == []
    [problem] = validate(resource("RayCluster", {FT: {}}, annotations=annotations))
    assert problem.path == ("metadata", "annotations", "ray.io/ft-enabled")


def test_the_cluster_of_a_job_has_no_upgrade_strategy():
    labels = {"ray.io/originated-from-crd": "RayJob"}
    cluster = resource("RayCluster", {"upgradeStrategy.type": "Recreate"}, labels=labels)
    assert dotted(validate(cluster)) == ["upgradeStrategy.type"]


def test_a_problem_reads_as_field_message_and_mend():
    [problem] = validate(resource("RayCluster", {f"{GROUP}.minReplicas": -1}))
    assert str(problem) == "spec.workerGroupSpecs[0].minReplicas: is -1; use 0 or more"


def test_a_summary_of_countless_long_problems_stays_short():
    labels = {f"{n}{'k' * 5000}": "" for n in range(100)}
    text = summary(validate(resource("RayCluster", {f"{GROUP}.labels": labels})))
    assert "95 more" in text
    assert len(text) < 1500
