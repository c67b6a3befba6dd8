"""Decides which Lease to compete for. Only the same name in the same namespace excludes a rival."""

import msgspec
import structlog

from raycontroller.cli.config import Options
from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Access
from raycontroller.kube.errors import Forbidden
from raycontroller.kube.objects import Key, Object, View
from raycontroller.kube.resources import LEASE
from raycontroller.kube.transport import Request

log = structlog.get_logger()


class _Spec(View, frozen=True):
    renew_time: str = ""


class _Lease(Object, frozen=True):
    spec: _Spec = _Spec()


class _Leases(View, frozen=True):
    items: tuple[_Lease, ...] = ()


async def locate(client: Client, options: Options, access: Access) -> Key:
    """Join the Lease that is in use, wherever it is, so that a rival installed elsewhere counts.

    A Pod that serves only some namespaces keeps to its own: those in others serve other teams.
    """
    name = options.leader_election_id
    if options.leader_election_namespace or (access.in_cluster and options.watch_namespace):
        return Key(options.leader_election_namespace or access.namespace, name)
    request = Request("GET", LEASE.path(), {"fieldSelector": f"metadata.name={name}"})
    try:
        found = msgspec.json.decode(await client.call(request), type=_Leases).items
    except Forbidden:
        log.info(
            "not allowed to look for the Lease in other namespaces; if another operator runs "
            "here, name its namespace with --leader-election-namespace",
            using=access.namespace,
        )
        found = ()
    if not found:
        return Key(access.namespace, name)
    # Where each team has an operator of its own, the rival is the one among our namespaces.
    near = [lease for lease in found if lease.metadata.namespace in options.watch_namespace]
    chosen = max(near or found, key=lambda lease: lease.spec.renew_time).metadata
    if len(found) > 1:
        log.warning(
            "several namespaces hold that Lease; choose with --leader-election-namespace",
            namespaces=[lease.metadata.namespace for lease in found],
            using=chosen.namespace,
        )
    return chosen.key
