"""Objects as flat maps from a field's path to its value, less all that chance decides."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from e2e.harness.api import Json

type Flat = dict[str, Any]

_BY_CHANCE = re.compile(
    r"^metadata\.(uid|resourceVersion|generation|creationTimestamp|managedFields)|^status"
    r"|kube-api-access|\.nodePort$|^spec\.clusterIPs|^data\.auth_token|replica-name$"
    r"|env\[RAY_JOB_SUBMISSION_ID\]"
)
_UID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# Lists whose order means nothing, or nothing once a name's last entry has won.
_NAMED = ("env", "volumes", "volumeMounts", "ports", "containers", "initContainers")


@dataclass(frozen=True)
class Difference:
    """A value of None is absent. A whole object that is absent has the path `*`."""

    name: str
    path: str
    ours: Any
    peers: Any

    @property
    def field(self) -> str:
        return f"{self.name.partition('/')[0]} {self.path}"


def flatten_all(things: list[Json], namespace: str) -> dict[str, Flat]:
    """By `Kind/name`. Pods, whose names are random, go by group and number."""
    text = _UID.sub("<uid>", json.dumps(things)).replace(namespace, "<namespace>")
    text = re.sub(r"-ca-secret-[0-9a-f]{8}", "-ca-secret-<uid>", text)
    for suffix in _random_suffixes(things):
        text = re.sub(rf"-{suffix}\b", "-<random>", text)
    flat: dict[str, Flat] = {}
    numbers: Counter[str] = Counter()
    for thing in sorted(json.loads(text), key=_indexes):
        metadata = thing["metadata"]
        name = f"{thing['kind']}/{metadata['name']}"
        if "generateName" in metadata:
            name = f"{thing['kind']}/{metadata['generateName']}"
            numbers[name] += 1
            name += str(numbers[name])
            del metadata["name"]
        if thing["kind"] == "Service" and thing["spec"].get("clusterIP", "None") != "None":
            thing["spec"]["clusterIP"] = "<address>"
        flat[name] = {path: value for path, value in _leaves(thing) if not _BY_CHANCE.search(path)}
    return flat


def differences(ours: dict[str, Flat], peers: dict[str, Flat]) -> Iterator[Difference]:
    for name in sorted(ours | peers):
        if name not in ours or name not in peers:
            yield Difference(name, "*", name in ours or None, name in peers or None)
            continue
        for path in sorted(ours[name] | peers[name]):
            if (mine := ours[name].get(path)) != (theirs := peers[name].get(path)):
                yield Difference(name, path, mine, theirs)


def _random_suffixes(things: list[Json]) -> set[str]:
    """Of the names of generated clusters, and of job IDs."""
    names = [thing["metadata"]["name"] for thing in things if thing["kind"] == "RayCluster"]
    names += re.findall(r'"RAY_JOB_SUBMISSION_ID", "value": "([^"]+)"', json.dumps(things))
    return {name[-5:] for name in names if re.search(r"-[a-z0-9]{5}$", name)}


def _indexes(thing: Json) -> list[str]:
    labels = thing["metadata"].get("labels", {})
    return [labels[key] for key in sorted(labels) if key.endswith("-index")]


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    key = path.rpartition(".")[2]
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        labels = [item.get("name", i) if key in _NAMED else i for i, item in enumerate(value)]
        if key == "envFrom":  # The last source wins, so they are counted from the end.
            labels.reverse()
        if key == "containers":
            labels[0] = "first"  # Ray's, whatever it is called.
        for label, item in dict(zip(labels, value, strict=True)).items():
            yield from _leaves(item, f"{path}[{label}]")
    else:
        yield path, value
