"""What `check` adds to the operator's validation: the API server's rules, and the traps."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.api.kinds import KINDS
from raycontroller.api.schema import schema_of
from raycontroller.api.settings import Settings
from raycontroller.api.validation import validate
from raycontroller.api.validation.manifest import judge
from raycontroller.cluster import pod
from unit.api.examples import GROUP, GROUP_RAY, HEAD, HEAD_POD, HEAD_RAY, dotted, env, manifest


@pytest.mark.parametrize("kind", KINDS)
def test_a_sound_manifest_gives_its_model_and_nothing_else(kind):
    verdict = judge(manifest(kind))
    assert (verdict.errors, verdict.warnings) == ([], [])
    assert verdict.resource == KINDS[kind].model_validate(manifest(kind))


@pytest.mark.parametrize(
    ("path", "value", "mend"),
    [
        ("rayversion", "2.61.0", "did you mean rayVersion?"),
        ("ray_version", "2.61.0", "did you mean rayVersion?"),
        ("colour", "red", "remove it"),
        ("replicas", 1, "it belongs inside workerGroupSpecs"),
        ("rayVersion", 2.9, "put it in quotes"),
        ("suspend", "true", "write true or false, without quotes"),
        ("autoscalerOptions.upscalingMode", "aggresive", "did you mean Aggressive?"),
        (f"{GROUP}.maxReplicas", 2**31, "use at most 2147483647"),
        (f"{GROUP}.groupName", None, "add it"),
        (GROUP, "workers", "write a mapping"),
        (HEAD, None, "add it"),
        (f"{HEAD}.rayStartParams.num-cpus", 0, "put it in quotes"),
        (f"{HEAD_POD}.nodeSelecter", {}, "did you mean nodeSelector?"),
        (f"{HEAD_RAY}.requests", {}, "it belongs inside resources"),
        (f"{HEAD_RAY}.tolerations", [], "it belongs one level further out"),
        (f"{HEAD_RAY}.resources.limit", {}, "did you mean limits?"),
        (f"{HEAD}.template.metadata.colour", "red", "remove it"),
    ],
)
def test_one_mistake_gives_one_error_with_its_mend(path, value, mend):
    verdict = judge(manifest("RayCluster", {path: value}))
    assert dotted(verdict.errors) == [path]
    assert verdict.errors[0].mend == mend
    assert verdict.resource is None


def test_mistakes_inside_a_misspelt_field_are_found_too():
    groups = [{"groupname": "a", "minReplicas": -1, "replicas": "1", "template": {"spec": {}}}]
    verdict = judge(manifest("RayCluster", {"workerGroupSpecs": None, "workerGroupSpec": groups}))
    assert sorted(dotted(verdict.errors)) == [
        "workerGroupSpec",
        "workerGroupSpec.0.groupname",
        "workerGroupSpec.0.minReplicas",
        "workerGroupSpec.0.replicas",
        "workerGroupSpec.0.template.spec.containers",
    ]


def test_a_repeated_variable_is_an_error_as_it_is_for_the_api_server():
    verdict = judge(manifest("RayCluster", {f"{HEAD_RAY}.env": env(A="1") + env(A="2")}))
    assert dotted(verdict.errors) == [f"{HEAD_RAY}.env.1.name"]


def test_a_generated_name_must_leave_room_for_its_suffix():
    assert judge(manifest("RayJob", name=None, generateName="a" * 42)).errors == []
    assert judge(manifest("RayJob", name=None, generateName="a" * 43)).errors != []


@pytest.mark.parametrize(
    ("config", "path"),
    [
        ("applications: [", "serveConfigV2"),
        ("import_path: a:b", "serveConfigV2"),
        ("applications: [{name: a}]", "serveConfigV2.applications.0.import_path"),
        (
            "applications: [{name: a, import_path: a}, {import_path: b}]",
            "serveConfigV2.applications.1.route_prefix",
        ),
    ],
)
def test_a_serve_config_that_ray_would_refuse_is_an_error(config, path):
    assert dotted(judge(manifest("RayService", {"serveConfigV2": config})).errors) == [path]


MOUNT = {f"{HEAD_RAY}.volumeMounts": [{"mountPath": "/data"}]}

TRAPS = [
    ("RayCluster", {}, "rayVersion", "2.9.0"),
    ("RayCluster", {}, f"{GROUP_RAY}.image", "mirror.example/ray-ml:2.55.1-gpu"),
    ("RayCluster", {f"{HEAD_RAY}.image": "ray:2.9-py39"}, f"{GROUP_RAY}.image", "ray:2.9-py311"),
    ("RayCluster", {}, f"{GROUP_RAY}.image", None),
    ("RayCluster", {}, f"{GROUP}.rayStartParams.num-gpus", "1"),
    ("RayCluster", {}, f"{GROUP}.rayStartParams.--num_cpus", "1"),
    ("RayCluster", {}, f"{GROUP}.resources.memory", "4GB"),
    ("RayCluster", {}, f"{GROUP}.maxReplicas", 5),
    ("RayCluster", {}, f"{GROUP}.groupName", "gpu_workers"),
    ("RayCluster", {f"{GROUP}.maxReplicas": 2}, f"{GROUP}.replicas", 3),
    ("RayCluster", {}, "autoscalerOptions", {}),
    ("RayCluster", {"enableInTreeAutoscaling": True}, f"{GROUP_RAY}.resources", None),
    ("RayCluster", {}, f"{HEAD_RAY}.resources.requests.cpu", "1500m"),
    ("RayCluster", MOUNT, f"{HEAD_RAY}.volumeMounts.0.name", "data"),
    ("RayCluster", {}, f"{HEAD_RAY}.fieldOfANewerKubernetes", 1),
    ("RayJob", {}, "shutdownAfterJobFinishes", False),
    ("RayJob", {}, "entrypoint", " "),
    ("RayJob", {}, "rayClusterSpec.rayVersion", "2.9.0"),
    ("RayCronJob", {}, "jobTemplate.shutdownAfterJobFinishes", None),
    ("RayService", {}, "serveConfigV2", None),
    ("RayService", {}, f"rayClusterConfig.{HEAD_RAY}.ports", [{"containerPort": 8265}]),
]


@pytest.mark.parametrize(("kind", "given", "path", "value"), TRAPS, ids=[c[2] for c in TRAPS])
def test_a_trap_is_a_warning_and_no_error(kind, given, path, value):
    verdict = judge(manifest(kind, given | {path: value}))
    assert (dotted(verdict.warnings), verdict.errors) == ([path], [])


@pytest.mark.parametrize(
    "changes",
    [
        {"rayVersion": "2.61.0", f"{GROUP_RAY}.image": "example/trainer:1.0.0"},
        {f"{GROUP}.rayStartParams.num-gpus": "2", f"{GROUP_RAY}.resources.limits.amd/gpu": 2},
        {f"{GROUP}.rayStartParams.num-gpus": "$GPUS"},
        {f"{GROUP}.maxReplicas": 5, "enableInTreeAutoscaling": True},
        MOUNT | {f"{HEAD_RAY}.volumeMounts.0.name": "shared-mem"},
    ],
)
def test_what_only_looks_like_a_trap_is_left_alone(changes):
    assert judge(manifest("RayCluster", changes)).warnings == []


JUNK = [None, True, 0, -1, 2**70, 0.5, "", "x", "1", [], [None], ["x"], [{}], [[]], {}, {"x": {}}]


def damage(value, schema, random):
    """Puts junk at a random place that the schema knows, making the way there if need be."""
    if random.random() < 0.08 or schema["type"] not in ("object", "array"):
        return random.choice([*JUNK, *schema.get("enum", [])])
    if schema["type"] == "array":
        first, *rest = value if isinstance(value, list) and value else [None]
        return [damage(first, schema["items"], random), *rest]
    value = value if isinstance(value, dict) else {}
    fields = schema.get("properties") or {"x": schema.get("additionalProperties", {"type": "any"})}
    present = [name for name in value if name in fields]
    name = random.choice(present if present and random.random() < 0.7 else list(fields))
    return value | {name: damage(value.get(name), fields[name], random)}


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.sampled_from(list(KINDS)), st.randoms(use_true_random=True))
def test_no_damage_crashes_the_check_and_what_passes_is_valid(kind, random):
    damaged = manifest(kind)
    for _ in range(random.randint(1, 3)):
        damaged["spec"] = damage(
            damaged["spec"], schema_of(KINDS[kind])["properties"]["spec"], random
        )
    verdict = judge(damaged)
    assert verdict.errors or validate(verdict.resource) == []


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.randoms(use_true_random=True))
def test_pods_can_be_built_from_whatever_passes(random):
    damaged = manifest("RayCluster")
    damaged["spec"] = damage(
        damaged["spec"], schema_of(KINDS["RayCluster"])["properties"]["spec"], random
    )
    if cluster := judge(damaged).resource:
        built = [pod.head(cluster, Settings(), token=True)]
        built += [
            pod.worker(cluster, group, Settings(), token=True)
            for group in cluster.spec.worker_group_specs
        ]
        assert all(each["spec"]["containers"] for each in built)
