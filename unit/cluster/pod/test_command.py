import pytest

from raycontroller.api.settings import Settings
from unit.cluster.pod.building import HOST, env, head, ray, start_command, variables, worker

ULIMIT = "ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}"
OWN = {"command": ["sh", "-c"], "args": ["ray start --block"]}
OVERWRITE = {"annotations": {"ray.io/overwrite-container-cmd": "True"}}
PROBE = {"exec": {"command": ["true"]}}


@pytest.mark.parametrize("build", [head, worker])
def test_ray_becomes_the_containers_first_process(build):
    built = build()
    assert ray(built)["command"] == ["/bin/bash", "-c", "--"]
    assert ray(built)["args"][0].endswith(f"; {ULIMIT}; exec {start_command(built)}")
    assert "$$" not in ray(built)["args"][0]


def test_a_users_set_up_runs_after_the_wait_and_before_ray():
    (script,) = ray(worker(ray={"command": ["pip"], "args": ["install", "x"]}))["args"]
    assert script.index(HOST) < script.index(f" pip  install  x  && {ULIMIT}")


def test_a_login_shell_is_used_when_asked_for():
    assert ray(head(settings=Settings(login_shell=True)))["command"][1] == "-cl"


@pytest.mark.parametrize(
    "fields",
    [
        {"ray": OWN},
        {"ray": {"command": ["run"], "args": ["it"]}, "metadata": OVERWRITE},
        {"ray": {"command": ["run"], "args": ["it"]}, "template_meta": OVERWRITE},
    ],
)
def test_a_command_that_starts_ray_itself_is_untouched_and_waits_in_an_init_container(fields):
    built = worker(**fields)
    assert {key: ray(built)[key] for key in ("command", "args")} == fields["ray"]
    assert [each["name"] for each in built["spec"]["initContainers"]] == ["wait-gcs-ready"]


def test_a_generated_command_needs_no_init_container():
    assert "initContainers" not in worker()["spec"]


@pytest.mark.parametrize(
    "own", [{"livenessProbe": PROBE}, {"startupProbe": PROBE}, {"lifecycle": {"postStart": PROBE}}]
)
def test_a_users_probe_or_hook_never_sees_the_wait(own):
    built = worker(ray=own)
    assert "until" not in ray(built)["args"][0]
    assert HOST in built["spec"]["initContainers"][0]["args"][0]


def test_the_init_container_comes_last_and_runs_as_the_ray_container_would():
    own = OWN | {"securityContext": {"runAsUser": 1}, "env": variables(A="1")}
    mine, wait = worker(ray=own, pod_spec={"initContainers": [{"name": "mine"}]})["spec"][
        "initContainers"
    ]
    assert (wait["image"], wait["securityContext"]) == ("ray:1", {"runAsUser": 1})
    assert set(env(wait)) == {"A", "FQ_RAY_IP", "RAY_IP", "RAY_AUTH_TOKEN"}
    assert env(mine) == {"FQ_RAY_IP": HOST, "RAY_IP": "c-head-svc"}


@pytest.mark.parametrize("own", [{}, OWN])
def test_no_worker_waits_when_injection_is_off(own):
    built = worker(ray=own, settings=Settings(inject_init_container=False))
    assert "initContainers" not in built["spec"]
    assert "until" not in ray(built)["args"][0]
