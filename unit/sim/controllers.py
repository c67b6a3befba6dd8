"""Stand-ins for the Job and EndpointSlice controllers, and for a Gateway API implementation."""

from collections import defaultdict

from raycontroller.kube.objects import Json, Meta
from raycontroller.kube.resources import ENDPOINT_SLICE, JOB, POD, SERVICE, Resource
from raycontroller.runtime.children import owner_reference
from unit.sim.apiserver import ApiServer, Change
from unit.sim.documents import ApiError, dig, merged, selector_of
from unit.sim.standin import (
    StandIn,
    condition,
    ended,
    is_true,
    name_of,
    owner_of,
    terminating,
    uid_of,
)

GATEWAY = Resource("gateway.networking.k8s.io/v1", "gateways", "Gateway")
HTTP_ROUTE = Resource("gateway.networking.k8s.io/v1", "httproutes", "HTTPRoute")


def owned_by(resource: Resource, owner: Json) -> Json:
    return {"ownerReferences": [owner_reference(resource, Meta(name_of(owner), uid=uid_of(owner)))]}


class JobController(StandIn):
    """One Pod at a time. A Pod that is deleted counts as failed, as it does in Kubernetes."""

    kinds = ("Job", "Pod")

    def __init__(self, server: ApiServer) -> None:
        super().__init__(server)
        self._outcomes: dict[str | None, dict[str, bool | None]] = defaultdict(dict)
        server.listeners.append(self._count)

    def _count(self, change: Change) -> None:
        pod = change.item
        if change.resource == POD and (pods := self._outcomes.get(owner_of(pod))) is not None:
            over = ended(pod) or terminating(pod) or not change.new
            if pods.get(uid_of(pod)) is None:
                pods[uid_of(pod)] = pod["status"]["phase"] == "Succeeded" if over else None

    def sync(self) -> None:
        for job in self.server.list(JOB):
            if terminating(job) or is_true(job, "Complete") or is_true(job, "Failed"):
                continue
            outcomes = list(self._outcomes[uid_of(job)].values())
            status = {"failed": outcomes.count(False), "succeeded": outcomes.count(True)}
            if status["succeeded"]:
                status["conditions"] = [condition(job, "Complete", True)]
            elif status["failed"] > job["spec"]["backoffLimit"]:
                why = {"reason": "BackoffLimitExceeded", "message": "Job has reached its limit"}
                status["conditions"] = [condition(job, "Failed", True, **why)]
            elif job["spec"].get("activeDeadlineSeconds") == 1:  # The only one ever set.
                for _, pod in self.server.dependents(uid_of(job)):
                    if not ended(pod):
                        self.server.delete(POD, name_of(pod))
                status["conditions"] = [condition(job, "Failed", True, reason="DeadlineExceeded")]
            elif not job["spec"].get("suspend"):
                status["active"] = int(None in outcomes or self._start_pod(job))
            self.set_status(JOB, job, status)

    def _start_pod(self, job: Json) -> bool:
        """False if it is refused, as by a quota. The next change to a Pod brings another try."""
        meta = {"name": None, "generateName": f"{name_of(job)}-"} | owned_by(JOB, job)
        try:
            self.server.create(POD, merged(job["spec"]["template"], {"metadata": meta}))
        except ApiError:
            return False
        return True


class EndpointSliceController(StandIn):
    kinds = ("Service", "Pod")

    def sync(self) -> None:
        for service in self.server.list(SERVICE):
            if terminating(service) or not service["spec"].get("selector"):
                continue
            pods = self.server.list(POD, selector_of(service["spec"]["selector"]))
            always = service["spec"].get("publishNotReadyAddresses", False)
            endpoints = [
                {
                    "addresses": [pod["status"]["podIP"]],
                    "targetRef": {"kind": "Pod", "name": name_of(pod), "uid": uid_of(pod)},
                    "conditions": {
                        "ready": always or (is_true(pod, "Ready") and not terminating(pod)),
                        "serving": is_true(pod, "Ready"),
                        "terminating": terminating(pod),
                    },
                }
                for pod in pods
                if dig(pod, "status.podIP") and not ended(pod)
            ]
            name = f"{name_of(service)}-{uid_of(service)[:5]}"
            if held := self.server.get(ENDPOINT_SLICE, name):
                if held["endpoints"] != endpoints:
                    self.server.patch(ENDPOINT_SLICE, name, {"endpoints": endpoints})
                continue
            labels = dig(service, "metadata.labels", {}) | {
                "kubernetes.io/service-name": name_of(service),
                "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
            }
            meta = {"name": name, "labels": labels} | owned_by(SERVICE, service)
            body = {"metadata": meta, "addressType": "IPv4", "endpoints": endpoints}
            self.server.create(ENDPOINT_SLICE, body)


class GatewayController(StandIn):
    kinds = ("Gateway", "HTTPRoute", "Service")

    def sync(self) -> None:
        for gateway in self.server.list(GATEWAY):
            conditions = _judged(gateway, Accepted=True, Programmed=True)
            self.set_status(GATEWAY, gateway, {"conditions": conditions})
        for route in self.server.list(HTTP_ROUTE):
            backends = dig(route, "spec.rules.0.backendRefs", ())
            resolved = all(self.server.get(SERVICE, backend["name"]) for backend in backends)
            conditions = _judged(route, Accepted=True, ResolvedRefs=resolved)
            parents = [
                {"parentRef": parent, "controllerName": "example.com/g", "conditions": conditions}
                for parent in route["spec"]["parentRefs"]
                if self.server.get(GATEWAY, parent["name"])
            ]
            self.set_status(HTTP_ROUTE, route, {"parents": parents})


def _judged(item: Json, **verdicts: bool) -> list[Json]:
    meta = item["metadata"]
    when = {
        "observedGeneration": meta["generation"],
        "lastTransitionTime": meta["creationTimestamp"],
    }
    return [
        {"type": type, "status": str(holds), "reason": type, "message": ""} | when
        for type, holds in verdicts.items()
    ]
