import pytest

from raycontroller.api import auth
from raycontroller.api.settings import Settings
from unit.cluster.pod.building import cluster, env, head, ray, variables, worker

SIDECARS = {
    "enableInTreeAutoscaling": True,
    "historyServerOptions": {"collectorOptions": {"image": "collector"}},
}


def from_secret(name, **more):
    return {"secretKeyRef": {"name": name, "key": "auth_token", **more}}


def auth_env(container):
    return {name: value for name, value in env(container).items() if "AUTH" in name}


def client_of(built):
    pod_spec, container = {}, {}
    auth.for_client(built, Settings()).give(pod_spec, container)
    return pod_spec, container


@pytest.mark.parametrize("version", [None, "2.9.0", "2.61.0"])
@pytest.mark.parametrize(
    ("options", "generated", "expected"),
    [
        (None, True, {"RAY_AUTH_TOKEN": from_secret("c")}),
        ({}, True, {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": from_secret("c")}),
        ({"mode": "token"}, True, {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": from_secret("c")}),
        (
            {"secretName": "s"},
            False,
            {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": from_secret("s")},
        ),
        ({"mode": "disabled"}, False, {"RAY_AUTH_MODE": "disabled"}),
        (
            {"enableK8sTokenAuth": True},
            False,
            {"RAY_AUTH_MODE": "token", "RAY_ENABLE_K8S_TOKEN_AUTH": "true"},
        ),
    ],
)
def test_every_container_authenticates_alike_on_any_version(version, options, generated, expected):
    fields = {"authOptions": options, "rayVersion": version, **SIDECARS}
    assert auth.wants_secret(cluster(**fields).spec, Settings()) == generated
    containers = head(**fields)["spec"]["containers"] + worker(**fields)["spec"]["containers"]
    assert [auth_env(each) for each in containers] == [expected] * 5


def test_a_token_that_may_come_by_env_from_is_not_overridden():
    own = {"secretRef": {"name": "mine"}}
    container = ray(head(ray={"envFrom": [own]}))
    assert (auth_env(container), container["envFrom"]) == ({}, [{"secretRef": {"name": "c"}}, own])
    assert auth.secret_data("t") == {"auth_token": "t", "RAY_AUTH_TOKEN": "t"}


def test_a_cluster_adopted_without_a_token_gets_pods_without_one():
    assert auth_env(ray(head(token=False))) == auth_env(ray(worker(token=False))) == {}


def test_a_cluster_that_asks_for_a_token_never_gets_pods_without_one():
    assert "RAY_AUTH_TOKEN" in env(ray(head(token=False, authOptions={})))


@pytest.mark.parametrize(
    "own", [{"RAY_AUTH_MODE": "disabled"}, {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": "mine"}]
)
def test_what_the_heads_environment_says_holds_for_its_sidecars_and_clients(own):
    fields = {"ray": {"env": variables(**own)}, **SIDECARS}
    assert not auth.wants_secret(cluster(**fields).spec, Settings())
    assert [auth_env(each) for each in head(**fields)["spec"]["containers"]] == [own] * 3
    assert auth_env(client_of(cluster(**fields))[1]) == own


def test_the_operators_default_environment_counts_as_saying_so():
    settings = Settings(default_container_envs=variables(RAY_AUTH_MODE="disabled"))
    assert not auth.wants_secret(cluster().spec, settings)
    assert auth_env(ray(worker(settings=settings))) == {"RAY_AUTH_MODE": "disabled"}


def test_a_token_in_a_file_is_mounted_for_clients_and_not_overridden():
    mount, volume = {"name": "t", "mountPath": "/t"}, {"name": "t", "secret": {"secretName": "s"}}
    own = {"env": variables(RAY_AUTH_TOKEN_PATH="/t/token"), "volumeMounts": [mount]}
    pod_spec, container = client_of(
        cluster(ray=own, pod_spec={"volumes": [volume]}, authOptions={})
    )
    assert auth_env(container) == {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": "/t/token"}
    assert (container["volumeMounts"], pod_spec["volumes"]) == ([mount], [volume])


def test_a_client_starts_whether_or_not_a_silent_cluster_has_a_token():
    assert env(client_of(cluster())[1]) == {"RAY_AUTH_TOKEN": from_secret("c", optional=True)}


def test_kubernetes_tokens_come_from_one_projected_volume():
    built = head(authOptions={"enableK8sTokenAuth": True}, **SIDECARS)
    assert [v["name"] for v in built["spec"]["volumes"] if "projected" in v] == ["ray-token"]
    path = "/var/run/secrets/ray.io/serviceaccount"
    for container in built["spec"]["containers"]:
        assert {"name": "ray-token", "mountPath": path, "readOnly": True} in container[
            "volumeMounts"
        ]


def test_no_token_or_password_is_written_into_a_command():
    built = head(
        ray={"env": variables(RAY_AUTH_TOKEN="hunter2")},
        gcsFaultToleranceOptions={"redisPassword": {"value": "hunter2"}},
        **SIDECARS,
    )
    assert "hunter2" not in str([each.get("args") for each in built["spec"]["containers"]])
