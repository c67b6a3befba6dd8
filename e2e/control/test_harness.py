"""The stand-ins that other tests rely on behave like the real thing."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from e2e.harness.api import Api, ApiError
from e2e.harness.kube import Kube, is_true
from e2e.harness.kubelet import listen_address
from e2e.local.control_plane import control_plane

POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "one", "labels": {"app": "one"}},
    "spec": {"containers": [{"name": "main", "image": "none"}]},
}


class Greeter(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())


def test_marked_pod_stays_terminating_until_the_kubelet_finishes(kube, kubelet):
    kubelet.ready(kube.create(POD))
    kube.delete("pod", "one")
    assert kube.get("pod", "one")["metadata"]["deletionTimestamp"]
    kubelet.run()
    kube.wait_gone("pod", "one")


def test_service_proxy_reaches_a_loopback_server_that_stands_for_the_pod(kube, kubelet):
    kubelet.run()
    pod = kube.wait_for("pod", kube.create(POD), lambda pod: is_true(pod, "Ready"))
    with HTTPServer((listen_address(pod), 0), Greeter) as server:
        ports = [{"name": "web", "port": server.server_port}]
        kube.create(POD | {"kind": "Service", "spec": {"selector": {"app": "one"}, "ports": ports}})
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert kube.wait(lambda: kube.proxy("services/one:web", "/hello")).data == b"/hello"
    with pytest.raises(ApiError):
        kube.proxy("services/one:web", "/hello")


def test_only_the_writes_of_others_are_counted(kube):
    kube.create(POD)
    kube.api.send("DELETE", kube.path("pod", "one"), headers={"User-Agent": "other/1"})
    writes = kube.wait(kube.writes)
    assert [(w.verb, w.resource, w.name, w.code) for w in writes] == [
        ("delete", "pods", "one", 200)
    ]


def test_restarted_api_server_keeps_its_address_and_objects():
    with control_plane(crds=None) as plane:
        kube = Kube(Api(plane.cluster), "default")
        created = kube.create(POD)
        plane.stop_api_server()
        assert not plane.answers("/readyz")
        plane.start_api_server()
        assert kube.get("pod", "one")["metadata"]["uid"] == created["metadata"]["uid"]
