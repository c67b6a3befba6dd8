import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unit.cluster.pod.building import HOST, head, ray, start_command, worker


def flags(**fields):
    words = shlex.split(start_command(worker(**fields)))[2:]
    return {name[2:]: value for name, _, value in (word.partition("=") for word in words)}


def limits(amounts):
    return {"resources": {"limits": amounts}}


def test_default_commands_are_spelt_as_scripts_expect():
    assert start_command(head()) == (
        "ray start --head  --block  --dashboard-agent-listen-port=52365 "
        " --dashboard-host=0.0.0.0  --metrics-export-port=8080 "
    )
    assert start_command(worker()) == (
        f"ray start  --address={HOST}:6379  --block "
        " --dashboard-agent-listen-port=52365  --metrics-export-port=8080 "
    )


def test_booleans_are_switches_unless_the_flag_takes_a_value():
    params = {"a": "True", "b": "false", "include-dashboard": "false", "block": "false"}
    found = flags(group={"rayStartParams": params})
    assert (found["a"], found["block"], found["include-dashboard"]) == ("", "", "false")
    assert "b" not in found


def test_values_are_left_for_the_shell_to_expand():
    params = {"node-ip-address": "$MY_IP"}
    assert " --node-ip-address=$MY_IP " in start_command(head(group={"rayStartParams": params}))


def test_workers_follow_the_heads_port():
    assert flags(group={"rayStartParams": {"port": "7000"}})["address"] == f"{HOST}:7000"


@pytest.mark.parametrize(
    ("resources", "expected"),
    [
        ({"limits": {"cpu": "1500m", "memory": "1Gi"}}, {"num-cpus": "2", "memory": "1073741824"}),
        ({"requests": {"cpu": 3, "memory": "1Gi"}}, {"num-cpus": "3", "memory": None}),
        ({"limits": {"cpu": "0"}, "requests": {"cpu": 0.5}}, {"num-cpus": "1"}),
        ({"limits": {"amd.com/gpu": 0, "nvidia.com/gpu": 4}}, {"num-gpus": "4"}),
        ({"limits": {"nvidia.com/mig-2g.32gb": 3}}, {"num-gpus": "3"}),
        ({"limits": {"nvidia.com/gpumem": 3}}, {"num-gpus": None}),
        ({"limits": {"google.com/tpu": 4}}, {"resources": '{"TPU":4}'}),
        ({"limits": {"aws.amazon.com/neuroncore": 2}}, {"resources": '{"neuron_cores":2}'}),
    ],
)
def test_ray_is_told_the_containers_resources(resources, expected):
    found = flags(ray={"resources": resources})
    assert {name: found.get(name) for name in expected} == expected


def test_a_given_flag_beats_the_containers_figure():
    assert (
        flags(ray=limits({"cpu": 8}), group={"rayStartParams": {"num-cpus": "0"}})["num-cpus"]
        == "0"
    )


@pytest.mark.parametrize("own", ["'{\"a\": 1}'", '"{\\"a\\": 1}"', '{"a": 1}'])
def test_an_accelerator_joins_custom_resources_however_they_are_quoted(own):
    found = flags(ray=limits({"google.com/tpu": 4}), group={"rayStartParams": {"resources": own}})
    assert json.loads(found["resources"]) == {"a": 1, "TPU": 4}


@pytest.mark.parametrize("levels", range(1, 65_000, 5_000))
def test_custom_resources_that_nest_are_left_for_ray_to_refuse(levels):
    own = '{"a":' + "[" * levels + "]" * levels + "}"
    found = flags(ray=limits({"google.com/tpu": 4}), group={"rayStartParams": {"resources": own}})
    assert "TPU" not in found["resources"]


@pytest.mark.parametrize("own", ["$FROM_ENV", "nonsense", "'{\"TPU\":1}'"])
def test_custom_resources_that_cannot_be_added_to_stay_and_gpus_are_still_found(own):
    found = flags(
        ray=limits({"google.com/tpu": 4, "nvidia.com/gpu": 1}),
        group={"rayStartParams": {"resources": own}},
    )
    assert (found["resources"], found["num-gpus"]) == (own.strip("'"), "1")


def test_a_groups_resources_and_labels_become_flags():
    resources = {"CPU": "2500m", "memory": "1Ki", "GPU": "1", "Custom": "0.5", "bad": "x"}
    found = flags(
        ray=limits({"cpu": 8}), group={"resources": resources, "labels": {"z": "1", "a": "2"}}
    )
    assert (found["num-cpus"], found["memory"], found["num-gpus"]) == ("3", "1024", "1")
    assert (found["resources"], found["labels"]) == ('{"Custom":0.5}', "a=2,z=1")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.text("'\"\\$()`; \nxé", min_size=1))
def test_any_resource_name_reaches_ray_as_it_was_written(name):
    group = {"resources": {name: "2"}}
    assert json.loads(flags(group=group)["resources"]) == {name: 2}
    assert "$" not in start_command(worker(group=group))


def test_shared_memory_is_as_large_as_the_container():
    built = head(ray={"resources": {"limits": {"memory": "2Gi"}, "requests": {"memory": "1Gi"}}})
    volume = {"name": "shared-mem", "emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}}
    assert built["spec"]["volumes"] == [volume]
    assert ray(built)["volumeMounts"] == [{"name": "shared-mem", "mountPath": "/dev/shm"}]


@pytest.mark.parametrize(
    "fields",
    [
        {"ray": {"volumeMounts": [{"name": "own", "mountPath": "/dev/shm"}]}},
        {"group": {"rayStartParams": {"plasma-directory": "/big"}}},
    ],
)
def test_shared_memory_is_left_to_a_user_who_provides_it(fields):
    assert "volumes" not in head(**fields)["spec"]
