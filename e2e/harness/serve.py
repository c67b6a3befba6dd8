"""A small Serve application, and a Pod that sends it requests for as long as a test runs."""

import yaml

from e2e.harness.api import Json
from e2e.harness.kube import Kube, condition
from e2e.harness.manifests import mount_files, pod_template, ray_service

_APPLICATION = """
import os
from ray import serve

@serve.deployment
class Echo:
    def __init__(self, word):
        self.word = word

    def __call__(self):
        return f"{os.environ['EDITION']}/{self.word}"

def build(args):
    return Echo.bind(args["word"])
"""

# Each request has a connection of its own, so that it goes where the Service leads at that moment.
# The name is looked up once: a busy node's DNS drops a query now and then.
_CLIENT = """
import socket, sys, time, urllib.request

address = None
while True:
    try:
        address = address or socket.gethostbyname(sys.argv[1])
        reply = urllib.request.urlopen(f"http://{address}:{sys.argv[2]}/", timeout=60)
        print("answered", reply.read().decode())
    except Exception as error:
        print("failed", repr(error), time.strftime("%T"))
    time.sleep(0.1)
"""


def serve_config(word: str, import_path: str = "echo:build", **deployment: object) -> Json:
    """Answers with the cluster's edition, a slash and `word`."""
    application = {"name": "echo", "import_path": import_path, "args": {"word": word}}
    return {"applications": [application | {"deployments": [{"name": "Echo", **deployment}]}]}


class EchoService:
    """A RayService of that application. Edit `spec` or call a method, and then `apply`."""

    name = "echo"

    def __init__(self, kube: Kube, cluster: Json, config: Json, **fields: object) -> None:
        self._kube = kube
        self._manifest = ray_service(self.name, config, cluster, **fields)
        self.spec: Json = self._manifest["spec"]
        groups = (cluster["headGroupSpec"], *cluster["workerGroupSpecs"])
        self.containers = [group["template"]["spec"]["containers"][0] for group in groups]
        self._edition = {"name": "EDITION", "value": "1"}
        for group, container in zip(groups, self.containers, strict=True):
            kube.apply(mount_files(group["template"], "code", {"echo.py": _APPLICATION}))
            container["env"].append(self._edition)

    def apply(self, *, edition: int | None = None, config: Json | None = None) -> None:
        """Another `edition` takes a new cluster."""
        if edition:
            self._edition["value"] = str(edition)
        if config:
            self.spec["serveConfigV2"] = yaml.safe_dump(config)
        self._kube.apply(self._manifest)

    def get(self) -> Json:
        return self._kube.get("rayservice", self.name)

    def block(self, role: str) -> Json:
        return self.get()["status"].get(f"{role}ServiceStatus", {})

    def wait_for(self, *reasons: str) -> str:
        """Until `UpToDate` has one of those reasons for the present spec. Returns its message."""

        def message() -> str | None:
            service = self.get()
            verdict = condition(service, "UpToDate")
            current = verdict["observedGeneration"] == service["metadata"]["generation"]
            if current and verdict["reason"] == "DeployFailed" and "DeployFailed" not in reasons:
                raise RuntimeError(verdict["message"])
            assert current and verdict["reason"] in reasons, verdict  # noqa: PT018
            return verdict["message"]

        return self._kube.wait(message) or ""


class Client:
    """Ten requests a second. Those before the first answer are not counted."""

    def __init__(self, kube: Kube, host: str = "echo-serve-svc", port: int = 8000) -> None:
        self._kube = kube
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "client"}}
        pod |= pod_template("client")
        pod["spec"]["containers"][0]["command"] = ["python", "-u", "-c", _CLIENT, host, str(port)]
        kube.create(pod)

    def lines(self) -> list[str]:
        _, first, rest = self._kube.logs("client").partition("answered")
        return (first + rest).splitlines()

    def failures(self) -> list[str]:
        return [line for line in self.lines() if line.startswith("failed")]

    def wait_for(self, *answers: str, last: int = 10) -> None:
        """Until `last` requests in a row, all sent from now on, got those answers and no other."""
        wanted = {f"answered {answer}" for answer in answers}
        start = len(self._kube.wait(self.lines))
        self._kube.wait(
            lambda: len(new := self.lines()[start:]) >= last and set(new[-last:]) == wanted
        )
