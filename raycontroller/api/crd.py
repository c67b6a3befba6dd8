"""The CustomResourceDefinitions, generated from the models.

Spelling out every field of a Pod would make them too large for `kubectl apply`, and would prune
the fields of newer Kubernetes versions. So an embedded Kubernetes type keeps what it is not told
about, and is described only as deep as it has defaults or rules for server-side apply. Those match
KubeRay's, so that the same manifest is stored the same under either set of CRDs.
"""

from raycontroller.api import quantity, yaml_writer
from raycontroller.api.kinds import KINDS, KINDS_WITH_OLD_VERSION, OLD_VERSION
from raycontroller.api.kubernetes_types import KEYWORDS, TYPE_NAME, OpenApi
from raycontroller.api.meta import API_VERSION, GROUP, VERSION, Json
from raycontroller.api.schema import schema_of


def _column(name: str, path: str, type: str = "string", *, wide: bool = False) -> Json:
    return {"name": name, "type": type, "jsonPath": path} | ({"priority": 1} if wide else {})


_AGE = _column("age", ".metadata.creationTimestamp", "date")
_COLUMNS = {
    "RayCluster": [
        _column("desired workers", ".status.desiredWorkerReplicas", "integer"),
        _column("available workers", ".status.availableWorkerReplicas", "integer"),
        _column("cpus", ".status.desiredCPU"),
        _column("memory", ".status.desiredMemory"),
        _column("gpus", ".status.desiredGPU"),
        _column("tpus", ".status.desiredTPU", wide=True),
        _column("status", ".status.state"),
        _AGE,
        _column("head pod IP", ".status.head.podIP", wide=True),
        _column("head service IP", ".status.head.serviceIP", wide=True),
        # Last, because it holds spaces: scripts that count columns still find the others.
        _column("message", '.status.conditions[?(@.type=="Ready")].message'),
    ],
    "RayJob": [
        _column("job status", ".status.jobStatus"),
        _column("deployment status", ".status.jobDeploymentStatus"),
        _column("ray cluster name", ".status.rayClusterName"),
        _column("start time", ".status.startTime"),
        _column("end time", ".status.endTime"),
        _AGE,
    ],
    "RayCronJob": [
        _column("schedule", ".spec.schedule"),
        _column("timezone", ".spec.timeZone"),
        _column("last schedule", ".status.lastScheduleTime", "date"),
        _AGE,
        _column("suspend", ".spec.suspend", "boolean"),
    ],
    "RayService": [
        _column("service status", ".status.serviceStatus"),
        _column("num serve endpoints", ".status.numServeEndpoints"),
    ],
}


# Described field by field: types with keywords, those on the way to them, and items of keyed lists.
_DESCRIBED = {
    *KEYWORDS,
    *("PodTemplateSpec", "Service", "Volume", "Probe", "EnvVar", "EnvVarSource"),
    *("VolumeMount", "VolumeDevice", "HostAlias", "PodResourceClaim", "ResourceClaim"),
    *("PodSchedulingGate", "TopologySpreadConstraint", "ObjectMeta"),
}
_KEEP_UNKNOWN = {"x-kubernetes-preserve-unknown-fields": True}


def _structural(schema: OpenApi) -> OpenApi:
    """The schema in the form that a CRD takes."""
    type_name = schema.get(TYPE_NAME)
    result = {key: value for key, value in schema.items() if key != TYPE_NAME and value != []}
    if type_name in ("Quantity", "IntOrString"):
        del result["type"]
        pattern = {"pattern": quantity.PATTERN} if type_name == "Quantity" else {}
        return result | {"x-kubernetes-int-or-string": True} | pattern
    if type_name and type_name not in _DESCRIBED:
        del result["properties"]
        result.pop("required", None)
    # Embedded metadata is cut down to labels, annotations and the like: a template must not be
    # able to name its Pods' owners.
    if type_name and type_name != "ObjectMeta":
        result |= _KEEP_UNKNOWN
    if "properties" in result:
        fields = result["properties"].items()
        result["properties"] = {name: _structural(held) for name, held in fields}
    for key in ("items", "additionalProperties"):
        if key in result:
            result[key] = _structural(result[key])
    # Kubernetes takes `cpu: 0.5`, but a CRD has no type for "a number or a string".
    if schema.get("additionalProperties", {}).get(TYPE_NAME) == "Quantity":
        result["additionalProperties"] = _KEEP_UNKNOWN
    return result


def _version(kind: str, version: str) -> Json:
    current = version == VERSION
    schema = _structural(schema_of(KINDS[kind], described=current))
    entry = {
        "name": version,
        "served": True,
        "storage": current,
        "subresources": {"status": {}},
        "additionalPrinterColumns": _COLUMNS[kind],
    }
    if not current:
        warning = f"{GROUP}/{version} {kind} is deprecated; use {API_VERSION} {kind}"
        entry |= {"deprecated": True, "deprecationWarning": warning}
    return entry | {"schema": {"openAPIV3Schema": {"description": KINDS[kind].__doc__} | schema}}


def definition(kind: str) -> Json:
    plural = KINDS[kind].plural
    versions = [VERSION, OLD_VERSION] if kind in KINDS_WITH_OLD_VERSION else [VERSION]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {
                "kind": kind,
                "listKind": f"{kind}List",
                "plural": plural,
                "singular": kind.lower(),
                "categories": ["all"],
            },
            "versions": [_version(kind, version) for version in versions],
        },
    }


def as_yaml(kind: str) -> str:
    """One document, with its leading `---`."""
    return yaml_writer.document(definition(kind), default_flow_style=None, width=120)
