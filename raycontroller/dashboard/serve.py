"""Ray Serve's REST API, and the health check of its proxy."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import msgspec

from raycontroller.api.conditions import clip
from raycontroller.dashboard.exchange import Ask, RayCall, RayQuery, Rejected, Reply

APPLICATIONS_PATH = "/api/serve/applications/"
DEPLOY_SECONDS = 90.0
"""The first config starts Serve, which waits up to 60 s for its proxies before it answers."""
HEALTH_SECONDS = 5.0
"""A proxy answers from its own event loop, so one that takes this long is serving nobody."""


@dataclass(frozen=True, slots=True)
class Deployment:
    name: str
    status: str
    message: str = ""
    shedding: bool = False
    """It still has more replicas than it wants."""


@dataclass(frozen=True, slots=True)
class Application:
    name: str
    status: str
    message: str = ""
    deployments: tuple[Deployment, ...] = ()
    config: dict[str, Any] | None = field(default=None, repr=False)
    """Its part of the last config, as Serve understood it. None while it is being deleted."""


@dataclass(frozen=True, slots=True)
class Report:
    """What Serve says of the applications that came from a config."""

    applications: tuple[Application, ...] = ()
    config_id: str | None = None
    """As in the last config. Older versions of Ray, 2.55 among them, never give one."""
    target_capacity: float | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """The settings that Serve was started with, under their names in a config."""

    @property
    def running(self) -> bool:
        return bool(self.applications) and all(a.status == "RUNNING" for a in self.applications)

    @property
    def shedding(self) -> bool:
        return any(d.shedding for a in self.applications for d in a.deployments)

    def having(self, status: str) -> list[Application]:
        return [application for application in self.applications if application.status == status]


class _Deployment(msgspec.Struct):
    status: str = ""
    message: str = ""
    target_num_replicas: int = 0
    replicas: tuple[msgspec.Raw, ...] = ()


class _Application(msgspec.Struct):
    status: str = ""
    message: str = ""
    deployed_app_config: dict[str, Any] | None = None
    deployments: dict[str, _Deployment] = {}


class _Details(msgspec.Struct):
    applications: dict[str, _Application]
    applied_config_id: str | None = None
    target_capacity: float | None = None
    proxy_location: str | None = None
    http_options: dict[str, Any] | None = None
    grpc_options: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class GetApplications(RayQuery[Report]):
    def ask(self) -> Ask:
        return Ask("GET", APPLICATIONS_PATH, {"api_type": "declarative"})

    def read(self, reply: Reply) -> Report:
        details = reply.decode(_Details)
        options = ("proxy_location", "http_options", "grpc_options")
        return Report(
            tuple(_application(*each) for each in sorted(details.applications.items())),
            details.applied_config_id,
            details.target_capacity,
            {name: value for name in options if (value := getattr(details, name))},
        )


def _application(name: str, details: _Application) -> Application:
    deployments = tuple(
        Deployment(name, d.status, clip(d.message), len(d.replicas) > d.target_num_replicas)
        for name, d in sorted(details.deployments.items())
    )
    config = details.deployed_app_config
    return Application(
        name or "default", details.status, clip(details.message), deployments, config
    )


class ConfigRefused(Rejected):
    """Serve has judged the config itself, and would judge it the same again."""


@dataclass(frozen=True, slots=True)
class PutApplications(RayCall):
    """Success means that Serve has accepted the config, not that it runs."""

    slow: ClassVar[bool] = True

    config: dict[str, Any] = field(repr=False)
    digest: str = ""
    """Lets the sender know the config again. It is not sent."""

    def ask(self) -> Ask:
        return Ask("PUT", APPLICATIONS_PATH, json=self.config, seconds=DEPLOY_SECONDS)

    def read(self, reply: Reply) -> None:
        # A task that failed in Serve's controller, as when the GCS is away, is a 400 too.
        if reply.status == 400 and b"ray::" not in reply.body:
            raise ConfigRefused(reply.status, clip(reply.body.decode(errors="replace").strip()))
        reply.require_success()


@dataclass(frozen=True, slots=True)
class ProxyHealth(RayQuery[bool]):
    """False while the proxy has no routes yet, or is draining."""

    def ask(self) -> Ask:
        return Ask("GET", "/-/healthz", seconds=HEALTH_SECONDS)

    def read(self, reply: Reply) -> bool:
        return reply.status == 200
