import os
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from raycontroller.api.settings import Settings
from unit.cluster.pod.building import head, ray, worker

RAYLET = {"path": "/api/local_raylet_healthz", "port": 52365}
DASHBOARD = {"path": "/api/gcs_healthz", "port": 8265}
OF_SERVICE = {"labels": {"ray.io/originated-from-crd": "RayService"}}


def probes(manifest):
    return {k.removesuffix("Probe"): v for k, v in ray(manifest).items() if k.endswith("Probe")}


@pytest.mark.parametrize("version", [None, "2.9.0", "2.61.0", "nightly"])
def test_a_head_is_ready_only_with_both_its_raylet_and_its_dashboard_on_any_version(version):
    found = probes(head(rayVersion=version))
    assert (found["startup"]["httpGet"], found["readiness"]["httpGet"]) == (RAYLET, DASHBOARD)


def test_only_the_start_is_probed_every_second():
    periods = {kind: probe["periodSeconds"] for kind, probe in probes(worker()).items()}
    assert periods == {"startup": 1, "readiness": 5, "liveness": 5}


def test_a_node_that_does_not_answer_has_ten_minutes():
    liveness = probes(head())["liveness"]
    assert liveness["periodSeconds"] * liveness["failureThreshold"] == 600


def test_a_worker_may_wait_days_for_its_head():
    assert probes(worker())["startup"]["failureThreshold"] > 24 * 3600


@pytest.mark.parametrize(
    "fields",
    [
        {"group": {"rayStartParams": {"include-dashboard": "False"}}},
        {"group": {"rayStartParams": {"dashboard-host": "127.0.0.1"}}},
        {"group": {"rayStartParams": {"dashboard-port": "$PORT"}}},
        {"ray": {"args": ["ray start --head --block"]}},
    ],
)
def test_a_dashboard_that_the_kubelet_may_not_reach_is_not_probed(fields):
    assert [probe["httpGet"] for probe in probes(head(**fields)).values()] == [RAYLET] * 3


def test_probes_follow_the_ports_in_the_flags():
    params = {"dashboard-port": "1", "dashboard-agent-listen-port": "2"}
    found = probes(head(group={"rayStartParams": params}))
    assert (found["readiness"]["httpGet"]["port"], found["startup"]["httpGet"]["port"]) == (1, 2)


@pytest.mark.parametrize(("status", "passes"), [(200, True), (503, False)])
def test_an_agent_on_another_address_is_asked_from_inside_the_container(status, passes):
    class Agent(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status if self.path == RAYLET["path"] else 404)
            self.end_headers()

    params = {"node-ip-address": "$SECOND_NIC", "dashboard-agent-listen-port": "$PORT"}
    command = probes(worker(group={"rayStartParams": params}))["startup"]["exec"]["command"]
    with HTTPServer(("127.0.0.1", 0), Agent) as server:
        probe = subprocess.Popen(command, env=os.environ | {"PORT": str(server.server_port)})
        server.handle_request()
    assert (probe.wait() == 0) == passes


def test_a_users_probe_is_kept_and_never_held_back_by_one_of_ours():
    own = {"exec": {"command": ["true"]}}
    found = probes(head(ray={"livenessProbe": own}))
    assert (found["liveness"], found["readiness"]["httpGet"]) == (own, RAYLET)
    assert "startup" not in found


def test_no_probe_is_added_when_injection_is_off():
    assert probes(head(settings=Settings(inject_probes=False))) == {}


def test_a_services_worker_is_ready_exactly_while_its_proxy_is():
    ports = [{"name": "serve", "containerPort": 9000}]
    readiness = probes(worker(metadata=OF_SERVICE, ray={"ports": ports}))["readiness"]
    assert readiness["httpGet"] == {"path": "/-/healthz", "port": 9000}
    assert (readiness["periodSeconds"], readiness["failureThreshold"]) == (1, 1)
    assert probes(head(metadata=OF_SERVICE))["readiness"]["httpGet"] == DASHBOARD
