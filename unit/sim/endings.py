"""What must be true in the end: nothing crashed, leaked or stuck, and the usual outcome."""

import re
from base64 import b64decode
from collections.abc import Iterator

import msgspec

from raycontroller.api import labels
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.objects import Json
from raycontroller.kube.resources import ENDPOINT_SLICE, EVENT, SECRET, SERVICE
from unit.sim.documents import dig, selector_of
from unit.sim.standin import ended, is_true, label_of, name_of, owner_of, terminating
from unit.sim.world import RAY_KINDS, World

_GENERATED = re.compile(r"-(?:[a-z0-9]{5}|\d{8})\b")
_OUTCOME = (
    *("state", "readyWorkerReplicas", "desiredWorkerReplicas"),
    *("jobDeploymentStatus", "jobStatus", "reason", "succeeded", "failed"),
    *("serviceStatus", "numServeEndpoints", "activeServiceStatus.rayClusterName"),
    *("pendingServiceStatus.rayClusterName", "activeServiceStatus.trafficRoutedPercent"),
)


def outcome(world: World) -> list[str]:
    """The state of everything, without what differs by chance: times and generated names."""
    lines = [
        f"{resource.kind} {name_of(item)} {list(_facts(world, item))}"
        for resource, item in world.server.everything()
        if resource not in (EVENT, ENDPOINT_SLICE)
        and not (resource.kind == "Pod" and _of_job(item))
    ]
    lines += [f"Serve {_served(head.state.serve.config)}" for head in world.ray.heads.values()]
    lines += ["Redis keys"] * len(world.ray.redis)
    return sorted(_GENERATED.sub("-*", line) for line in lines)


def _of_job(pod: Json) -> bool:
    return bool(label_of(pod, "job-name"))


def _served(config: Json) -> object:
    paths = [each["import_path"] for each in config.get("applications", ())]
    return paths, config.get("target_capacity") in (None, 100)


def _facts(world: World, item: Json) -> Iterator[object]:
    yield from ["terminating"] * terminating(item) + dig(item, "metadata.finalizers", [])
    if item["kind"] == "Pod":
        yield dig(item, "spec.containers.0.image"), label_of(item, labels.SERVE)
        yield "ended" if ended(item) else "ready" if is_true(item, "Ready") else "unready"
    elif item["kind"] == "Service":
        # Generated names are masked, so only this tells a stale selector from a right one.
        selector = dig(item, "spec.selector", {})
        yield selector.get(labels.CLUSTER), len(world.pods(selector_of(selector)))
    elif item["kind"] == "HTTPRoute":
        backends = dig(item, "spec.rules.0.backendRefs", ())
        yield [(bool(world.server.get(SERVICE, b["name"])), b.get("weight")) for b in backends]
    elif item["kind"] in RAY_KINDS:
        status = item.get("status", {})
        yield {field: value for field in _OUTCOME if (value := dig(status, field))}
        yield sorted(c["type"] for c in status.get("conditions", ()) if c["status"] == "True")


async def tear_down(world: World) -> None:
    """Deletes what the user made, and requires everything made for it to go."""
    world.trace.note("tearing down")
    for resource, item in world.server.everything():
        if resource.kind in RAY_KINDS and not owner_of(item):
            world.server.delete(resource, name_of(item))

    policy = "spec.gcsFaultToleranceOptions.storage.deletionPolicy"
    retained = {
        f"{name_of(change.item)}-gcs-pvc"
        for change in world.server.history[RAY_CLUSTER]
        if dig(change.item, policy) == "Retain"
    }

    def left() -> list[str]:
        return [
            f"{resource.kind} {name_of(item)}"
            for resource, item in world.server.everything()
            if resource != EVENT
            and not label_of(item, "bystander")
            and name_of(item) not in retained
        ]

    await world.until(lambda: not left(), "everything to go")
    await world.until(lambda: not any(r.active for r in world.ray.runs), "Ray's jobs to end")


def crashes(world: World) -> list[str]:
    """The operator logs an error only for a fault of its own."""
    return [
        str(line.get("exception", line)) for line in world.trace.logs if line["level"] == "error"
    ]


def disclosures(world: World, *secrets: str) -> list[str]:
    """Those of the secrets, and of all that Secrets ever held, that a log, event or status has."""
    history = world.server.history
    stored = [value for change in history[SECRET] for value in change.item["data"].values()]
    public = [
        world.trace.logs,
        [change.item for change in history[EVENT]],
        [change.item.get("status") for kind in RAY_KINDS.values() for change in history[kind]],
    ]
    text = msgspec.json.encode(public, enc_hook=repr).decode()
    return [s for s in {*secrets, *stored, *(b64decode(v).decode() for v in stored)} if s in text]
