"""A valid spec's Pods, group by group, and how much they ask for.

Amounts come from the templates, so containers that the operator adds are not counted.
"""

from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from raycontroller.api import labels, quantity
from raycontroller.api.cluster import RayClusterSpec
from raycontroller.api.meta import Json


class Share(NamedTuple):
    """So many Pods of one group."""

    group: str
    pods: int
    pod_spec: Json


def shares_of(spec: RayClusterSpec, *, least: bool) -> Iterator[Share]:
    """As many Pods as are wanted now, or as few as the cluster may shrink to."""
    yield Share(labels.HEAD_GROUP, 1, spec.head_group_spec.template["spec"])
    for group in spec.worker_group_specs:
        pods = group.min_replicas * group.num_of_hosts if least else group.desired_pods
        yield Share(group.group_name, 0 if group.suspend else pods, group.template["spec"])


def members(shares: Iterable[Share]) -> int:
    return sum(share.pods for share in shares)


def resources(shares: Iterable[Share], heading: Callable[[str], str] = str) -> dict[str, str]:
    """Requests, or else limits, summed and written as the API server would write them.

    Resources to which `heading` gives the same name are summed together.
    """
    sums: dict[str, Decimal] = {}
    binary: dict[str, bool] = {}
    for share in shares:
        for container in share.pod_spec["containers"] if share.pods else ():
            asked = container.get("resources", {})
            for resource, amount in (asked.get("limits", {}) | asked.get("requests", {})).items():
                name = heading(resource)
                sums[name] = sums.get(name, Decimal()) + quantity.parse(amount) * share.pods
                binary.setdefault(name, quantity.is_binary(amount))
    return {name: quantity.format(sums[name], binary=binary[name]) for name in sorted(sums)}
