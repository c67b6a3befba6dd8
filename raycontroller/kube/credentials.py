"""Where the API server is and how to prove who we are.

kubernetes-asyncio loads credentials once. Here they are loaded afresh when they expire and after a
401, one load at a time and under a deadline. Only `oidc` ever writes to a kubeconfig.
"""

import asyncio
import os
import re
import ssl
import urllib.request
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import structlog

from raycontroller.kube.errors import BadCredentials
from raycontroller.kube.loaders import loaders
from raycontroller.kube.oidc import Oidc

log = structlog.get_logger()

LOAD_SECONDS = 30.0
"""A credential plugin may call its cloud, but must not hang the operator."""
REREAD_SECONDS = 60.0
"""Token and certificate files rotate without notice; the kubelet leaves minutes of overlap."""
PLUGIN_SECONDS = 600.0
"""How long to keep what a plugin gave without an expiry."""
EXPIRY_MARGIN_SECONDS = 30.0
"""Renew this early, for clock skew and requests in flight."""
RETRY_SECONDS = 1.0
"""The least time between loads, so that a rejected token cannot spawn plugins in a loop."""
AFTER_FAILURE_SECONDS = EXPIRY_MARGIN_SECONDS / 3
"""So that a failed renewal is tried twice more before the old credentials expire."""

_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_IMPERSONATION = ("as", "as-uid", "as-groups", "as-user-extra")


@dataclass(frozen=True, slots=True)
class Access:
    """Everything needed to send one request."""

    server: str
    namespace: str
    in_cluster: bool
    headers: dict[str, str] = field(repr=False)
    tls: ssl.SSLContext
    tls_name: str | None
    proxy: str | None
    good_for_seconds: float


class Credentials:
    """Without a kubeconfig: the Pod's service account, else `KUBECONFIG` or the default file."""

    def __init__(self, kubeconfig: str | None = None, context: str | None = None) -> None:
        in_pod = not kubeconfig and not context and "KUBERNETES_SERVICE_HOST" in os.environ
        default = os.environ.get("KUBECONFIG") or "~/.kube/config"
        self._kubeconfig = None if in_pod else kubeconfig or default
        self._context = context
        self._oidc = Oidc(REREAD_SECONDS + EXPIRY_MARGIN_SECONDS)
        self._lock = asyncio.Lock()
        self._access: Access | None = None
        self._loaded_at = self._stale_at = 0.0
        self._tls: tuple[object, ssl.SSLContext] | None = None

    async def current(self, *, hurried: bool = False) -> Access:
        """Whoever first finds them stale waits for new ones, unless that caller is `hurried`."""
        now = asyncio.get_running_loop().time
        if self._access and (hurried or now() < self._stale_at or self._lock.locked()):
            return self._access
        async with self._lock:
            if self._access is None or now() >= self._stale_at:
                return await self._renew()
            return self._access

    async def replace(self, rejected: Access) -> Access:
        """Newer credentials than those that just got a 401, if there are any."""
        async with self._lock:
            age = asyncio.get_running_loop().time() - self._loaded_at
            if self._access is rejected and age >= RETRY_SECONDS:
                return await self._renew()
            return self._access or rejected

    async def _renew(self) -> Access:
        try:
            self._access = await self._load()
            good_for = max(self._access.good_for_seconds, RETRY_SECONDS)
        except BadCredentials as error:
            if self._access is None:
                raise
            log.warning("keeping the old credentials", error=str(error))
            good_for = AFTER_FAILURE_SECONDS
        self._loaded_at = asyncio.get_running_loop().time()
        self._stale_at = self._loaded_at + good_for
        return self._access

    async def _load(self) -> Access:
        what = f"kubeconfig {self._kubeconfig}" if self._kubeconfig else "the service account"
        try:
            async with asyncio.timeout(LOAD_SECONDS):
                if self._kubeconfig:
                    return await self._from_file(self._kubeconfig)
                return self._from_pod()
        except TimeoutError as error:
            cause = f"its credential plugin gave no answer in {LOAD_SECONDS:.0f} s"
            raise BadCredentials(f"cannot use {what}: {cause}") from error
        except Exception as error:  # The loader raises whatever a malformed file trips over.
            # Its messages quote whole entries of the file, secrets included.
            cause = re.sub(r"\{.*\}", "...", " ".join(str(error).split()))
            raise BadCredentials(f"cannot use {what}: {cause}") from None

    def _from_pod(self) -> Access:
        loaded = loaders().Configuration()
        loaders().load_incluster_config(loaded, try_refresh_token=False)
        return self._access_from(loaded, _NAMESPACE_FILE.read_text().strip(), REREAD_SECONDS)

    async def _from_file(self, paths: str) -> Access:
        loaded = loaders().Configuration()
        try:
            loader = self._loader_of(paths)
            user: Any = loader._user or {}
            if loader.provider == "oidc":
                config = user["auth-provider"]["config"].value
                user.value["token"] = await self._oidc.id_token(config, Path(user.path))
                loader.provider = None
            await loader.load_and_set(loaded)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError("it is empty, or is not a kubeconfig") from error
        if any(key in user for key in _IMPERSONATION):
            raise ValueError("impersonation (`as`) is not supported; use that user's credentials")
        good_for = PLUGIN_SECONDS if "exec" in user else REREAD_SECONDS
        if expiry := getattr(loader, "exec_plugin_expiry", None):
            good_for = (expiry - datetime.now(UTC)).total_seconds() - EXPIRY_MARGIN_SECONDS
        namespace = loader.current_context["context"].get("namespace") or "default"
        if not all(isinstance(text or "", str) for text in (namespace, loaded.tls_server_name)):
            raise ValueError("its namespace and tls-server-name must be text; put them in quotes")
        if isinstance(loader._cluster.safe_get("insecure-skip-tls-verify"), str):
            # Any text, "false" too, would count as true.
            raise ValueError("insecure-skip-tls-verify must be true or false, without quotes")
        return self._access_from(loaded, namespace, good_for)

    def _loader_of(self, paths: str) -> Any:
        """Of several files the first to name a context wins, as in kubectl. The context then stays:
        a later `kubectl config use-context` must not carry us to another cluster."""
        merged = loaders().KubeConfigMerger(_files_among(paths))
        named = (file.get("current-context") for file in merged.config_files.values())
        self._context = self._context or next(filter(None, named), None)
        if not self._context:
            raise ValueError("it has no current-context; name one with --context")
        return loaders().KubeConfigLoader(merged.config, self._context, config_base_path=None)

    def _access_from(self, loaded: Any, namespace: str, good_for_seconds: float) -> Access:
        server = loaded.host if "://" in loaded.host else f"https://{loaded.host}"
        token = loaded.api_key.get("BearerToken", "").strip()
        if not token.isprintable():
            raise ValueError("its token holds a line break or another control character")
        return Access(
            server=server,
            namespace=namespace,
            in_cluster=self._kubeconfig is None,
            headers={"Authorization": token} if token else {},
            tls=self._tls_for(loaded),
            tls_name=loaded.tls_server_name,
            proxy=loaded.proxy or _proxy_from_environment(server),
            good_for_seconds=good_for_seconds,
        )

    def _tls_for(self, loaded: Any) -> ssl.SSLContext:
        """Connections are pooled by context, so make a new one only if the files have changed."""
        files = (loaded.ssl_ca_cert, loaded.cert_file, loaded.key_file)
        inputs = (loaded.verify_ssl, [file and Path(file).read_bytes() for file in files])
        if self._tls is None or self._tls[0] != inputs:
            tls = ssl.create_default_context(cafile=loaded.ssl_ca_cert)
            # Python 3.13 turned this on, and it rejects the CAs of older clusters.
            tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if loaded.cert_file:
                tls.load_cert_chain(loaded.cert_file, loaded.key_file)
            if not loaded.verify_ssl:
                tls.check_hostname = False
                tls.verify_mode = ssl.CERT_NONE
            self._tls = (inputs, tls)
        return self._tls[1]


def _files_among(paths: str) -> str:
    """Without the missing and the empty ones, which kubectl passes over too."""
    files = [
        file for path in paths.split(os.pathsep) if (file := Path(path).expanduser()).is_file()
    ]
    if not files:
        raise ValueError("no such file; name one with --kubeconfig or KUBECONFIG")
    return os.pathsep.join(str(file) for file in files if file.stat().st_size) or str(files[0])


def _proxy_from_environment(server: str) -> str | None:
    url = urlsplit(server)
    if url.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(url.netloc):
        return None
    return urllib.request.getproxies().get(url.scheme)
