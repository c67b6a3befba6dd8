"""RayJob, RayCronJob and RayService."""

import pytest

from raycontroller.api.validation import validate
from unit.api.examples import GROUP, HEAD, HEAD_POD, dotted, resource, template


def rule(policy, ttl=0, **condition):
    ending = condition or {"jobStatus": "FAILED"}
    return {"policy": policy, "condition": ending | {"ttlSeconds": ttl}}


KEEP = {"shutdownAfterJobFinishes": None}
SELECTOR = {"clusterSelector": {"ray.io/cluster": "shared"}, "rayClusterSpec": None}
SIDECAR = {"submissionMode": "SidecarMode"}
RULES = "deletionStrategy.deletionRules"
ONE_RULE = KEEP | {RULES: [rule("DeleteCluster", 10)]}
POLICIES = {f"deletionStrategy.{on}.policy": "DeleteSelf" for on in ("onSuccess", "onFailure")}
STEPS = "upgradeStrategy.clusterUpgradeOptions"
INCREMENTAL = {
    "upgradeStrategy.type": "NewClusterWithIncrementalUpgrade",
    STEPS: {"stepSizePercent": 10, "intervalSeconds": 1, "gatewayClassName": "istio"},
    "rayClusterConfig.enableInTreeAutoscaling": True,
}

# What must hold beforehand, and the one field that is then wrong.
INVALID_JOBS = [
    ({}, "rayClusterSpec", None),
    ({}, f"rayClusterSpec.{GROUP}.minReplicas", -1),
    ({}, "rayClusterSpec.upgradeStrategy.type", "Recreate"),
    ({}, "rayClusterSpec.authOptions.enableK8sTokenAuth", True),
    ({}, "submissionMode", "HttpMode"),
    ({}, "runtimeEnvYAML", "- pip"),
    ({}, "runtimeEnvYAML", "pip: ["),
    ({}, "entrypointResources", '{"a": "1"}'),
    ({}, "entrypointResources", '{"a": NaN}'),
    ({}, "entrypointResources", "[" * 100_000),
    ({}, "submitterPodTemplate.spec.containers", []),
    ({}, "submitterConfig.backoffLimit", -1),
    ({}, "backoffLimit", -1),
    ({}, "activeDeadlineSeconds", 0),
    ({}, "activeDeadlineSeconds", 2**62),
    ({}, "ttlSecondsAfterFinished", -1),
    (KEEP, "ttlSecondsAfterFinished", 1),
    (KEEP, "suspend", True),
    (SELECTOR, "suspend", True),
    (SELECTOR, "backoffLimit", 1),
    (SIDECAR | SELECTOR, "clusterSelector", {"ray.io/cluster": "shared"}),
    (SIDECAR, "submitterConfig", {}),
    (SIDECAR, "submitterPodTemplate", template()),
    (SIDECAR, f"rayClusterSpec.{HEAD_POD}.restartPolicy", "Always"),
    ({"submissionMode": "InteractiveMode"}, "backoffLimit", 1),
    (POLICIES, "deletionStrategy.onFailure.policy", None),
    (POLICIES, "deletionStrategy.onFailure.policy", "DeleteNone"),
    (POLICIES | SELECTOR, "deletionStrategy.onSuccess.policy", "DeleteCluster"),
    (KEEP, "deletionStrategy", {"onSuccess": {}, "deletionRules": [rule("DeleteSelf")]}),
    (ONE_RULE, "shutdownAfterJobFinishes", True),
    (ONE_RULE, f"{RULES}.0.condition", {}),
    (ONE_RULE, f"{RULES}.0.condition", {"jobStatus": "FAILED", "jobDeploymentStatus": "Failed"}),
    (ONE_RULE, f"{RULES}.1", rule("DeleteCluster", 20)),
    (ONE_RULE | {f"{RULES}.1": rule("DeleteSelf")}, f"{RULES}.1.condition.ttlSeconds", 9),
    (
        ONE_RULE | {"rayClusterSpec.enableInTreeAutoscaling": True},
        f"{RULES}.0.policy",
        "DeleteWorkers",
    ),
]
INVALID = [
    *[("RayJob", *case) for case in INVALID_JOBS],
    ("RayCronJob", {}, "schedule", "0 0 30 2 *"),
    ("RayCronJob", {}, "startingDeadlineSeconds", 2**62),
    ("RayCronJob", {}, "timeZone", "Mars/Olympus"),
    ("RayCronJob", {}, "failedJobsHistoryLimit", -1),
    ("RayCronJob", {}, "jobTemplate.backoffLimit", -1),
    ("RayCronJob", {}, f"jobTemplate.rayClusterSpec.{HEAD_POD}.volumes", {}),
    ("RayService", {}, f"rayClusterConfig.{HEAD}.headService.metadata.name", "mine"),
    ("RayService", {}, "rayClusterConfig.upgradeStrategy.type", "Recreate"),
    ("RayService", {}, "serveService.spec.ports", "8000"),
    ("RayService", {}, "upgradeStrategy.type", "newcluster"),
    ("RayService", INCREMENTAL, "rayClusterConfig.enableInTreeAutoscaling", False),
    ("RayService", INCREMENTAL, STEPS, None),
    ("RayService", INCREMENTAL, f"{STEPS}.maxSurgePercent", 0),
    ("RayService", INCREMENTAL, f"{STEPS}.stepSizePercent", 0),
    ("RayService", INCREMENTAL | {f"{STEPS}.maxSurgePercent": 20}, f"{STEPS}.stepSizePercent", 21),
    ("RayService", INCREMENTAL, f"{STEPS}.intervalSeconds", 0),
    ("RayService", INCREMENTAL, f"{STEPS}.gatewayClassName", ""),
]
VALID = [
    ("RayJob", {"entrypoint": None, "runtimeEnvYAML": "# nothing", "suspend": True}),
    ("RayJob", {"entrypointResources": '{"a": 0.5}', "ttlSecondsAfterFinished": 5} | SIDECAR),
    ("RayJob", SELECTOR | POLICIES),
    ("RayJob", ONE_RULE | {f"{RULES}.1": rule("DeleteSelf", 0, jobDeploymentStatus="Failed")}),
    ("RayCronJob", {"timeZone": "Europe/Paris"}),
    ("RayService", INCREMENTAL),
    ("RayService", {"serveConfigV2": "not: [yaml"}),
]


@pytest.mark.parametrize(("kind", "given", "path", "value"), INVALID, ids=[c[2] for c in INVALID])
def test_a_mistake_is_reported_once_at_its_own_field(kind, given, path, value):
    assert dotted(validate(resource(kind, given | {path: value}))) == [path]


@pytest.mark.parametrize(("kind", "changes"), VALID)
def test_a_sound_object_has_no_problem(kind, changes):
    assert validate(resource(kind, changes)) == []


@pytest.mark.parametrize(
    ("kind", "longest"),
    [("RayCluster", 53), ("RayJob", 47), ("RayService", 47), ("RayCronJob", 36)],
)
def test_a_name_leaves_room_for_those_made_from_it(kind, longest):
    assert validate(resource(kind, name="a" * longest)) == []
    assert dotted(validate(resource(kind, name="a" * (longest + 1)))) == ["metadata.name"]


@pytest.mark.parametrize("selector", [{"app": "shared"}, {"ray.io/cluster": "../secrets/a"}])
def test_a_selector_must_name_a_cluster(selector):
    [problem] = validate(resource("RayJob", {"clusterSelector": selector}))
    assert problem.path == ("spec", "clusterSelector", "ray.io/cluster")


@pytest.mark.parametrize(
    ("text", "problems"), [("", 0), ("90", 0), ("1h30m", 0), ("0", 1), ("-1s", 1), ("1d", 1)]
)
def test_the_initializing_timeout_is_a_duration_above_zero(text, problems):
    service = resource("RayService", annotations={"ray.io/initializing-timeout": text})
    assert len(validate(service)) == problems
