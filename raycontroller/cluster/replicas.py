"""A group's Pods as replicas, and the places that new Pods take.

A multi-host index names a set of machines to the accelerators' runtime, so it is never given out
while a Pod that had it still exists. A single worker's index is reused at once.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice

from raycontroller.api.cluster import WorkerGroupSpec
from raycontroller.api.names import suffix
from raycontroller.api.views import Pod
from raycontroller.cluster import marks
from raycontroller.cluster.census import Members, age_order

_NAME_PREFIX_LENGTH = 57
"""Leaves room for a dash and a suffix in a label's 63 characters."""


@dataclass(slots=True)
class Replica:
    pods: list[Pod]
    """Not the terminating ones. Never empty."""
    hosts: int = 1
    """How many it should have."""
    name: str = ""
    has_terminating: bool = False
    twins: list[Pod] = field(default_factory=list)
    """Second Pods for a host, not among `pods`: a create that was given up on landed after all."""

    @property
    def is_leaving(self) -> bool:
        return self.has_terminating and len(self._present) < self.hosts

    @property
    def index(self) -> int | None:
        return _number(self.pods[0], marks.REPLICA_INDEX)

    @property
    def is_ready(self) -> bool:
        return len(self.pods) == self.hosts and all(pod.ready for pod in self.pods)

    @property
    def is_draining(self) -> bool:
        return any(marks.DRAIN in pod.metadata.annotations for pod in self.pods)

    @property
    def missing_hosts(self) -> list[int]:
        present = self._present
        return [host for host in range(self.hosts) if host not in present] if self.name else []

    @property
    def _present(self) -> set[int]:
        numbers = (_number(pod, marks.HOST_INDEX) for pod in self.pods)
        return {host for host in numbers if host is not None and host < self.hosts}

    def is_broken(self, *, refused: bool) -> bool:
        """Whether it must go whole. One whose creation was merely cut short is finished instead."""
        if self.hosts == 1:
            return False
        present = self._present
        if self.is_leaving or not self.name or len(present) != len(self.pods):
            return True
        if len(present) == self.hosts or refused:
            return False
        # Hosts are created in order, so if the last one exists, the others once did.
        started = any(pod.status.phase not in ("", "Pending") for pod in self.pods)
        return started or self.hosts - 1 in present


def of(group: WorkerGroupSpec, members: Members) -> list[Replica]:
    """Multi-host replicas that are whole come first, then those that work, then the oldest."""
    pods = [*members.alive, *members.dead]
    if _hosts(group, members) == 1:
        return [Replica([pod]) for pod in pods]
    leaving = {pod.metadata.labels.get(marks.REPLICA_NAME) for pod in members.terminating}
    found: dict[str, Replica] = {}
    taken: set[tuple[str, int | None]] = set()
    for pod in sorted(pods, key=lambda pod: (not pod.ready, age_order(pod))):
        name = pod.metadata.labels.get(marks.REPLICA_NAME, "")
        key = name or pod.metadata.name
        replica = found.setdefault(key, Replica([], group.num_of_hosts, name, name in leaving))
        place = (key, _number(pod, marks.HOST_INDEX))
        (replica.twins if place in taken else replica.pods).append(pod)
        taken.add(place)
    return sorted(found.values(), key=lambda replica: len(replica.pods) < replica.hosts)


def wanted(group: WorkerGroupSpec, members: Members) -> int:
    return group.desired_pods // _hosts(group, members)


def vacancies(
    group: WorkerGroupSpec, members: Members, kept: Sequence[Replica], most: int, entropy: bytes
) -> tuple[list[dict[str, str]], bool]:
    """The labels of about `most` new Pods, and whether others wait for an index to be freed."""
    hosts = _hosts(group, members)
    taken = {replica.index for replica in kept}
    free = (index for index in count() if index not in taken)
    lacking = islice(free, max(wanted(group, members) - len(kept), 0))
    if hosts == 1:
        return [{marks.REPLICA_INDEX: str(index)} for index in islice(lacking, most)], False

    places: list[dict[str, str]] = []
    holders: dict[int | None, set[str]] = defaultdict(set)
    for pod in members.all:
        name = pod.metadata.labels.get(marks.REPLICA_NAME, "")
        holders[_number(pod, marks.REPLICA_INDEX)].add(name)
    held = False
    for replica in kept:
        if len(places) < most and not replica.is_leaving and (missing := replica.missing_hosts):
            if len(holders[replica.index]) > 1:
                held = True
            else:
                places += _places(replica.name, replica.index or 0, missing)
    for index in lacking:
        if index in holders:
            held = True
        elif len(places) < most:
            ending = suffix(entropy + f"{group.group_name}/{index}".encode())
            name = f"{group.group_name[:_NAME_PREFIX_LENGTH]}-{ending}"
            places += _places(name, index, range(hosts))
    return places, held


def _places(name: str, index: int, hosts: Sequence[int]) -> Iterator[dict[str, str]]:
    for host in hosts:
        yield {
            marks.REPLICA_NAME: name,
            marks.REPLICA_INDEX: str(index),
            marks.HOST_INDEX: str(host),
        }


def _hosts(group: WorkerGroupSpec, members: Members) -> int:
    """KubeRay can be set not to label replicas. Its Pods are then only counted, as it did."""
    adopted = members.by_template.get("", ()) if group.num_of_hosts > 1 else ()
    unlabelled = any(marks.REPLICA_NAME not in pod.metadata.labels for pod in adopted)
    return 1 if unlabelled else group.num_of_hosts


def _number(pod: Pod, label: str) -> int | None:
    text = pod.metadata.labels.get(label, "")
    return int(text) if text.isdecimal() else None
