"""One namespace of a cluster, as a test uses it: kubectl's verbs, and waiting."""

import builtins
import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import urllib3
import yaml

from e2e.harness.api import USER_AGENT, Api, ApiError, Json, NotFound
from e2e.local.processes import POLL_SECONDS, SetupError

RAY_KINDS = ["raycronjobs", "rayservices", "rayjobs", "rayclusters"]
# Owners come first, so that nothing makes again what was just deleted.
_WIPED_KINDS = [
    *RAY_KINDS,
    *("jobs", "deployments", "replicasets", "pods", "services", "secrets", "configmaps"),
    *("ingresses", "networkpolicies", "poddisruptionbudgets", "persistentvolumeclaims"),
    *("roles", "rolebindings", "serviceaccounts", "resourcequotas", "limitranges", "events"),
]
_KUBERNETES_FILLS = ["serviceaccounts", "configmaps"]
_NOT_KUBERNETES_OWN = "metadata.name!=default,metadata.name!=kube-root-ca.crt"
# What a condition raises when it looks for something that is not there yet.
_NOT_YET = (AssertionError, LookupError, TypeError, ValueError, ApiError, SetupError)
_SLOWEST_POLL_SECONDS = 0.5


def name_of(thing: Json | str) -> str:
    return thing if isinstance(thing, str) else thing["metadata"]["name"]


def condition(thing: Json, kind: str) -> Json:
    """The status condition of that type, or an empty dict."""
    conditions = thing.get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == kind), {})


def is_true(thing: Json, kind: str) -> bool:
    return condition(thing, kind).get("status") == "True"


@dataclass(frozen=True)
class Write:
    """One write request, as the API server's audit log has it. `resource` may end in `/status`."""

    verb: str
    resource: str
    name: str
    code: int
    user_agent: str


class Kube:
    def __init__(self, api: Api, namespace: str, patience_seconds: float = 30) -> None:
        self.api = api
        self.cluster = api.cluster
        self.namespace = namespace
        self.patience_seconds = patience_seconds
        # Each is called while waiting, and raises if waiting has become pointless.
        self.alarms: builtins.list[Callable[[], None]] = []
        self.forget_writes()

    @classmethod
    def in_new_namespace(cls, api: Api, patience_seconds: float = 30) -> Kube:
        kube = cls(api, f"test-{secrets.token_hex(4)}", patience_seconds)
        kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": kube.namespace}})
        kube.wait(lambda: kube.get("serviceaccount", "default"))  # Pods are refused without it.
        return kube

    def path(self, kind: str, name: Json | str = "", subresource: str = "") -> str:
        return self.api.path(kind, self.namespace, name_of(name), subresource)

    def create(self, manifest: Json) -> Json:
        return self.api.send("POST", self.path(_kind_of(manifest)), manifest).json()

    def apply(self, manifest: Json) -> Json:
        """Server-side apply: a field that the last `apply` set and this one omits is removed."""
        path = self.path(_kind_of(manifest), manifest)
        headers = {"Content-Type": "application/apply-patch+yaml"}
        options = {"fieldManager": USER_AGENT, "force": "true"}
        return self.api.send("PATCH", path, manifest, headers, **options).json()

    def apply_file(self, file: Path) -> builtins.list[Json]:
        return [self.apply(each) for each in yaml.safe_load_all(file.read_text()) if each]

    def get(self, kind: str, name: Json | str) -> Json:
        return self.api.send("GET", self.path(kind, name)).json()

    def find(self, kind: str, name: Json | str) -> Json | None:
        with suppress(NotFound):
            return self.get(kind, name)
        return None

    def list(self, kind: str, selector: str | None = None) -> builtins.list[Json]:
        return self.api.send("GET", self.path(kind), labelSelector=selector).json()["items"]

    def pods(self, selector: str | None = None) -> builtins.list[Json]:
        """The matching Pods that are not terminating."""
        found = self.list("pods", selector)
        return [pod for pod in found if "deletionTimestamp" not in pod["metadata"]]

    def events(self, reason: str | None = None) -> builtins.list[Json]:
        return [event for event in self.list("events") if reason in (None, event.get("reason"))]

    def patch(
        self, kind: str, name: Json | str, patch: Json | builtins.list[Json], subresource: str = ""
    ) -> Json:
        """A dict is a merge patch, a list a JSON Patch."""
        form = "merge" if isinstance(patch, dict) else "json"
        headers = {"Content-Type": f"application/{form}-patch+json"}
        return self.api.send("PATCH", self.path(kind, name, subresource), patch, headers).json()

    def delete(
        self, kind: str, name: Json | str, *, now: bool = False, propagation: str = "Background"
    ) -> None:
        """Ask for deletion, without waiting. `now` skips a Pod's grace period."""
        options = {"propagationPolicy": propagation, "gracePeriodSeconds": 0 if now else None}
        self.api.send("DELETE", self.path(kind, name), **options)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return self.cluster.kubectl(f"--namespace={self.namespace}", *arguments, stdin=stdin)

    def exec(self, pod: Json | str, *command: str, container: str = "") -> str:
        """The command's output. A non-zero exit raises."""
        return self.kubectl("exec", name_of(pod), f"--container={container}", "--", *command)

    def logs(self, pod: Json | str, container: str | None = None) -> str:
        return self.api.send(
            "GET", self.path("pods", pod, "log"), container=container
        ).data.decode()

    def proxy(
        self,
        target: str,
        path: str,
        method: str = "GET",
        body: object = None,
        headers: dict[str, str] | None = None,
    ) -> urllib3.BaseHTTPResponse:
        """An HTTP request to `services/NAME:PORT` or `pods/NAME:PORT`, through the API server."""
        kind, name = target.split("/")
        return self.api.send(method, self.path(kind, name, "proxy") + path, body, headers)

    def wait[T](self, check: Callable[[], T], timeout: float | None = None) -> T:
        """Repeat `check` until it returns something true, and return that.

        A missing key or object, or a failed assertion, counts as "not yet".
        """
        __tracebackhide__ = True
        started = time.monotonic()
        while True:
            for alarm in self.alarms:
                alarm()
            try:
                if answer := check():
                    return answer
                last = f"returned {answer!r}"
            except _NOT_YET as error:
                last = f"raised {error!r}"
            waited = time.monotonic() - started
            if waited > (timeout or self.patience_seconds):
                raise TimeoutError(f"after {waited:.0f} s the condition still {last}")
            time.sleep(min(POLL_SECONDS / 2 + waited / 20, _SLOWEST_POLL_SECONDS))

    def wait_for(
        self,
        kind: str,
        name: Json | str,
        check: Callable[[Json], object],
        timeout: float | None = None,
    ) -> Json:
        """Wait until an object exists and passes `check`, and return it."""
        __tracebackhide__ = True
        return self.wait(lambda: check(found := self.get(kind, name)) and found, timeout)

    def wait_gone(self, kind: str, name: Json | str, timeout: float | None = None) -> None:
        __tracebackhide__ = True
        self.wait(lambda: not self.find(kind, name), timeout)

    def stays(self, check: Callable[[], object], seconds: float = 1) -> None:
        """Require `check` to stay true: for what must not happen, where nothing marks the end."""
        __tracebackhide__ = True
        deadline = time.monotonic() + seconds
        while check():
            if time.monotonic() > deadline:
                return
            time.sleep(POLL_SECONDS)
        raise AssertionError("the condition stopped being true")

    def forget_writes(self) -> None:
        log = self.cluster.audit_log
        self._audit_offset = log.stat().st_size if log.exists() else 0

    def writes(self, user_agent: str = "") -> builtins.list[Write]:
        """Writes here since `forget_writes`, by user agents so prefixed. Ours are left out."""
        with self.cluster.audit_log.open("rb") as log:
            log.seek(self._audit_offset)
            lines = log.read().split(b"\n")[:-1]
        mark = f'"namespace":"{self.namespace}"'.encode()
        writes = (_write(json.loads(line)) for line in lines if mark in line and line[:1] == b"{")
        ours = (USER_AGENT, "kubectl")
        return [
            write
            for write in writes
            if write.user_agent.startswith(user_agent) and not write.user_agent.startswith(ours)
        ]

    def wipe(self) -> None:
        """Delete at once what tests and operators make here, finalizers or not."""
        for kind in _WIPED_KINDS:
            with suppress(NotFound):
                deleted = self.api.send(
                    "DELETE",
                    self.path(kind),
                    fieldSelector=_NOT_KUBERNETES_OWN if kind in _KUBERNETES_FILLS else None,
                    propagationPolicy="Background",
                    gracePeriodSeconds=0,
                )
                for thing in deleted.json().get("items") or []:
                    if thing["metadata"].get("finalizers"):
                        with suppress(NotFound):
                            self.patch(kind, thing, {"metadata": {"finalizers": None}})

    def remove_namespace(self) -> None:
        with suppress(NotFound):
            self.delete("namespace", self.namespace)  # First, so that nothing more can be created.
        self.wipe()


def _kind_of(manifest: Json) -> str:
    group, _, _ = manifest["apiVersion"].rpartition("/")
    return f"{manifest['kind']}.{group}" if group else manifest["kind"]


def _write(entry: Json) -> Write:
    target = entry["objectRef"]
    return Write(
        verb=entry["verb"],
        resource="/".join(filter(None, [target["resource"], target.get("subresource")])),
        name=target.get("name", ""),
        code=entry["responseStatus"]["code"],
        user_agent=entry.get("userAgent", ""),
    )
