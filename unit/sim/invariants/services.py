"""Traffic moves only to a cluster that is ready, and the cluster that has it is not deleted."""

from raycontroller.api import labels
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD, SERVICE
from unit.sim.apiserver import Change
from unit.sim.controllers import HTTP_ROUTE
from unit.sim.documents import dig, selector_of
from unit.sim.invariants.base import Invariants, by_operator, deletes
from unit.sim.standin import is_true, name_of, owner_of, terminating, uid_of
from unit.sim.world import OPERATOR, World


def destinations(world: World, name: str) -> list[str]:
    """The names of the clusters that a RayService's requests go to."""
    route = world.server.get(HTTP_ROUTE, f"{name}-httproute")
    return _routed(world, route or world.server.get(SERVICE, f"{name}-serve-svc"))


def answers(world: World, cluster_name: str) -> bool:
    """Whether a request sent to that cluster now would succeed."""
    pods = world.server.list(POD, selector_of({labels.CLUSTER: cluster_name, labels.SERVE: "true"}))
    return any(
        is_true(pod, "Ready") and not terminating(pod) and world.ray.answers(owner_of(pod))
        for pod in pods
    )


def _routed(world: World, entry: Json | None) -> list[str]:
    services = [entry]
    if entry and entry["kind"] == "HTTPRoute":
        backends = dig(entry, "spec.rules.0.backendRefs", ())
        services = [world.server.get(SERVICE, b["name"]) for b in backends if b.get("weight", 1)]
    selectors = [dig(service, "spec.selector", {}) for service in services]
    return [selector[labels.CLUSTER] for selector in selectors if labels.SERVE in selector]


class ServiceInvariants(Invariants):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._has_served: set[str] = set()
        """Clusters that were ready once. No operator can know that one has failed this instant."""

    def check(self, change: Change) -> None:
        for uid, head in self.world.ray.heads.items():
            if head.state.serve.ready and (cluster := self.server.by_uid(uid)):
                name = name_of(cluster)
                if name not in self._has_served and answers(self.world, name):
                    self._has_served.add(name)
        service = self.server.by_uid(owner_of(change.item))
        if not (by_operator(change) and service and service["kind"] == "RayService"):
            return
        if change.resource == RAY_CLUSTER:
            if change.actor == OPERATOR and deletes(change):
                self._cluster_deleted(name_of(change.old), service)
        elif change.old and change.new:
            before = _routed(self.world, change.old)
            if any(answers(self.world, name) for name in before):
                for name in set(_routed(self.world, change.new)) - set(before):
                    self.require(name in self._has_served, f"traffic moved to unready {name}")

    def _cluster_deleted(self, name: str, service: Json) -> None:
        ending = any(
            terminating(state) or state["spec"].get("suspend") or is_true(state, "Suspending")
            for state in self.in_view(uid_of(service))
        )
        serving = name in destinations(self.world, name_of(service)) and answers(self.world, name)
        self.require(ending or not serving, f"cluster {name} was deleted while it had the traffic")
