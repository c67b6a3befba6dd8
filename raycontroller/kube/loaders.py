"""kubernetes-asyncio's credential loaders, without the rest of it. Its only importer.

Importing any part of that package imports its thousand generated models and APIs, which would be a
third of an idle operator's memory. The loaders use none of them. So its two `__init__` files are
skipped, and afterwards `sys.modules` is put back, so that other importers get the whole package.
The modules kept here are thus ours alone, and are given our way to run a plugin.
"""

import asyncio
import sys
from functools import cache
from importlib.util import find_spec, module_from_spec
from types import SimpleNamespace
from typing import Any, NamedTuple

from raycontroller.kube.plugins import run_to_the_end

_PACKAGE = "kubernetes_asyncio"


class Loaders(NamedTuple):
    Configuration: Any
    KubeConfigMerger: Any
    KubeConfigLoader: Any
    load_incluster_config: Any


@cache
def loaders() -> Loaders:
    before = _take_modules()
    try:
        _without_init(_PACKAGE)
        client = _without_init(f"{_PACKAGE}.client")
        from kubernetes_asyncio.client.configuration import Configuration

        # The second is named only by a function that we do not call.
        client.Configuration, client.ApiClient = Configuration, object
        from kubernetes_asyncio.config import (
            exec_provider,
            google_auth,
            kube_config,
            load_incluster_config,
        )

        # These two start a plugin and keep no hold on it, so one that hangs could not be killed.
        ours = SimpleNamespace(**vars(asyncio) | {"create_subprocess_exec": run_to_the_end})
        exec_provider.asyncio = google_auth.asyncio = ours
        merger, loader = kube_config.KubeConfigMerger, kube_config.KubeConfigLoader
        return Loaders(Configuration, merger, loader, load_incluster_config)
    finally:
        _take_modules()
        sys.modules.update(before)


def _without_init(name: str) -> Any:
    spec = find_spec(name)
    assert spec is not None, f"{name} is not installed"
    sys.modules[name] = module_from_spec(spec)
    return sys.modules[name]


def _take_modules() -> dict[str, Any]:
    names = [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]
    return {name: sys.modules.pop(name) for name in names}
