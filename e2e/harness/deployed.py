"""Runs the operator inside the cluster: the shipped Deployment, with an installation's rights.

It lives outside the test's namespace, so that no test meets its Pod.
"""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import yaml

from e2e.harness.accounts import ACCOUNTS_NAMESPACE, operator_account
from e2e.harness.api import ApiError, Json, NotFound
from e2e.harness.kube import Kube, name_of
from e2e.harness.operator import Operator
from e2e.local import operator_image
from e2e.local.cache import REPOSITORY
from e2e.local.processes import Daemon, SetupError, run
from e2e.local.tools import tool

_HOLD = "raycontroller/e2e"


@cache
def _shipped() -> str:
    return run(tool("kubectl"), "kustomize", REPOSITORY / "manifests/operator")


class DeployedOperator(Operator):
    """As `Operator`. Here the daemon is only what copies the Pod's log."""

    def __init__(self, kube: Kube, log: Path) -> None:
        super().__init__(kube.cluster.kubeconfig, kube.namespace, log)
        self._home = Kube(kube.api, ACCOUNTS_NAMESPACE, kube.patience_seconds)
        self._name = f"operator-{secrets.token_hex(4)}"
        self._pod = ""

    def start(self, *flags: str, env: Mapping[str, str] | None = None, wait: bool = True) -> None:
        self.kill()
        self._flags, self._env = flags, env or {}
        home, selector = self._home, {"start": secrets.token_hex(4)}
        home.create(self._deployment(selector))
        pod = home.wait(lambda: _started(home.pods(f"start={selector['start']}")[0]))
        self._pod = name_of(pod)
        follow = ["logs", "--follow", f"--namespace={home.namespace}", self._pod]
        command = [tool("kubectl"), f"--kubeconfig={self.kubeconfig}", *follow]
        self._daemon = Daemon(command, self._log)
        if wait:
            self._daemon.until(self.is_ready)

    def _deployment(self, selector: dict[str, str]) -> Json:
        [deployment] = [d for d in yaml.safe_load_all(_shipped()) if d["kind"] == "Deployment"]
        deployment["metadata"]["name"] = self._name
        deployment["spec"]["selector"]["matchLabels"] |= selector
        template = deployment["spec"]["template"]
        template["metadata"]["labels"] |= selector
        template["spec"] |= {
            "serviceAccountName": operator_account(self._home.api),
            "shareProcessNamespace": True,  # Or it would be process 1, which cannot be frozen.
        }
        [container] = template["spec"]["containers"]
        container["image"] = operator_image.install(self._home.cluster)
        container["env"] = [{"name": name, "value": value} for name, value in self._env.items()]
        watch = [f"--watch-namespace={self.namespace}"] if self.namespace else []
        container["args"] += [*watch, "--enable-leader-election=false", *self._flags]
        return deployment

    def stop(self) -> int:
        self._home.patch("pods", self._pod, {"metadata": {"finalizers": [_HOLD]}})
        self._home.delete("deployments", self._name)
        try:
            return self.wait_for_exit()
        finally:
            self._home.patch("pods", self._pod, {"metadata": {"finalizers": None}})

    def wait_for_exit(self) -> int:
        def ending() -> Json:
            [status] = self._home.get("pods", self._pod)["status"]["containerStatuses"]
            return status["state"].get("terminated") or status["lastState"]["terminated"]

        code = self._home.wait(ending)["exitCode"]
        self._remove()
        return code

    def kill(self) -> None:
        """Deleting a Pod sends SIGTERM, which a crash does not. So freeze the process first."""
        if self.is_running():
            with suppress(SetupError, ValueError):
                self._home.exec(self._pod, "sh", "-c", f"kill -STOP {self.pid}")
        self._remove()

    def _remove(self) -> None:
        with suppress(NotFound):
            self._home.delete("deployments", self._name)
        super().kill()

    @property
    def pid(self) -> int:
        """Inside the Pod."""
        lines = self._home.logs(self._pod).splitlines()
        [pid] = (json.loads(line)["pid"] for line in lines if '"msg": "starting' in line)
        return pid

    def is_ready(self) -> bool:
        with suppress(ApiError):
            return self._home.proxy(f"pods/{self._pod}:8082", "/readyz").status == 200
        return False

    def metrics(self) -> str:
        return self._home.proxy(f"pods/{self._pod}:8080", "/metrics").data.decode()


def _started(pod: Json) -> Json | None:
    [status] = pod["status"]["containerStatuses"]
    return pod if status.get("containerID") and pod["status"].get("podIP") else None
