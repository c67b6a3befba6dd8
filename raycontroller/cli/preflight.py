"""What is asked of the API server before the operator starts: is it there, and may we write?

Reads need no question, since the caches fail on them. A permission that only some specs need, or
that is taken away later, shows on the objects that it holds up.
"""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

import click
import msgspec

from raycontroller.api.meta import API_VERSION
from raycontroller.kube.client import Client
from raycontroller.kube.errors import Forbidden, KubeError, NotFound, Unauthorized
from raycontroller.kube.objects import View
from raycontroller.kube.transport import Request

ANSWER_SECONDS = 5.0
"""For each try. A server that cannot list one API group in this time is not there."""

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"


class Permission(NamedTuple):
    verb: str
    resource: str
    """As in a role: `pods`, or `rayjobs/status`."""
    group: str

    def __str__(self) -> str:
        plural, slash, subresource = self.resource.partition("/")
        return f"{self.verb} {plural}{self.group and '.'}{self.group}{slash}{subresource}"


WRITES = tuple(
    Permission(verb, resource, group)
    for group, resources, verbs in (
        ("", "pods", "create patch delete deletecollection"),
        ("", "services", "create patch"),
        ("", "secrets", "create"),
        ("batch", "jobs", "create delete"),
        ("ray.io", "rayclusters", "create patch delete"),
        ("ray.io", "rayjobs rayservices", "patch"),
        ("ray.io", "rayclusters/status rayjobs/status rayservices/status", "patch"),
    )
    for resource in resources.split()
    for verb in verbs.split()
)
"""Those in the life of a RayCluster, a RayJob and a RayService that use no optional feature."""


class _Decision(View, frozen=True):
    allowed: bool
    evaluation_error: str = ""


class _Review(View, frozen=True):
    status: _Decision


async def check(client: Client, namespaces: Sequence[str], *, writing: bool) -> None:
    """Raises a group that holds one `ClickException`. No namespaces means all of them."""
    async with asyncio.TaskGroup() as tasks:
        permissions = tasks.create_task(_complaint(client, namespaces, WRITES if writing else ()))
        await _require_ray_api(client)
        if complaint := await permissions:
            raise click.ClickException(complaint)


async def _require_ray_api(client: Client) -> None:
    """Informers would retry for minutes before they reported any of this."""
    try:
        await client.call(Request("GET", f"/apis/{API_VERSION}", seconds=ANSWER_SECONDS))
        return
    except NotFound:
        problem = "the Ray CRDs are not installed; run `raycontroller crds | kubectl apply -f -`"
    except (Unauthorized, Forbidden) as error:
        problem = f"the API server rejected our credentials ({error}); renew them"
    except KubeError as error:
        problem = f"{error}; is the cluster up, and is the kubeconfig right?"
    raise click.ClickException(problem)


async def _complaint(
    client: Client, namespaces: Sequence[str], needed: Sequence[Permission]
) -> str | None:
    """Names all that is missing in the first namespace that lacks anything."""
    # What is granted everywhere need not be asked about in each of a hundred namespaces.
    not_everywhere = await _refused(client, "", needed)
    for namespace in namespaces or [""]:
        missing = await _refused(client, namespace, not_everywhere) if namespace else not_everywhere
        if missing:
            where = f"namespace {namespace}" if namespace else "all namespaces"
            return (
                f"not allowed to {', '.join(map(str, missing))} in {where}; "
                "grant that, as the roles in manifests/ and the Helm chart do"
            )
    return None


async def _refused(client: Client, namespace: str, asked: Sequence[Permission]) -> list[Permission]:
    answers = await asyncio.gather(*(_is_refused(client, namespace, each) for each in asked))
    return [each for each, refused in zip(asked, answers, strict=True) if refused]


async def _is_refused(client: Client, namespace: str, permission: Permission) -> bool:
    """Only a plain no counts: a question that fails must not stop an operator that could work."""
    resource, _, subresource = permission.resource.partition("/")
    place = {"resource": resource, "subresource": subresource, "namespace": namespace}
    body = msgspec.json.encode({"spec": {"resourceAttributes": permission._asdict() | place}})
    headers = {"Content-Type": "application/json"}
    try:
        reply = await client.call(Request("POST", _REVIEWS, {}, headers, body, ANSWER_SECONDS))
        decision = msgspec.json.decode(reply, type=_Review).status
    except KubeError, msgspec.DecodeError:
        return False
    return not (decision.allowed or decision.evaluation_error)
