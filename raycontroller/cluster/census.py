"""A cluster's Pods, sorted in one walk into what every decision needs.

At rest, a pass visits the Pods again only for what these lists cannot answer: multi-host replicas,
the names in `workersToDelete`, and the addresses in certificates.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from raycontroller.api import labels
from raycontroller.api.views import Pod
from raycontroller.association import AssociationOptions
from raycontroller.cluster import marks
from raycontroller.runtime.plan import Target


@dataclass(slots=True)
class Members:
    """The Pods of one group. Each is in exactly one of the first three lists."""

    alive: list[Pod] = field(default_factory=list)
    dead: list[Pod] = field(default_factory=list)
    """Ray has ended in these, and nothing will start it again."""
    terminating: list[Pod] = field(default_factory=list)

    unready: list[Pod] = field(default_factory=list)
    """Among `alive`, as are the rest."""
    draining: list[Pod] = field(default_factory=list)
    by_template: dict[str, list[Pod]] = field(default_factory=dict)
    """By the fingerprint that they were made from; "" where that is not known."""
    running: int = 0

    @property
    def all(self) -> list[Pod]:
        return [*self.alive, *self.dead, *self.terminating]

    @property
    def ready(self) -> int:
        return len(self.alive) - len(self.unready)

    def outdated(self, fingerprint: str) -> list[Pod]:
        known = self.by_template.items()
        return [pod for made, pods in known if made not in ("", fingerprint) for pod in pods]

    def add(self, pod: Pod) -> None:
        annotations = pod.metadata.annotations
        draining = marks.DRAIN in annotations
        if pod.metadata.deletion_timestamp:
            self.terminating.append(pod)
        # Ray exits once it has drained. That is no failure, and its fellow hosts may still be busy.
        elif has_ended(pod) and not draining:
            self.dead.append(pod)
        else:
            self.alive.append(pod)
            self.by_template.setdefault(annotations.get(marks.TEMPLATE_HASH, ""), []).append(pod)
            self.running += pod.status.phase == "Running"
            if not pod.ready:
                self.unready.append(pod)
            if draining:
                self.draining.append(pod)


def is_scheduled(pod: Pod) -> bool:
    scheduled = pod.condition("PodScheduled")
    return bool(scheduled and scheduled.status == "True")


def has_ended(pod: Pod) -> bool:
    if pod.status.phase in ("Failed", "Succeeded"):
        return True
    # A sidecar keeps the Pod Running after Ray has gone.
    ray = pod.ray_container if pod.spec.restart_policy == "Never" else None
    return bool(ray and ray.state.terminated)


@dataclass(slots=True)
class Census:
    head: Members = field(default_factory=Members)
    groups: dict[str, Members] = field(default_factory=dict)
    """Only those that have Pods, whether or not the spec still names them."""
    foreign_heads: list[Pod] = field(default_factory=list)
    """Labelled as this cluster's head, but controlled by something else."""
    size: int = 0

    def group(self, name: str) -> Members:
        return self.groups.get(name) or Members()

    def workers(self) -> Iterator[Pod]:
        for members in self.groups.values():
            yield from members.all

    @property
    def the_head(self) -> Pod | None:
        """The one to report: the oldest that is alive, failing that a dead or terminating one."""
        pods = self.head.alive or self.head.all
        return min(pods, key=age_order, default=None)


def age_order(pod: Pod) -> tuple[float, str]:
    """Oldest first."""
    created = pod.metadata.creation_timestamp
    return (created.timestamp() if created else 0, pod.metadata.name)


def take(labelled: Iterable[Pod], cluster: Target) -> Census:
    """`labelled` is every head and worker that bears the cluster's name."""
    census, association = Census(), AssociationOptions.all(cluster)
    for pod in labelled:
        meta = pod.metadata
        is_head = meta.labels[labels.NODE_TYPE] == labels.HEAD
        if association.is_stranger(pod):
            if is_head:
                census.foreign_heads.append(pod)
            continue
        census.size += 1
        if is_head:
            census.head.add(pod)
        else:
            name = meta.labels.get(labels.GROUP, "")
            (census.groups.get(name) or census.groups.setdefault(name, Members())).add(pod)
    return census
