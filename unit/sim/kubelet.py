"""A scheduler and a kubelet in one. Containers are coroutines, which a `Programs` supplies.

A Pod with a `nodeSelector` fits no node, and an image tagged `missing` cannot be pulled.
"""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from raycontroller.kube.objects import Json
from raycontroller.kube.resources import POD, SECRET
from unit.sim import clock
from unit.sim.apiserver import ApiServer
from unit.sim.documents import dig
from unit.sim.standin import StandIn, condition, ended, name_of, terminating, uid_of

START_SECONDS = 1.0
STOP_SECONDS = 2.0
KILLED = 137


@dataclass(eq=False)
class Container:
    pod: Json
    """As it was when it was placed."""
    spec: Json
    env: dict[str, str] = field(default_factory=dict)
    restarts: int = 0
    state: Json = field(default_factory=lambda: {"waiting": {"reason": "ContainerCreating"}})
    last_state: Json = field(default_factory=dict)
    last_words: str = ""
    probe: Callable[[], bool] = lambda: True
    """Its readiness. A program that sets this must poke the kubelet when the answer changes."""
    process: asyncio.Task[int] | None = None

    @property
    def ready(self) -> bool:
        return "running" in self.state and self.probe()

    @property
    def exit_code(self) -> int | None:
        return dig(self.state, "terminated.exitCode")


type Programs = Callable[[Container], Coroutine[Any, Any, int]]


@dataclass
class _Sandbox:
    address: str
    containers: list[Container]
    evicted: bool = False
    stopping: bool = False


class Kubelet(StandIn):
    kinds = ("Pod",)

    def __init__(self, server: ApiServer, tasks: asyncio.TaskGroup, programs: Programs) -> None:
        super().__init__(server)
        self.stop_seconds = STOP_SECONDS
        self._tasks = tasks
        self._programs = programs
        self._sandboxes: dict[str, _Sandbox] = {}
        self._addresses = (f"10.0.{n // 250}.{n % 250 + 1}" for n in count())

    def kill(self, pod: Json, container: int = 0) -> None:
        """As the kernel does when memory runs out. The restart policy then applies."""
        if (sandbox := self._sandboxes.get(uid_of(pod))) and (
            process := sandbox.containers[container].process
        ):
            process.cancel()

    def evict(self, pod: Json) -> None:
        """As under node pressure: the Pod fails, and stays."""
        if (sandbox := self._sandboxes.get(uid_of(pod))) and not ended(pod):
            sandbox.evicted = True
            self._stop(sandbox)

    def sync(self) -> None:
        for uid in [uid for uid in self._sandboxes if not self.server.by_uid(uid)]:
            self._stop(self._sandboxes.pop(uid))
        for pod in self.server.list(POD):
            sandbox = self._sandboxes.get(uid_of(pod))
            if not sandbox:
                self._place(pod)
                continue
            if terminating(pod) and not sandbox.stopping:
                sandbox.stopping = True
                self._tasks.create_task(self._finish(pod, sandbox))
            self.set_status(POD, pod, _status(pod, sandbox))

    def _place(self, pod: Json) -> None:
        spec = pod["spec"]
        if spec.get("schedulingGates") or spec.get("nodeSelector"):
            reason = "SchedulingGated" if spec.get("schedulingGates") else "Unschedulable"
            why = condition(pod, "PodScheduled", False, reason=reason, message="no node fits")
            self.set_status(POD, pod, {"phase": "Pending", "conditions": [why]})
        elif not terminating(pod):
            self.server.replace(POD, pod | {"spec": spec | {"nodeName": "node"}})
            containers = [Container(pod, each) for each in spec["containers"]]
            self._sandboxes[uid_of(pod)] = sandbox = _Sandbox(next(self._addresses), containers)
            for container in containers:
                self._tasks.create_task(self._supervise(sandbox, container))

    async def _finish(self, pod: Json, sandbox: _Sandbox) -> None:
        await asyncio.sleep(self.stop_seconds)
        self._stop(sandbox)
        await asyncio.sleep(0.3)  # The Pod is seen to have ended before it goes.
        if self.server.by_uid(uid_of(pod)):
            self.server.delete(POD, name_of(pod), pod["metadata"]["namespace"], now=True)

    def _stop(self, sandbox: _Sandbox) -> None:
        for container in sandbox.containers:
            if container.process:
                container.process.cancel()
        self.poke()

    async def _supervise(self, sandbox: _Sandbox, container: Container) -> None:
        pod = container.pod
        policy = container.spec.get("restartPolicy") or pod["spec"]["restartPolicy"]

        def wanted() -> bool:
            return not (sandbox.evicted or sandbox.stopping) and uid_of(pod) in self._sandboxes

        for attempt in count():
            await asyncio.sleep(min(START_SECONDS * 2**attempt, 300))
            if not wanted():
                return
            if waiting := self._prepare(container):
                container.state = {"waiting": waiting}
                self.poke()
                continue
            container.restarts += bool(container.last_state)
            container.state = {"running": {"startedAt": clock.timestamp()}}
            container.process = process = self._tasks.create_task(self._programs(container))
            self.poke()
            await asyncio.wait([process])
            code = KILLED if process.cancelled() else process.result()
            reason = "Error" if code else "Completed"
            end = {"exitCode": code, "reason": reason, "finishedAt": clock.timestamp()}
            container.state = {"terminated": end | {"message": container.last_words}}
            self.poke()
            if not wanted() or policy == "Never" or (policy == "OnFailure" and not code):
                return
            container.last_state = container.state
            container.state = {"waiting": {"reason": "CrashLoopBackOff"}}

    def _prepare(self, container: Container) -> Json | None:
        """Fills in its environment, or says what it is waiting for."""
        if str(container.spec.get("image")).endswith(":missing"):
            return {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}
        for variable in container.spec.get("env", ()):
            value = variable.get("value", "")
            if ref := dig(variable, "valueFrom.secretKeyRef"):
                secret = self.server.get(SECRET, ref.get("name", "")) or {"data": {}}
                if ref.get("key") in secret["data"]:
                    value = b64decode(secret["data"][ref["key"]]).decode()
                elif ref.get("optional"):
                    continue
                else:
                    return {"reason": "CreateContainerConfigError", "message": "secret not found"}
            container.env[variable["name"]] = value
        return None


def _status(pod: Json, sandbox: _Sandbox) -> Json:
    containers = sandbox.containers
    codes = [container.exit_code for container in containers]
    started = all("waiting" not in c.state or c.last_state for c in containers)
    phase = "Running" if started else "Pending"
    if sandbox.evicted or None not in codes:
        phase = "Failed" if sandbox.evicted or any(codes) else "Succeeded"
    ready = phase == "Running" and all(container.ready for container in containers)
    unready = {} if ready else {"reason": "ContainersNotReady", "message": "containers unready"}
    return {
        "phase": phase,
        "podIP": sandbox.address,
        "conditions": [
            condition(pod, "PodScheduled", True),
            condition(pod, "Ready", ready, **unready),
        ],
        "containerStatuses": [
            {
                "name": each.spec["name"],
                "ready": each.ready,
                "restartCount": each.restarts,
                "state": each.state,
                "lastState": each.last_state,
            }
            for each in sorted(containers, key=lambda each: each.spec["name"])
        ],
    } | ({"reason": "Evicted", "message": "The node was low on memory"} if sandbox.evicted else {})
