import json

import click
import pytest

from manifests.permissions import SERVING
from raycontroller.cli import preflight
from raycontroller.kube.client import Client
from raycontroller.kube.transport import Response


class Server:
    """Serves the Ray API, and answers each review with the status that `decide` gives."""

    def __init__(self, decide):
        self.decide = decide
        self.asked = []

    async def send(self, request):
        if request.method == "GET":
            return Response(200, b"{}")
        self.asked.append(json.loads(request.body)["spec"]["resourceAttributes"])
        status = self.decide(self.asked[-1])
        return Response(201 if status else 403, json.dumps({"status": status}).encode())

    async def complaint(self, *namespaces, writing=True):
        try:
            await preflight.check(Client(self), namespaces, writing=writing)
        except ExceptionGroup as group:
            [error] = group.exceptions
            assert isinstance(error, click.ClickException)
            return error.message


async def test_all_that_a_namespace_lacks_is_named_at_once():
    def decide(asked):
        lacking = asked["verb"] == "deletecollection" or asked["resource"] == "rayjobs"
        return {"allowed": asked["namespace"] == "a" or not lacking}

    assert await Server(decide).complaint("a") is None
    assert (await Server(decide).complaint("a", "b")).startswith(
        "not allowed to deletecollection pods, patch rayjobs.ray.io, patch rayjobs.ray.io/status "
        "in namespace b; grant"
    )
    assert "in all namespaces" in await Server(decide).complaint()


async def test_what_is_granted_everywhere_is_asked_once():
    server = Server(lambda _: {"allowed": True})
    assert await server.complaint(*"abc") is None
    assert len(server.asked) == len(preflight.WRITES)


@pytest.mark.parametrize("status", [None, {"allowed": False, "evaluationError": "webhook is down"}])
async def test_a_question_that_gets_no_verdict_stops_nothing(status):
    assert await Server(lambda _: status).complaint() is None


async def test_a_dry_run_needs_no_right_to_write():
    server = Server(lambda _: {"allowed": False})
    assert (await server.complaint(writing=False), server.asked) == (None, [])


def test_every_installation_grants_what_is_required():
    granted = {
        (verb, resource, group)
        for rule in SERVING["always"]
        for group in rule["apiGroups"]
        for resource in rule["resources"]
        for verb in rule["verbs"]
    }
    assert set(preflight.WRITES) <= granted
