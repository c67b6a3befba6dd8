from hypothesis import given, settings
from hypothesis import strategies as st

from raycontroller.api.settings import Settings
from raycontroller.cluster import pod
from unit.cluster.pod.building import (
    HOST,
    cluster,
    env,
    head,
    ray,
    start_command,
    variables,
    worker,
)

OF_SERVICE = {
    "labels": {"ray.io/originated-from-crd": "RayService", "ray.io/originated-from-cr-name": "s"}
}
HISTORY = {"collectorOptions": {"image": "collector", "env": variables(STORAGE_BACKEND="S3")}}
FEATURES = {
    "enableInTreeAutoscaling": True,
    "autoscalerOptions": {"version": "v2", "volumeMounts": [{"name": "v", "mountPath": "/v"}]},
    "historyServerOptions": HISTORY,
    "gcsFaultToleranceOptions": {"redisAddress": "r:1", "redisPassword": {"value": "p"}},
    "authOptions": {"enableK8sTokenAuth": True},
    "metadata": OF_SERVICE,
    "ray": {"args": ["ray start"], "env": variables(A="1"), "volumeMounts": []},
    "group": {"resources": {"CPU": "1"}, "labels": {"a": "b"}},
    "template_meta": {"labels": {"a": "c"}, "annotations": {"d": "e"}},
}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.sets(st.sampled_from(sorted(FEATURES))))
def test_any_mix_of_features_builds_whole_pods_and_leaves_the_spec_alone(chosen):
    built, options = cluster(**{name: FEATURES[name] for name in chosen}), Settings()
    before = built.dump()
    group = built.spec.worker_group_specs[0]
    pods = pod.head(built, options, token=True), pod.worker(built, group, options, token=True)
    pod.redis_cleanup_job(built, options)
    assert built.dump() == before
    for spec in (each["spec"] for each in pods):
        volumes = [volume["name"] for volume in spec["volumes"]]
        assert len(volumes) == len(set(volumes))
        for container in spec["containers"] + spec.get("initContainers", []):
            assert len(container["env"]) == len(env(container))
            assert {m["name"] for m in container.get("volumeMounts", ())} <= {"v", *volumes}


def test_no_label_can_take_a_pod_out_of_its_cluster():
    built = worker(
        template_meta={"labels": {"ray.io/cluster": "x", "app.kubernetes.io/name": "n", "a": "1"}},
        group={"labels": {"ray.io/group": "x", "a": "2"}},
        metadata={"labels": {"not": "copied"}},
        settings=Settings(default_pod_labels={"a": "3", "b": "3"}),
    )
    assert built["metadata"]["labels"] == {
        "a": "2",
        "b": "3",
        "app.kubernetes.io/name": "n",
        "app.kubernetes.io/created-by": "kuberay-operator",
        "ray.io/is-ray-node": "yes",
        "ray.io/identifier": "c-worker",
        "ray.io/cluster": "c",
        "ray.io/node-type": "worker",
        "ray.io/group": "g",
        "raycontroller/cluster-uid": "uid-1",
    }
    assert built["metadata"]["ownerReferences"][0]["uid"] == "uid-1"


def test_long_names_leave_room_for_the_random_suffix():
    assert worker(metadata={"name": "n" * 53})["metadata"]["generateName"] == "n" * 50 + "-worker-"
    assert head()["metadata"]["generateName"] == "c-head-"


def test_a_users_variable_beats_a_default_but_not_a_nodes_identity():
    found = env(ray(worker(ray={"env": variables(RAY_ADDRESS="mine", FQ_RAY_IP="mine")})))
    assert (found["RAY_ADDRESS"], found["FQ_RAY_IP"]) == ("mine", HOST)
    assert env(ray(head()))["RAY_ADDRESS"] == "127.0.0.1:6379"


def test_a_services_pods_are_labelled_for_serving():
    pods = head(metadata=OF_SERVICE), worker(metadata=OF_SERVICE)
    assert [each["metadata"]["labels"]["ray.io/serve"] for each in pods] == ["false", "true"]
    assert [env(ray(each))["RAY_SERVE_KV_TIMEOUT_S"] for each in pods] == ["5", "5"]


def test_configured_sidecars_come_last_and_unchanged():
    options = Settings(head_sidecar_containers=[{"name": "log"}])
    containers = head(settings=options, enableInTreeAutoscaling=True)["spec"]["containers"]
    assert (containers[1]["name"], containers[2]) == ("autoscaler", {"name": "log"})


def test_the_autoscaler_replaces_rays_monitor_and_shares_its_logs():
    built = head(enableInTreeAutoscaling=True)
    assert " --no-monitor " in start_command(built)
    assert built["spec"]["serviceAccountName"] == "c"
    for container in built["spec"]["containers"]:
        assert {"name": "ray-logs", "mountPath": "/tmp/ray"} in container["volumeMounts"]


def test_autoscaler_v2_never_has_a_container_restarted():
    fields = {"enableInTreeAutoscaling": True, "autoscalerOptions": {"version": "v2"}}
    assert {build(**fields)["spec"]["restartPolicy"] for build in (head, worker)} == {"Never"}
    assert env(ray(head(**fields)))["RAY_enable_autoscaler_v2"] == "true"


def test_autoscaler_options_replace_its_fields_and_add_to_its_environment():
    own = {"image": "i", "command": ["c"], "args": ["a"], "resources": {"limits": {"cpu": 2}}}
    built = head(enableInTreeAutoscaling=True, autoscalerOptions=own | {"env": variables(A="1")})
    sidecar = built["spec"]["containers"][1]
    assert {key: sidecar[key] for key in own} == own
    assert {"A", "RAY_HEAD_POD_NAME", "KUBERAY_GEN_AUTOSCALER_START_CMD"} <= set(env(sidecar))


def test_the_autoscaler_is_told_of_an_unusual_port():
    built = head(enableInTreeAutoscaling=True, group={"rayStartParams": {"port": "7000"}})
    assert "--gcs-address 127.0.0.1:7000" in built["spec"]["containers"][1]["args"][0]


def test_a_users_service_account_keeps_its_whole_name():
    assert pod.service_account_name(cluster(pod_spec={"serviceAccountName": "a" * 60})) == "a" * 60


def test_the_history_collector_knows_its_node_and_gets_rays_events():
    built = head(historyServerOptions=HISTORY, metadata=OF_SERVICE)
    found = env(built["spec"]["containers"][1])
    assert (found["RAY_ROLE"], found["OWNER_NAME"], found["STORAGE_BACKEND"]) == ("Head", "s", "S3")
    address = env(ray(built))["RAY_DASHBOARD_AGGREGATOR_AGENT_EVENTS_EXPORT_ADDR"]
    assert address == f"http://localhost:{found['EVENTS_PORT']}/v1/events"
