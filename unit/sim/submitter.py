"""A stand-in for `raycontroller/job/submit.py`, which blocks and so cannot run on this clock.

It takes the same orders, and keeps to the same protocol: submit only while the head has the permit.
"""

import asyncio
import json
from collections.abc import Callable

from raycontroller.job.submit import GONE_SECONDS
from raycontroller.kube.resources import POD, SERVICE
from unit.sim import clock
from unit.sim.apiserver import ApiServer
from unit.sim.documents import selector_of
from unit.sim.kubelet import Container
from unit.sim.ray import TERMINAL, Head, Ray
from unit.sim.standin import owner_of, uid_of

PAUSE_SECONDS = 0.5


async def submitter(container: Container, server: ApiServer, ray: Ray) -> int:
    try:
        orders = json.loads("".join(container.spec["args"]))
        request = orders["request"]
    except LookupError, TypeError, ValueError:
        # A command of the user's own, which there is no way to run.
        return int(container.spec.get("command") != ["true"])
    id, host = request["submission_id"], orders["address"].partition(".")[0]

    def reach() -> Head | None:
        pods = [container.pod]
        if orders["role"] != "sidecar":
            service = server.get(SERVICE, host)
            pods = server.list(POD, selector_of(service["spec"]["selector"])) if service else []
        heads = (ray.heads.get(owner_of(pod)) for pod in pods)
        return next((h for h in heads if h and uid_of(h.pod) in map(uid_of, pods)), None)

    async def until(condition: Callable[[Head], bool]) -> Head:
        while not ((head := reach()) and condition(head)):  # noqa: ASYNC110 (as the script does)
            await asyncio.sleep(PAUSE_SECONDS)
        return head

    head = await until(lambda h: id in h.state.jobs or orders["permit"] in h.state.packages)
    if head.token and head.token != container.env.get("RAY_AUTH_TOKEN"):
        container.last_words = "Ray refused the submitter's token"
        return 1
    ray.submit(head, request)
    reached_at = clock.seconds()
    while not (head := reach()) or (
        id in head.state.jobs and head.state.jobs[id].status not in TERMINAL
    ):
        if head:
            reached_at = clock.seconds()
        elif clock.seconds() - reached_at > GONE_SECONDS and orders["role"] != "sidecar":
            container.last_words = "Ray has gone"
            return 1
        await asyncio.sleep(PAUSE_SECONDS)
    if id not in head.state.jobs:
        container.last_words = "Ray has forgotten the job"
        return 1
    container.last_words = orders["lastWords"] + head.state.jobs[id].status
    return int(head.state.jobs[id].status == "FAILED" and orders["role"] == "sidecar")
