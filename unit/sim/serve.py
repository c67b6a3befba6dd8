"""A stand-in for one cluster's Ray Serve. An `import_path` that starts with `broken` fails."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from raycontroller.kube.objects import Json
from unit.sim import clock
from unit.sim.documents import dig

BUILD_SECONDS = 3.0
RESCALE_SECONDS = 0.5


@dataclass
class _Application:
    config: Json
    deployed_at: float
    status: str = "DEPLOYING"
    running: str | None = None
    """The `import_path` that its replicas run. The old ones serve on during an update."""


class Serve:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.config: Json = {}
        self.applications: dict[str, _Application] = {}
        self._changed = changed

    @property
    def answers(self) -> bool:
        """Whether any replica would answer a request."""
        running = any(application.running for application in self.applications.values())
        return running and self.config.get("target_capacity") != 0

    @property
    def ready(self) -> bool:
        statuses = {application.status for application in self.applications.values()}
        return statuses == {"RUNNING"}

    def put(self, config: Json) -> tuple[int, str]:
        wanted = config.get("applications")
        if not isinstance(wanted, list) or not all(dig(each, "import_path") for each in wanted):
            return 400, "1 validation error for ServeDeploySchema: import_path is required"
        self.config, before, self.applications = config, self.applications, {}
        for each in wanted:
            name = str(each.get("name", "default"))
            running = before[name].running if name in before else None
            application = _Application(each, clock.now().timestamp(), running=running)
            self.applications[name] = application
            seconds = RESCALE_SECONDS if running == each["import_path"] else BUILD_SECONDS
            asyncio.get_running_loop().call_later(seconds, self._deployed, application)
        self._changed()
        return 200, ""

    def _deployed(self, application: _Application) -> None:
        path = application.config["import_path"]
        if str(path).startswith("broken"):
            application.status = "DEPLOY_FAILED"
        else:
            application.status, application.running = "RUNNING", path
        self._changed()

    def details(self, *, knows_config_id: bool) -> Json:
        capacity = self.config.get("target_capacity")
        return {
            "controller_info": {},
            "proxies": {"node": {"status": "HEALTHY"}} if self.config else {},
            "target_capacity": None if capacity is None else float(capacity),
            "applications": {
                name: _described(name, each, replicas=int(capacity != 0))
                for name, each in self.applications.items()
            },
        } | ({"applied_config_id": self.config.get("config_id")} if knows_config_id else {})


def _described(name: str, application: _Application, replicas: int) -> Json:
    deployment = {
        "name": "Model",
        "status": "HEALTHY" if application.status == "RUNNING" else "UPDATING",
        "message": "",
        "target_num_replicas": replicas,
        "replicas": [{"state": "RUNNING"}] * replicas,
    }
    return {
        "name": name,
        "status": application.status,
        "message": "ImportError" if application.status == "DEPLOY_FAILED" else "",
        "route_prefix": application.config.get("route_prefix", "/"),
        "last_deployed_time_s": application.deployed_at,
        "deployed_app_config": application.config,
        "source": "declarative",
        "deployments": {"Model": deployment} if application.running else {},
    }
