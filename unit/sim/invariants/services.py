"""Traffic moves only to a cluster that is ready, and the cluster that has it is not deleted."""

import yaml

from raycontroller.api import labels
from raycontroller.api.annotations import STOP_OLD_CLUSTER_AFTER
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD, SERVICE
from unit.sim.apiserver import Change
from unit.sim.controllers import HTTP_ROUTE
from unit.sim.documents import dig, selector_of
from unit.sim.faults import LATE
from unit.sim.invariants.base import Invariants, by_operator, deletes
from unit.sim.standin import is_true, name_of, owner_of, terminating, uid_of
from unit.sim.world import OPERATOR, World


def destinations(world: World, name: str) -> list[str]:
    """The names of the clusters that a RayService's requests go to."""
    route = world.server.get(HTTP_ROUTE, f"{name}-httproute")
    return list(_shares(world, route or world.server.get(SERVICE, f"{name}-serve-svc")))


def answers(world: World, cluster_name: str) -> bool:
    """Whether a request sent to that cluster now would succeed."""
    pods = world.server.list(POD, selector_of({labels.CLUSTER: cluster_name, labels.SERVE: "true"}))
    return any(
        is_true(pod, "Ready") and not terminating(pod) and world.ray.answers(owner_of(pod))
        for pod in pods
    )


def _shares(world: World, entry: Json | None) -> dict[str, int]:
    """The weight that a route or a Service gives to each cluster, where it is above zero."""
    weighted = [(entry, 1)]
    if entry and entry["kind"] == "HTTPRoute":
        backends = dig(entry, "spec.rules.0.backendRefs", ())
        weighted = [(world.server.get(SERVICE, b["name"]), b.get("weight", 1)) for b in backends]
    selectors = [(dig(service, "spec.selector", {}), weight) for service, weight in weighted]
    return {s[labels.CLUSTER]: weight for s, weight in selectors if weight and labels.SERVE in s}


def _import_paths(config: Json) -> list[str]:
    return [application["import_path"] for application in config.get("applications", ())]


class ServiceInvariants(Invariants):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._served: dict[str, list[str]] = {}
        """What each cluster ran when it was last ready. Nobody can know of a failure at once."""

    def check(self, change: Change) -> None:
        for uid, head in self.world.ray.heads.items():
            if head.state.serve.ready and (cluster := self.server.by_uid(uid)):
                name, running = name_of(cluster), _import_paths(head.state.serve.config)
                if self._served.get(name) != running and answers(self.world, name):
                    self._served[name] = running
        service = self.server.by_uid(owner_of(change.item))
        if not (by_operator(change) and service and service["kind"] == "RayService"):
            return
        if change.resource == RAY_CLUSTER:
            if change.actor == OPERATOR and deletes(change):
                self._cluster_deleted(name_of(change.old), service)
        elif change.old and change.new:
            before = _shares(self.world, change.old)
            if any(answers(self.world, name) for name in before):
                for name, weight in _shares(self.world, change.new).items():
                    if weight > before.get(name, 0):
                        self._traffic_moved(name, service, late=change.actor == LATE)

    def _traffic_moved(self, name: str, service: Json, *, late: bool) -> None:
        self.require(name in self._served, f"traffic moved to unready {name}")
        states = self.in_view(uid_of(service))
        # A cluster that is rolled back to keeps its own config. A late move was right when sent.
        if late or any(dig(s, "status.activeServiceStatus.rayClusterName") == name for s in states):
            return
        texts = {state["spec"]["serveConfigV2"] for state in states}
        self.require(
            self._served.get(name) in [_import_paths(yaml.safe_load(text)) for text in texts],
            f"traffic moved to {name}, which runs another config",
        )

    def _cluster_deleted(self, name: str, service: Json) -> None:
        ending = any(
            terminating(state) or state["spec"].get("suspend") or is_true(state, "Suspending")
            for state in self.in_view(uid_of(service))
        )
        if STOP_OLD_CLUSTER_AFTER.key in dig(service, "metadata.annotations", {}):
            successor = dig(service, "status.pendingServiceStatus.rayClusterName")
            ending = ending or bool(successor and successor not in self._served)
        serving = name in destinations(self.world, name_of(service)) and answers(self.world, name)
        self.require(ending or not serving, f"cluster {name} was deleted while it had the traffic")
