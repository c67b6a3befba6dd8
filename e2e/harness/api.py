"""A small synchronous client for the API server. Objects are plain dicts; threads may share it."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes_asyncio.client import Configuration
from kubernetes_asyncio.config import load_kube_config

from e2e.local.cluster import Cluster

type Json = dict[str, Any]

USER_AGENT = "e2e"
CONNECTIONS = 32
METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
# Longer than the API server's own limit on a request, so that its error arrives first.
_REQUEST_SECONDS = 70


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class NotFound(ApiError):
    pass


@dataclass(frozen=True)
class _Resource:
    root: str
    plural: str
    namespaced: bool


class Api:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.settings = settings = Configuration()
        asyncio.run(load_kube_config(str(cluster.kubeconfig), client_configuration=settings))
        self.headers = {"User-Agent": USER_AGENT}
        if token := settings.api_key.get("BearerToken"):
            self.headers["Authorization"] = token
        self._pool = urllib3.PoolManager(
            ca_certs=settings.ssl_ca_cert,
            cert_file=settings.cert_file,
            key_file=settings.key_file,
            maxsize=CONNECTIONS,
            retries=False,
        )
        self._resources: dict[str, _Resource] = {}

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        headers: dict[str, str] | None = None,
        *,
        stream: bool = False,
        **query: object,
    ) -> urllib3.BaseHTTPResponse:
        """Make a request; an error status raises. Query parameters that are None are left out."""
        parameters = urlencode({key: value for key, value in query.items() if value is not None})
        response = self._pool.request(
            method,
            f"{self.settings.host}{path}{'?' if parameters else ''}{parameters}",
            body=None if body is None else json.dumps(body),
            headers=self.headers | {"Content-Type": "application/json"} | (headers or {}),
            timeout=None if stream else _REQUEST_SECONDS,
            preload_content=not stream,
        )
        if response.status >= 400:
            error = NotFound if response.status == 404 else ApiError
            raise error(response.status, f"{method} {path}: {response.data.decode()}")
        return response

    def path(self, kind: str, namespace: str | None, name: str = "", subresource: str = "") -> str:
        """`kind` is any name that kubectl takes: `Pod`, `pods`, `po`, `events.events.k8s.io`."""
        if kind.lower() not in self._resources:
            self._resources = dict(reversed(list(self._discover())))  # The first of a name wins.
        if not (resource := self._resources.get(kind.lower())):
            raise NotFound(404, f"the API server serves no kind {kind}")
        scope = f"namespaces/{namespace}" if namespace and resource.namespaced else ""
        return "/".join(filter(None, [resource.root, scope, resource.plural, name, subresource]))

    def _discover(self) -> Iterator[tuple[str, _Resource]]:
        for prefix in ("/api", "/apis"):
            for group in self.send("GET", prefix, headers={"Accept": _DISCOVERY}).json()["items"]:
                name = group["metadata"].get("name")
                for version in group["versions"]:
                    root = "/".join(filter(None, [prefix, name, version["version"]]))
                    for found in version.get("resources", []):
                        plural, singular = found["resource"], found["singularResource"]
                        resource = _Resource(root, plural, found["scope"] == "Namespaced")
                        for alias in (plural, singular, *found.get("shortNames", [])):
                            yield alias, resource
                            yield f"{alias}.{name}", resource
