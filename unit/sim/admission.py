"""Defaults and checks that the in-memory API server applies to each kind, on every write.

Only those that the operator's decisions rest on: this is no validator of Pods.
"""

import re
from base64 import b64encode
from collections.abc import Iterator

from raycontroller.kube.objects import Json
from raycontroller.kube.resources import Resource
from unit.sim.documents import conformed, dig, invalid, merged, schema_of

_SUBDOMAIN = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*")
_SERVICE_NAME = re.compile(r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?")
_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?")
ANNOTATION_BYTES = 256 * 1024


def admitted(resource: Resource, old: Json | None, new: Json, addresses: Iterator[str]) -> Json:
    """The object as it will be stored. `addresses` yields free cluster IPs."""
    if not old or new["metadata"] is not old["metadata"]:
        _check_metadata(resource, new["metadata"])
    if resource.api_version.startswith("ray.io/"):
        return _custom(resource.kind, old or {}, new)
    if resource.kind == "Secret":
        text = {k: b64encode(v.encode()).decode() for k, v in new.get("stringData", {}).items()}
        return merged({"type": "Opaque"} | new, {"stringData": None, "data": text})
    if old and new.get("spec") is old.get("spec"):
        return new
    match resource.kind:
        case "Pod":
            return _pod(old, new)
        case "Service":
            return new | {"spec": _service(new.get("spec", {}), old, addresses)}
        case "Job":
            return _job(old, new)
    return new


def _check_metadata(resource: Resource, meta: Json) -> None:
    name = meta["name"]
    subject = f'{resource.kind} "{name}" is invalid'
    pattern = _SERVICE_NAME if resource.kind == "Service" else _SUBDOMAIN
    if len(name) > 253 or not pattern.fullmatch(name):
        raise invalid(f'{subject}: metadata.name: Invalid value: "{name}"')
    for value in meta.get("labels", {}).values():
        if not isinstance(value, str) or not _LABEL_VALUE.fullmatch(value):
            raise invalid(f'{subject}: metadata.labels: Invalid value: "{value}"')
    if sum(len(k) + len(v) for k, v in meta.get("annotations", {}).items()) > ANNOTATION_BYTES:
        raise invalid(f"{subject}: metadata.annotations: Too long")


def _custom(kind: str, old: Json, new: Json) -> Json:
    fields = schema_of(kind)["properties"]
    return new | {
        part: conformed(new[part], fields[part], part)
        for part in ("spec", "status")
        if part in new and new[part] is not old.get(part)
    }


def _pod(old: Json | None, new: Json) -> Json:
    subject = f'Pod "{new["metadata"]["name"]}" is invalid'
    if not dig(new, "spec.containers"):
        raise invalid(f"{subject}: spec.containers: Required value")
    if old:
        mutable = dict.fromkeys(("nodeName", "schedulingGates", "tolerations"))
        if merged(old["spec"], mutable) != merged(new["spec"], mutable):
            raise invalid(f"{subject}: spec: Forbidden: pod updates may not change fields")
        return new
    defaults = {"restartPolicy": "Always", "terminationGracePeriodSeconds": 30}
    return new | {"spec": defaults | new["spec"], "status": {"phase": "Pending"}}


def _service(spec: Json, old: Json | None, addresses: Iterator[str]) -> Json:
    held = dig(old, "spec.clusterIP")
    address = spec.get("clusterIP") or held or next(addresses)
    if held and address != held:
        raise invalid("spec.clusterIPs[0]: Invalid value: may not change once set")
    if not spec.get("ports") and address != "None":
        raise invalid("spec.ports: Required value")
    ports = [{"protocol": "TCP", "targetPort": p.get("port")} | p for p in spec.get("ports", ())]
    filled = {"clusterIP": address, "clusterIPs": [address]} | ({"ports": ports} if ports else {})
    return {"type": "ClusterIP", "sessionAffinity": "None"} | spec | filled


def _job(old: Json | None, new: Json) -> Json:
    if old:
        if new["spec"]["template"] != old["spec"]["template"]:
            raise invalid("spec.template: Invalid value: field is immutable")
        return new
    name, uid = new["metadata"]["name"], new["metadata"]["uid"]
    labels = {
        prefix + key: value
        for prefix in ("", "batch.kubernetes.io/")
        for key, value in (("job-name", name), ("controller-uid", uid))
    }
    spec = merged({"backoffLimit": 6} | new["spec"], {"template": {"metadata": {"labels": labels}}})
    return new | {"spec": spec, "status": {}}
