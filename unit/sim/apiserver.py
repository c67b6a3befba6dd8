"""An API server in memory: its storage and its verbs.

Tests call the verbs directly; the operator reaches them as HTTP requests, through
`connection.Connection`. Objects are plain dicts that are shared, so never change one in place.
`conformance.py` holds this and the real server to the same rules. It needs a running event loop.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import msgspec

from raycontroller.api import sources
from raycontroller.kube import resources
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD, Resource
from unit.sim import clock
from unit.sim.admission import admitted
from unit.sim.collector import FOREGROUND, Collector, owners
from unit.sim.documents import ApiError, dig, invalid, json_patched, matcher, merged, pruned

NAMESPACE = "default"
"""Where the verbs act unless told otherwise."""
_NAME_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_SERVER_OWNED = (
    "uid",
    "generation",
    "resourceVersion",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
)


@dataclass(frozen=True)
class Change:
    resource: Resource
    old: Json | None
    new: Json | None
    version: int
    actor: str
    """The name of the connection that asked for it; empty for a direct call."""
    seconds: float

    @property
    def item(self) -> Json:
        """The object after the change, or its last state."""
        return self.new or self.old

    @cached_property
    def raw(self) -> bytes:
        last = self.new or merged(self.old, {"metadata": {"resourceVersion": str(self.version)}})
        return msgspec.json.encode(last)


class ApiServer:
    def __init__(self, extra: Iterable[Resource] = (), seed: int = 0) -> None:
        known = [*vars(resources).values(), *vars(sources).values(), *extra]
        self.served = {(r.api_version, r.plural): r for r in known if isinstance(r, Resource)}
        """Take a resource out, and it is answered with 404, as without its CRD."""
        self.listeners: list[Callable[[Change], None]] = [Collector(self).notice]
        """Told of every change as it is stored. One that wants to write must do so later."""
        self.watchers: dict[Resource, list[Callable[[], None]]] = defaultdict(list)
        """Called when that resource's history grows."""
        self.webhooks: list[Callable[[Resource, Json | None, Json], Json | None]] = []
        """Take the old and the new object. May return another, or raise `ApiError`."""
        self.pruned_status: dict[Resource, Json] = {}
        """A merge patch of nulls for each status: fields that another operator's CRD lacks."""
        self.version = 1
        self.compacted = 0
        self.history: dict[Resource, list[Change]] = defaultdict(list)
        self.actor = ""
        self._stored: dict[Resource, dict[tuple[str, str], Change]] = defaultdict(dict)
        self._by_uid: dict[str, Change] = {}
        self._dependents: dict[str, dict[str, None]] = defaultdict(dict)
        self._random = random.Random(seed)
        self._addresses = (f"10.96.{n // 250}.{n % 250 + 1}" for n in count())

    # Reading

    def get(self, resource: Resource, name: str, namespace: str = NAMESPACE) -> Json | None:
        stored = self._stored[resource].get((namespace, name))
        return stored.new if stored else None

    def by_uid(self, uid: str) -> Json | None:
        return self._by_uid[uid].new if uid in self._by_uid else None

    def resource_of(self, uid: str) -> Resource:
        return self._by_uid[uid].resource

    def list(self, resource: Resource, selector: str = "", namespace: str = "") -> list[Json]:
        """Without a namespace, in all of them."""
        return [stored.new for stored in self.latest(resource, selector, namespace)]

    def latest(self, resource: Resource, selector: str, namespace: str) -> Iterator[Change]:
        matches = matcher(selector)
        for key, stored in sorted(self._stored[resource].items()):
            if namespace in ("", key[0]) and matches(stored.new):
                yield stored

    def everything(self) -> Iterable[tuple[Resource, Json]]:
        return [(stored.resource, stored.new) for stored in self._by_uid.values()]

    def dependents(self, uid: str) -> Iterable[tuple[Resource, Json]]:
        held = (self._by_uid[child] for child in self._dependents.get(uid, ()))
        return [(stored.resource, stored.new) for stored in held]

    def require(self, resource: Resource, name: str, namespace: str = NAMESPACE) -> Json:
        if item := self.get(resource, name, namespace):
            return item
        raise ApiError(404, "NotFound", f'{resource} "{name}" not found')

    # Writing

    def create(self, resource: Resource, body: Json, namespace: str = NAMESPACE) -> Json:
        meta = {k: v for k, v in body.get("metadata", {}).items() if v and k not in _SERVER_OWNED}
        if "name" not in meta:
            suffix = "".join(self._random.choices(_NAME_LETTERS, k=5))
            meta["name"] = meta.get("generateName", "-")[:58] + suffix
        meta |= {
            "namespace": meta.get("namespace", namespace),
            "uid": "{:08x}-0000-4000-8000-{:012x}".format(*map(self._random.getrandbits, (32, 48))),
            "creationTimestamp": clock.timestamp(),
        }
        if "spec" in body and resource.kind not in ("Service", "Lease"):
            meta["generation"] = 1
        typed = {"apiVersion": resource.api_version, "kind": resource.kind, "metadata": meta}
        # A copy, so that the caller may go on editing its own.
        new = msgspec.json.decode(msgspec.json.encode(body | typed))
        new.pop("status", None)
        new = self._admit(resource, None, new)
        if self.get(resource, meta["name"], meta["namespace"]):
            raise ApiError(409, "AlreadyExists", f'{resource} "{meta["name"]}" already exists')
        return self._store(resource, None, new)

    def patch(
        self,
        resource: Resource,
        name: str,
        patch: Json | Iterable[Json],
        namespace: str = NAMESPACE,
        *,
        status: bool = False,
    ) -> Json:
        """A dict is a merge patch, and a list a JSON patch. `status` picks the subresource."""
        old = self.require(resource, name, namespace)
        new = merged(old, patch) if isinstance(patch, dict) else json_patched(old, patch)
        return self.replace(resource, new, status=status)

    def replace(self, resource: Resource, new: Json, *, status: bool = False) -> Json:
        meta = new["metadata"]
        old = self.require(resource, meta["name"], meta.get("namespace", NAMESPACE))
        was = old["metadata"]
        if meta.get("resourceVersion", was["resourceVersion"]) != was["resourceVersion"]:
            raise _conflict(resource, was, "the object has been modified")
        if status:
            kept = pruned(new.get("status", {}), self.pruned_status.get(resource, {}))
            return self._update(resource, old, self._admit(resource, old, old | {"status": kept}))
        subject = f'{resource.kind} "{was["name"]}" is invalid'
        if meta.get("uid", was["uid"]) != was["uid"]:
            raise invalid(f"{subject}: metadata.uid: Invalid value: field is immutable")
        added = set(meta.get("finalizers") or ()) - set(was.get("finalizers", ()))
        if added and "deletionTimestamp" in was:
            raise invalid(f"{subject}: metadata.finalizers: Forbidden: no new finalizers")
        meta = {k: v for k, v in meta.items() if v and k not in _SERVER_OWNED}
        meta |= {k: was[k] for k in (*_SERVER_OWNED, "namespace") if k in was}
        new = old | new | {"metadata": meta, "status": old.get("status")}
        new = self._admit(resource, old, {k: v for k, v in new.items() if v is not None})
        if "generation" in was and new.get("spec") != old.get("spec"):
            new = merged(new, {"metadata": {"generation": was["generation"] + 1}})
        return self._update(resource, old, new)

    def delete(
        self,
        resource: Resource,
        name: str,
        namespace: str = NAMESPACE,
        *,
        preconditions: Json | None = None,
        foreground: bool = False,
        now: bool = False,
    ) -> Json:
        """A Pod on a node stays until its kubelet deletes it again, with `now`."""
        old = self.require(resource, name, namespace)
        meta = old["metadata"]
        for field, value in (preconditions or {}).items():
            if meta[field] != value:
                raise _conflict(resource, meta, f"Precondition failed: {field}")
        running = dig(old, "status.phase") not in ("Succeeded", "Failed")
        graceful = resource == POD and "nodeName" in old["spec"] and running and not now
        grace = old["spec"]["terminationGracePeriodSeconds"] if graceful else 0
        finalizers = [f for f in meta.get("finalizers", ()) if f != FOREGROUND]
        if foreground:
            finalizers.append(FOREGROUND)
        if not (finalizers or grace):
            return self._store(resource, old, None)
        marks = {
            "finalizers": finalizers or None,
            "deletionGracePeriodSeconds": min(grace, meta.get("deletionGracePeriodSeconds", grace)),
        }
        if "deletionTimestamp" not in meta:
            marks["deletionTimestamp"] = clock.timestamp(min(grace, 2**31))  # Within a calendar.
            marks["generation"] = meta["generation"] + 1 if "generation" in meta else None
        return self._update(resource, old, merged(old, {"metadata": marks}))

    def compact(self) -> None:
        """Forget history: a watch or a page that starts before now is answered with 410."""
        self.version += 1
        self.compacted = self.version

    @contextmanager
    def acting_as(self, actor: str) -> Generator[None]:
        before, self.actor = self.actor, actor
        try:
            yield
        finally:
            self.actor = before

    def _admit(self, resource: Resource, old: Json | None, new: Json) -> Json:
        for webhook in self.webhooks:
            new = webhook(resource, old, new) or new
        return admitted(resource, old, new, self._addresses)

    def _update(self, resource: Resource, old: Json, new: Json) -> Json:
        meta = new["metadata"]
        if meta.get("deletionGracePeriodSeconds") == 0 and not meta.get("finalizers"):
            self._store(resource, old, None)
            return new  # With the version that it had, not that of its deletion.
        return old if new == old else self._store(resource, old, new)

    def _store(self, resource: Resource, old: Json | None, new: Json | None) -> Json:
        self.version += 1
        if new:
            new = new | {"metadata": new["metadata"] | {"resourceVersion": str(self.version)}}
        change = Change(resource, old, new, self.version, self.actor, clock.seconds())
        meta = change.item["metadata"]
        key, uid = (meta["namespace"], meta["name"]), meta["uid"]
        for owner in owners(old):
            self._dependents[owner].pop(uid, None)
        for owner in owners(new):
            self._dependents[owner][uid] = None
        if new:
            self._stored[resource][key] = self._by_uid[uid] = change
        else:
            del self._stored[resource][key], self._by_uid[uid]
        self.history[resource].append(change)
        for listener in tuple(self.listeners):
            listener(change)
        for watcher in self.watchers[resource]:
            watcher()
        return change.item


def _conflict(resource: Resource, meta: Json, why: str) -> ApiError:
    message = f'Operation cannot be fulfilled on {resource} "{meta["name"]}": {why}'
    return ApiError(409, "Conflict", message)
