"""The declaration of a cache: which objects, and how much of each."""

from dataclasses import dataclass

from raycontroller.kube.objects import Decode, Object
from raycontroller.kube.resources import Resource
from raycontroller.kube.selectors import Selector


@dataclass(frozen=True, eq=False)
class Source[ObjectT: Object]:
    """Reconcilers that name the same value share one cache, so declare each source once."""

    resource: Resource
    decode: Decode[ObjectT]
    selector: Selector | None = None
    """Watch only these. Absence from the cache then proves nothing about other objects."""
    indexed: tuple[str, ...] = ()
    """Labels to look objects up by. Names and controlling owners are always indexed."""
    optional: bool = False
    """The API may be missing or forbidden, now or later, without stopping the operator."""
