"""A stand-in for the scheduler and the kubelet on a bare control plane. It only writes status.

Marking a Pod binds it to a node, after which its deletion takes two steps, as on a real one. A Pod
never marked is deleted at once.
"""

import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from ipaddress import IPv4Address

from e2e.harness.api import ApiError, Json, NotFound
from e2e.harness.kube import Kube, name_of
from e2e.harness.watch import watching
from e2e.local.relay import loopback_address

NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "stand-in"}}

_FIRST_ADDRESS, _ADDRESSES = IPv4Address("10.128.0.0"), 2**23
_holders: dict[int, str] = {}


def pod_ip(pod: Json) -> str:
    """An address in 10.128.0.0/9 that this process gives to no other Pod.

    A hash of the UID keeps processes apart, but alone would clash in one of 70 sets of 500 Pods.
    """
    uid = pod["metadata"]["uid"]
    offset = zlib.crc32(uid.encode()) % _ADDRESSES
    while _holders.setdefault(offset, uid) != uid:
        offset = (offset + 1) % _ADDRESSES
    return str(_FIRST_ADDRESS + offset)


def listen_address(pod: Json) -> str:
    """A server here gets what the API server's proxy sends to the Pod, on the same port."""
    return loopback_address(pod_ip(pod))


def running_status(pod: Json, *, ready: bool = True) -> Json:
    return _status(pod, "Running", {"running": {"startedAt": _now()}}, ready=ready)


def _status(pod: Json, phase: str, state: Json, *, ready: bool = False) -> Json:
    truths = {"PodScheduled": True, "Initialized": True, "ContainersReady": ready, "Ready": ready}
    return {
        "phase": phase,
        "podIP": pod_ip(pod),
        "podIPs": [{"ip": pod_ip(pod)}],
        "startTime": pod["metadata"]["creationTimestamp"],
        "conditions": [
            {"type": kind, "status": str(truth), "lastTransitionTime": _now()}
            for kind, truth in truths.items()
        ],
        "containerStatuses": [
            {"name": each["name"], "image": each["image"], "imageID": ""}
            | {"ready": ready, "restartCount": 0, "state": state}
            for each in pod["spec"]["containers"]
        ],
    }


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Kubelet:
    """Each method takes a Pod or its name."""

    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._running = ExitStack()
        kube.apply(NODE)  # Without it, the Pods would be left out of EndpointSlices.

    def ready(self, pod: Json | str) -> Json:
        return self.set_status(pod, running_status)

    def unready(self, pod: Json | str) -> Json:
        """Running, with a failing readiness probe."""
        return self.set_status(pod, lambda pod: running_status(pod, ready=False))

    def waiting(self, pod: Json | str, reason: str, message: str = "") -> Json:
        """Pending, for a reason such as `ImagePullBackOff`."""
        state = {"waiting": {"reason": reason, "message": message}}
        return self.set_status(pod, lambda pod: _status(pod, "Pending", state))

    def exit(self, pod: Json | str, code: int, reason: str = "", container: str = "") -> Json:
        """End every container, and so the Pod; or only `container`, while the Pod runs on."""
        reason = reason or ("Error" if code else "Completed")
        state = {"terminated": {"exitCode": code, "reason": reason, "finishedAt": _now()}}

        def status(pod: Json) -> Json:
            if not container:
                return _status(pod, "Failed" if code else "Succeeded", state)
            running = running_status(pod, ready=False)
            for each in running["containerStatuses"]:
                each |= {"state": state} if each["name"] == container else {"ready": True}
            return running

        return self.set_status(pod, status)

    def unschedulable(self, pod: Json | str, message: str) -> Json:
        refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        status = {"conditions": [refusal | {"message": message}]}
        return self._kube.patch("pod", pod, {"status": status}, "status")

    def finish_deletion(self, pod: Json | str) -> None:
        with suppress(NotFound):
            self._kube.delete("pod", pod, now=True)

    def set_status(self, pod: Json | str, status: Callable[[Json], Json]) -> Json:
        """Bind the Pod if need be, and merge into its status what `status` makes of it."""
        pod = self._kube.get("pod", pod)
        if "nodeName" not in pod["spec"]:
            binding = {"metadata": {"name": name_of(pod)}, "target": {"name": name_of(NODE)}}
            try:
                self._kube.api.send("POST", self._kube.path("pod", pod, "binding"), binding)
            except ApiError as error:
                if error.status != 409:  # Bound meanwhile, or terminating.
                    raise
        return self._kube.patch("pod", pod, {"status": status(pod)}, "status")

    def run(
        self, ready: Callable[[Json], object] = bool, *, finish_deletions: bool = True
    ) -> Kubelet:
        """From now until `stop`, make ready each unmarked Pod that `ready` accepts."""
        self.stop()

        def react(pod: Json) -> None:
            metadata = pod["metadata"]
            unmarked = "nodeName" not in pod["spec"] and not pod["status"].get("conditions")
            with suppress(ApiError):  # The Pod has gone meanwhile.
                if "deletionTimestamp" not in metadata:
                    if unmarked and ready(pod):
                        self.ready(pod)
                elif finish_deletions and metadata["deletionGracePeriodSeconds"]:
                    options = {"preconditions": {"uid": metadata["uid"]}, "gracePeriodSeconds": 0}
                    self._kube.api.send("DELETE", self._kube.path("pod", pod), options)

        self._running.enter_context(watching(self._kube, "pods", react))
        return self

    def stop(self) -> None:
        self._running.close()
