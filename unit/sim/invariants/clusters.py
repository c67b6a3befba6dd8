"""One head at most, no more workers than asked for, and no healthy Pod deleted without cause."""

from raycontroller.api import labels
from raycontroller.api.annotations import ROLLING_UPDATE
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD
from unit.sim.apiserver import Change
from unit.sim.documents import dig
from unit.sim.faults import LATE
from unit.sim.invariants.base import Invariants, by_operator, deletes
from unit.sim.standin import ended, is_true, label_of, name_of, owner_of, terminating, uid_of
from unit.sim.world import OPERATOR, World

REPLICA = "ray.io/worker-group-replica-name"
HOST = "ray.io/replica-host-index"
PLACE = (labels.GROUP, "ray.io/worker-group-replica-index", HOST)


class ClusterInvariants(Invariants):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._born_in: dict[str, int] = {}
        """The oldest generation of its cluster that a Pod can have been built from."""
        self._lost: dict[str, Json] = {}
        """What the operator may not know yet: Pods that failed or went, and late hosts."""
        self._late: set[str] = set()
        """Pods whose creation landed late: a surplus that nothing could have foreseen."""
        self._heads: set[str] = set()
        self._ghosts: set[str] = set()
        """Heads that landed late under the name of one that had come and gone."""

    def check(self, change: Change) -> None:
        pod = change.item
        if change.resource != POD or not self.versions(cluster := owner_of(pod)):
            return
        if not change.old:
            self._born_in[uid_of(pod)] = self.in_view(cluster)[0]["metadata"]["generation"]
            # No name can refuse a create that outlasts the whole life of the head it repeated.
            if _is_head(pod) and change.actor == LATE and name_of(pod) in self._heads:
                self._ghosts.add(uid_of(pod))
            if _is_head(pod):
                self._heads.add(name_of(pod))
            pods = (p for p in self._pods(cluster) if uid_of(p) not in self._ghosts)
            heads = [p for p in pods if _is_head(p) and not ended(p)]
            self.require(len(heads) <= 1, f"two heads: {', '.join(map(name_of, heads))}")
            if change.actor == LATE:
                self._late.add(uid_of(pod))
                self._born_in[uid_of(pod)] = 0
                if label_of(pod, REPLICA):
                    self._lost[uid_of(pod)] = pod
            elif label_of(pod, labels.NODE_TYPE) == labels.WORKER:
                if label_of(pod, REPLICA):
                    self._require_vacancy(pod, cluster)
                self._require_room(pod, cluster)
                self._forget_losses(pod)
        elif not by_operator(change):
            if deletes(change) or (_broken(pod) and not terminating(pod)):
                self._lost[uid_of(pod)] = pod
        # A delete that lands late had its cause when it was sent.
        elif change.actor == OPERATOR and deletes(change):
            self.require(
                _broken(change.old)
                or self._is_doubled(change.old, cluster)
                or self._has_cause(change.old, cluster),
                f"healthy Pod {name_of(pod)} was deleted without cause",
            )

    def _pods(self, cluster: str) -> list[Json]:
        return [item for resource, item in self.server.dependents(cluster) if resource == POD]

    def _is_doubled(self, pod: Json, cluster: str) -> bool:
        """Of two Pods in one place, one of which landed late, either may go until it works."""
        labelled = pod["metadata"]["labels"]
        peers = [p for p in self._pods(cluster) if p["metadata"]["labels"] == labelled]
        late = {uid_of(p) for p in [pod, *peers]} & self._late
        others = [p for p in peers if uid_of(p) != uid_of(pod)]
        # Nothing tells two working hosts or heads apart but their age, which is in whole seconds.
        placed = label_of(pod, REPLICA) or _is_head(pod)
        younger = placed and any(_born(pod) >= _born(p) for p in others)
        spare = uid_of(pod) in late or not is_true(pod, "Ready") or younger
        return bool(late and others and spare)

    def _require_room(self, pod: Json, cluster: str) -> None:
        name = label_of(pod, labels.GROUP)
        groups = [group for s in self.in_view(cluster) if (group := _group(s["spec"], name))]
        most = max((_replicas(group) * group["numOfHosts"] for group in groups), default=0)
        working = [
            peer
            for peer in self._pods(cluster)
            if label_of(peer, labels.GROUP) == name
            and not (terminating(peer) or uid_of(peer) in self._late or self._doomed(peer, cluster))
        ]
        self.require(len(working) <= most, f"Pod {name_of(pod)} is one more than was asked for")

    def _require_vacancy(self, pod: Json, cluster: str) -> None:
        holders = [
            name_of(peer)
            for peer in self._pods(cluster)
            if all(label_of(peer, key) == label_of(pod, key) for key in PLACE)
            and not (ended(peer) or uid_of(peer) in self._late)
        ]
        self.require(len(holders) == 1, f"two hosts in one place: {', '.join(holders)}")

    def _forget_losses(self, new: Json) -> None:
        """Whoever has seen this Pod has seen its group's earlier losses, so they excuse no more."""
        self._lost = {
            uid: pod
            for uid, pod in self._lost.items()
            if owner_of(pod) != owner_of(new)
            or label_of(pod, labels.GROUP) != label_of(new, labels.GROUP)
        }

    def _doomed(self, pod: Json, cluster: str) -> bool:
        """Its replacement need not wait for a deletion that is failing."""
        groups = (_group(s["spec"], label_of(pod, labels.GROUP)) for s in self.in_view(cluster))
        return any(self._must_go(pod, cluster, group) for group in groups if group)

    def _must_go(self, pod: Json, cluster: str, group: Json) -> bool:
        """Whether its replica is named for deletion, has failed, or lacks a host."""
        unit = [pod]
        if replica := label_of(pod, REPLICA):
            fellows = (p for p in self._pods(cluster) if label_of(p, REPLICA) == replica)
            unit += (p for p in fellows if not terminating(p))
            hosts = {label_of(p, HOST) for p in unit if uid_of(p) not in self._lost}
            if len(hosts) < group["numOfHosts"]:
                return True
        named = dig(group, "scaleStrategy.workersToDelete", ())
        return any(_broken(p) or name_of(p) in named for p in unit)

    def _has_cause(self, pod: Json, cluster: str) -> bool:
        states = self.in_view(cluster)
        if not self.server.by_uid(cluster) or self._outdated(pod, cluster):
            return True
        for state in states:
            suspended = state["spec"].get("suspend") or state["spec"].get("idleSuspend")
            if suspended or is_true(state, "RayClusterSuspending") or terminating(state):
                return True
        return not _is_head(pod) and any(self._unwanted(pod, cluster, s["spec"]) for s in states)

    def _outdated(self, pod: Json, cluster: str) -> bool:
        states = self.versions(cluster, self._born_in.get(uid_of(pod), 0))
        if any(dig(state, "spec.upgradeStrategy.type") == "Recreate" for state in states):
            return len({str(_images(state["spec"])) for state in states}) > 1
        rolling = (s for s in states if ROLLING_UPDATE.key in dig(s, "metadata.annotations", {}))
        groups = [_group(state["spec"], label_of(pod, labels.GROUP)) for state in rolling]
        return any(_image(group["template"]) != _image(pod) for group in groups if group)

    def _unwanted(self, pod: Json, cluster: str, spec: Json) -> bool:
        name = label_of(pod, labels.GROUP)
        group = _group(spec, name)
        if not group or group.get("suspend") or self._must_go(pod, cluster, group):
            return True
        lost = [p for p in self._lost.values() if owner_of(p) == cluster]
        living = [p for p in self._pods(cluster) if not terminating(p)]
        peers = (p for p in [*lost, *living, pod] if label_of(p, labels.GROUP) == name)
        return len({label_of(p, REPLICA) or name_of(p) for p in peers}) > _replicas(group)


def _group(spec: Json, name: str | None) -> Json | None:
    return next((g for g in spec.get("workerGroupSpecs", ()) if g["groupName"] == name), None)


def _replicas(group: Json) -> int:
    return min(max(group["replicas"], group["minReplicas"]), group["maxReplicas"])


def _born(pod: Json) -> str:
    return pod["metadata"]["creationTimestamp"]


def _is_head(pod: Json) -> bool:
    return label_of(pod, labels.NODE_TYPE) == labels.HEAD


def _broken(pod: Json) -> bool:
    ray = pod["spec"]["containers"][0]["name"]
    statuses = pod["status"].get("containerStatuses", ())
    return ended(pod) or any(s["name"] == ray and "terminated" in s["state"] for s in statuses)


def _images(spec: Json) -> list[object]:
    groups = [spec["headGroupSpec"], *spec.get("workerGroupSpecs", ())]
    return [_image(group["template"]) for group in groups]


def _image(pod: Json) -> object:
    return dig(pod, "spec.containers.0.image")
