"""Services whose names outlast the clusters behind them: those of a RayJob or a RayService."""

from collections.abc import Collection, Mapping

from raycontroller.api import labels, names
from raycontroller.kube.objects import Document, Json
from raycontroller.kube.resources import SERVICE, Resource
from raycontroller.runtime.children import converge, owner_reference
from raycontroller.runtime.plan import Step, Target

# The API server gives each Service its own, so they are not copied from one to another.
_ALLOCATED = ("clusterIP", "clusterIPs", "ipFamilies", "healthCheckNodePort", "nodePort")


def head(
    resource: Resource,
    owner: Target,
    original: Document,
    existing: Document | None,
    annotations: Mapping[str, str],
    without: Collection[str] = (),
) -> list[Step]:
    """Keeps the owner's head Service a copy of a cluster's, `without` those fields of its spec."""

    def copy(fields: Json) -> Json:
        return {k: v for k, v in fields.items() if k not in _ALLOCATED and k not in without}

    given = original.part("spec")
    spec = copy(given) | {"ports": [copy(port) for port in given.get("ports", ())]}
    has_address = existing and not _is_headless(existing.part("spec"))
    if _is_headless(given) and not has_address:  # Clients may have come to rely on one.
        spec["clusterIP"] = "None"
    metadata = {
        "name": names.default_head_service(owner.name),
        "namespace": original.metadata.namespace,
        "labels": labels.origin(resource.kind, owner.name)
        | {labels.NODE_TYPE: labels.HEAD, labels.IDENTIFIER: f"{owner.name}-head"},
        "annotations": dict(annotations),
        "ownerReferences": [owner_reference(resource, owner)],
    }
    return keep(metadata, spec, existing, owner.uid)


def keep(metadata: Json, spec: Json, existing: Document | None, owner_uid: str) -> list[Step]:
    """As `converge`, but one that must gain or lose its address is deleted: no edit can do that."""
    if existing and _is_headless(existing.part("spec")) != _is_headless(spec):
        return converge(SERVICE, None, existing, owner_uid)
    wanted = {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}
    return converge(SERVICE, wanted, existing, owner_uid)


def _is_headless(spec: Json) -> bool:
    return spec.get("clusterIP") == "None"
