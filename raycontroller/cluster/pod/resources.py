"""What a node offers to Ray's scheduler, as flags, and the shared memory behind its object store.

Ray's autoscaler works the same figures out for itself, from the same sources in the same order.
"""

import json
import math
import shlex
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from raycontroller.api import quantity
from raycontroller.api.pods import is_gpu
from raycontroller.cluster.pod.draft import Draft

# Kubernetes' name for each accelerator that is not a GPU, and Ray's.
_ACCELERATORS = {"aws.amazon.com/neuroncore": "neuron_cores", "google.com/tpu": "TPU"}


def is_accelerator(resource: str) -> bool:
    return is_gpu(resource) or resource in _ACCELERATORS


def add_flags(draft: Draft) -> None:
    """The group's `resources` come first, then `rayStartParams`, then the container's figures."""
    _add_declared(draft.params, draft.group.resources)
    given = draft.ray.get("resources", {})
    limits, requests = (_positive(given.get(kind, {})) for kind in ("limits", "requests"))
    detected = {
        "num-cpus": limits.get("cpu") or requests.get("cpu"),
        "memory": limits.get("memory"),
        "num-gpus": next((limits[name] for name in sorted(limits) if is_gpu(name)), None),
    }
    for flag, amount in detected.items():
        if amount:
            draft.params.setdefault(flag, str(math.ceil(amount)))
    _add_accelerator(draft.params, limits)


def add_shared_memory(draft: Draft) -> None:
    """A container's own /dev/shm is 64 MiB, with which Ray falls back to a slow store on disk."""
    if "plasma-directory" in draft.params:
        return
    given = draft.ray.get("resources", {})
    size = given.get("limits", {}).get("memory") or given.get("requests", {}).get("memory")
    volume = {"medium": "Memory"} | ({"sizeLimit": size} if size else {})
    draft.mount(draft.ray, "shared-mem", "/dev/shm", {"emptyDir": volume})


def _add_declared(params: dict[str, str], declared: Mapping[str, str]) -> None:
    custom = {}
    for name, amount in sorted(_amounts(declared).items()):
        key = name.lower()
        flag = "num-gpus" if is_gpu(key) else {"cpu": "num-cpus", "memory": "memory"}.get(key)
        if flag:
            params[flag] = str(math.ceil(amount))
        else:
            custom[name] = _number(amount)
    if custom:
        params["resources"] = _as_flag(custom)


def _add_accelerator(params: dict[str, str], limits: Mapping[str, Decimal]) -> None:
    name = next((name for name in _ACCELERATORS if name in limits), None)
    if name is None:
        return
    custom = _from_flag(params.get("resources") or "{}")
    if custom is not None and custom.keys().isdisjoint(_ACCELERATORS.values()):
        params["resources"] = _as_flag(custom | {_ACCELERATORS[name]: _number(limits[name])})


def _from_flag(value: str) -> dict[str, Any] | None:
    """The flat JSON object in a flag, however it is quoted. None if only the shell can tell."""
    if "$" in value:
        return None
    readings = [value.strip("'\"` ")]
    with suppress(ValueError):
        readings += shlex.split(value)
    for reading in readings:
        with suppress(ValueError, RecursionError):
            if isinstance(custom := json.loads(reading), dict):
                # What can just be read may be too deep to write again, and Ray takes no nesting.
                nests = any(isinstance(amount, dict | list) for amount in custom.values())
                return None if nests else custom
    return None


def _as_flag(custom: Mapping[str, Any]) -> str:
    text = json.dumps(custom, sort_keys=True, separators=(",", ":"))
    # The kubelet expands `$(NAME)` whatever the quotes, so the sign is spelt as JSON's escape.
    return shlex.quote(text.replace("$", r"\u0024"))


def _amounts(quantities: Mapping[str, Any]) -> dict[str, Decimal]:
    amounts = {}
    for name, text in quantities.items():
        with suppress(quantity.QuantityError):
            amounts[name] = quantity.parse(text)
    return amounts


def _positive(quantities: Mapping[str, Any]) -> dict[str, Decimal]:
    return {name: amount for name, amount in _amounts(quantities).items() if amount > 0}


def _number(amount: Decimal) -> int | float:
    return int(amount) if amount == int(amount) else float(amount)
