"""What only a real API server shows of RayServices: its defaults, limits and EndpointSlices."""

import json
import random
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from e2e.harness.gateway import gateway_api
from e2e.harness.kube import condition, name_of
from e2e.harness.kubelet import listen_address
from e2e.harness.manifests import cluster_spec
from e2e.harness.serve import EchoService, serve_config
from e2e.harness.servers import running
from e2e.harness.watch import watching


def instant_serve():
    """The handler of a Serve in which every application runs as soon as it is sent."""
    sent = {"applications": []}

    class Handler(BaseHTTPRequestHandler):
        def do_PUT(self):
            sent.update(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.do_GET()

        def do_GET(self):
            applications = {
                each["name"]: {"status": "RUNNING", "deployed_app_config": each}
                for each in sent["applications"]
            }
            body = json.dumps(sent | {"applications": applications}).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    return Handler


@pytest.fixture(autouse=True)
def heads_serve(kube, kubelet):
    with ExitStack() as servers:

        def start(pod):
            handler = instant_serve()
            for port in (8265, 8000) if "-head-" in name_of(pod) else ():
                server = ThreadingHTTPServer((listen_address(pod), port), handler)
                servers.enter_context(running(server))
            return True

        kubelet.run(start)
        yield
        kubelet.stop()


def rests(kube, operator):
    """A new process looks at everything afresh, and must find nothing to mend."""
    operator.kill()
    kube.forget_writes()
    operator.restart()
    ours = {"services", "gateways", "httproutes", "rayclusters", "rayservices"}
    kube.stays(lambda: not [w for w in kube.writes("raycontroller") if w.resource in ours])


def test_services_of_every_type_follow_edits_and_keep_what_the_server_gave_them(kube, operator):
    port = {"name": "serve", "port": 80, "targetPort": 8000}
    front = {"spec": {"type": "LoadBalancer", "externalTrafficPolicy": "Local", "ports": [port]}}
    service = EchoService(kube, cluster_spec(), serve_config("a"), serveService=front)
    service.spec["rayClusterDeletionDelaySeconds"] = 0
    service.apply()
    service.wait_for("UpToDate")
    assert kube.get("service", "echo-head-svc")["spec"]["clusterIP"] == "None"
    service.spec["rayClusterConfig"]["headGroupSpec"]["serviceType"] = "NodePort"
    service.apply()
    kube.wait_for("service", "echo-head-svc", lambda head: head["spec"]["type"] == "NodePort")
    before = {
        name: kube.get("service", name)["spec"] for name in ("echo-head-svc", "echo-serve-svc")
    }
    old = service.block("active")["rayClusterName"]

    service.apply(edition=2)
    kube.wait_gone("raycluster", old)
    kube.wait(lambda: service.get()["status"]["numServeEndpoints"] == 2)
    for name, spec in before.items():
        after = kube.get("service", name)["spec"]
        assert after["selector"]["ray.io/cluster"] == service.block("active")["rayClusterName"]
        assert after | {"selector": None} == spec | {"selector": None}
    rests(kube, operator)

    del (
        service.spec["serveService"],
        service.spec["rayClusterConfig"]["headGroupSpec"]["serviceType"],
    )
    service.apply()
    kube.wait_for("service", "echo-serve-svc", lambda serve: serve["spec"]["type"] == "ClusterIP")
    kube.wait_for("service", "echo-head-svc", lambda head: head["spec"]["type"] == "ClusterIP")

    kube.delete("rayservice", "echo")
    kube.wait(lambda: not any(map(kube.list, ("rayservices", "rayclusters", "services"))))


def test_two_configs_just_under_the_limit_fit_a_clusters_annotations(kube, operator):
    def large(seed):
        return serve_config(random.Random(seed).randbytes(64_000).hex())

    service = EchoService(kube, cluster_spec(None), large(1))
    service.apply()
    service.wait_for("UpToDate")
    service.apply(config=large(2))
    service.wait_for("UpToDate")
    [cluster] = kube.list("rayclusters")
    assert sum(map(len, cluster["metadata"]["annotations"].values())) > 190_000


def test_a_route_moves_in_steps_once_a_gateway_controller_has_taken_it_up(kube, new_operator):
    options = {"gatewayClassName": "any", "stepSizePercent": 50, "intervalSeconds": 1}
    strategy = {"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": options}
    cluster = cluster_spec(0, enableInTreeAutoscaling=True)
    service = EchoService(kube, cluster, serve_config("a"), upgradeStrategy=strategy)
    weights = {}

    def approve(thing, *types):
        stamp = {"lastTransitionTime": thing["metadata"]["creationTimestamp"], "message": ""}
        stamp["observedGeneration"] = thing["metadata"]["generation"]
        return [{"type": type, "status": "True", "reason": type} | stamp for type in types]

    def take_up(route):
        weights[tuple(each["weight"] for each in route["spec"]["rules"][0]["backendRefs"])] = None
        parent = {"parentRef": route["spec"]["parentRefs"][0], "controllerName": "example.com/g"}
        parent["conditions"] = approve(route, "Accepted", "ResolvedRefs")
        kube.patch("httproute", route, {"status": {"parents": [parent]}}, "status")

    with gateway_api(kube):
        (operator := new_operator()).start()
        service.apply()
        kube.wait(lambda: "echo-gateway is not Accepted" in service.wait_for("GatewayNotReady"))
        service.apply(edition=2)
        kube.wait(lambda: service.block("pending")["applicationStatuses"])
        assert service.block("pending")["targetCapacity"] == 0

        conditions = approve(kube.get("gateway", "echo-gateway"), "Accepted", "Programmed")
        kube.patch("gateway", "echo-gateway", {"status": {"conditions": conditions}}, "status")
        with watching(kube, "httproutes", take_up):
            service.wait_for("UpToDate")
        assert list(weights) == [(100, 0), (50, 50), (0, 100), (100,)]
        assert condition(service.get(), "Ready")["status"] == "True"
        rests(kube, operator)
