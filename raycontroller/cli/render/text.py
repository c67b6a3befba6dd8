"""What a rehearsal created, as YAML for people to read."""

import asyncio
from collections.abc import Iterator

from raycontroller.api import yaml_writer
from raycontroller.api.kinds import RayObject
from raycontroller.api.settings import Settings
from raycontroller.cli.render.rehearsal import Rehearsal
from raycontroller.kube.objects import Json
from raycontroller.runtime.children import APPLIED

_UNFOLDED = 2**20
"""Columns: so many that a command stays on one line."""


def documents(resource: RayObject, settings: Settings) -> Iterator[str]:
    rehearsal = Rehearsal(resource, settings)
    asyncio.run(rehearsal.run())
    for body in rehearsal.created:
        shown = _presentable(body, resource.metadata.namespace)
        yield yaml_writer.document(shown, allow_unicode=True, width=_UNFOLDED)
    if why := rehearsal.waits_for():
        title = f"{resource.kind} {resource.metadata.name}"
        yield f"# {title} has no Pods yet: {' '.join(why.split())}\n"


def _presentable(body: Json, namespace: str) -> Json:
    metadata = body["metadata"] | ({"namespace": namespace} if namespace else {})
    annotations = {k: v for k, v in metadata.pop("annotations", {}).items() if k != APPLIED}
    body = body | {"metadata": metadata | ({"annotations": annotations} if annotations else {})}
    if body["kind"] == "Secret":
        # Not base64, so that nobody can apply a token that everybody knows.
        return body | {"data": dict.fromkeys(body["data"], "<generated>")}
    return body
