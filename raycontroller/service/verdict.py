"""The `UpToDate` condition: whether the spec is what is being served, and if not, why not."""

from dataclasses import dataclass

from raycontroller.api.conditions import find
from raycontroller.api.service import RayService
from raycontroller.service import services
from raycontroller.service.config import ServeConfig
from raycontroller.service.delivery import Delivery, complaint, refusal
from raycontroller.service.observed import Cluster

UP_TO_DATE = "UpToDate"

REFUSED = "ServeConfigRefused"
INVALID_CONFIG = "InvalidServeConfig"
RESTORED = "LastGoodConfigRestored"
DEPLOY_FAILED = "DeployFailed"
UNHEALTHY = "ApplicationUnhealthy"
NO_ROOM = "NoRoom"
NO_SERVE_PORT = "NoServePort"
NO_GATEWAY_API = "GatewayAPIMissing"
UPGRADE_DISABLED = "UpgradeDisabled"
VALIDATION_FAILED = "ValidationFailed"

NEED_A_PERSON = frozenset(
    {
        *(REFUSED, INVALID_CONFIG, RESTORED, DEPLOY_FAILED, NO_SERVE_PORT),
        *(NO_GATEWAY_API, UPGRADE_DISABLED, VALIDATION_FAILED),
    }
)
"""Reasons that waiting does not mend."""


@dataclass(frozen=True, slots=True)
class Verdict:
    reason: str
    message: str


def standing(service: RayService) -> Verdict | None:
    """The one in the status, if it was reached for this spec."""
    condition = find(service.status.conditions, UP_TO_DATE)
    if condition is None or condition.observed_generation != service.metadata.generation:
        return None
    return Verdict(condition.reason, condition.message)


def refused(service: RayService, cluster: Cluster, config: ServeConfig) -> Verdict | None:
    """The condition is also the memory that keeps a refused config from being sent again."""
    subject = f"Serve on RayCluster {cluster.name} refused spec.serveConfigV2 ({config.digest})."
    condition = find(service.status.conditions, UP_TO_DATE)
    if condition and condition.message.startswith(subject):
        return Verdict(REFUSED, condition.message)
    answer = refusal(cluster, config)
    return Verdict(REFUSED, f"{subject} {answer}") if answer else None


def of_cluster(
    service: RayService, cluster: Cluster, delivery: Delivery, *, incremental: bool
) -> Verdict | None:
    """What keeps the cluster from serving the spec's config. None if nothing does."""
    name, report = f"RayCluster {cluster.name}", cluster.report
    if not services.serve_ports(cluster, None if incremental else service.spec.serve_service):
        return Verdict(NO_SERVE_PORT, "The head declares ports, but none named serve; add one")
    if delivery.given_up is not None:
        return Verdict(RESTORED, f"{name} is back on its last good config. {delivery.given_up}")
    if report and delivery.current:
        if report.running and services.takes_requests(service, cluster):
            return None
        if not report.applications:
            return Verdict(INVALID_CONFIG, "spec.serveConfigV2 lists no application")
        for status, reason in (("DEPLOY_FAILED", DEPLOY_FAILED), ("UNHEALTHY", UNHEALTHY)):
            if broken := report.having(status):
                return Verdict(reason, f"On {name}: {complaint(broken[0])}")
    elif report:
        return Verdict("SendingServeConfig", f"The Serve config is being sent to {name}")

    if report and report.running:
        return Verdict("NoReadyEndpoints", f"No Pod of {name} takes requests yet{_cause(cluster)}")
    if shortage := cluster.shortage:
        return Verdict(NO_ROOM, f"There is no room for {name}: {shortage.message}")
    if report:
        waiting = next(each for each in report.applications if each.status != "RUNNING")
        return Verdict("Deploying", f"On {name}: {complaint(waiting)}{_cause(cluster)}")
    if cluster.serve_query and cluster.head and cluster.head.ready:
        if cluster.serve is None:
            return Verdict("AskingServe", f"Serve on {name} is being asked what it runs")
        return Verdict("ServeUnreachable", f"Serve on {name} is silent: {cluster.serve.error}")
    return Verdict("ClusterNotReady", f"{name} is not ready{_cause(cluster)}")


def _cause(cluster: Cluster) -> str:
    ready = find(cluster.resource.status.conditions, "Ready")
    return f". {ready.message}" if ready and ready.status == "False" and ready.message else ""
