"""What a rehearsal created, as YAML for people to read."""

import asyncio
from collections.abc import Iterator
from typing import Any

import yaml

from raycontroller.api.kinds import RayObject
from raycontroller.api.settings import Settings
from raycontroller.cli.rehearsal import Rehearsal
from raycontroller.kube.objects import Json
from raycontroller.runtime.children import APPLIED


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def documents(resource: RayObject, settings: Settings) -> Iterator[str]:
    rehearsal = Rehearsal(resource, settings)
    asyncio.run(rehearsal.run())
    for body in rehearsal.created:
        yield yaml.dump(
            _presentable(body, resource.metadata.namespace),
            Dumper=_Dumper,
            explicit_start=True,
            sort_keys=False,
            allow_unicode=True,
            width=2**20,
        )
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
