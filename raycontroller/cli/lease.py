"""Decides which Lease to compete for. Only the same name in the same namespace excludes a rival."""

from contextlib import suppress

import structlog

from raycontroller.cli.config import Options
from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Access
from raycontroller.kube.decoding import decoder
from raycontroller.kube.errors import Forbidden, Refused, reading_a_reply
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


_decode_leases = decoder(_Leases)


async def locate(client: Client, options: Options, access: Access) -> Key:
    """Join the Lease that is in use, wherever it is, so that a rival installed elsewhere counts.

    A Pod that serves only some namespaces keeps to its own: those in others serve other teams.
    """
    name = options.leader_election_id
    if options.leader_election_namespace or (access.in_cluster and options.watch_namespace):
        return Key(options.leader_election_namespace or access.namespace, name)
    try:
        if not (found := await _leases_named(client, name)):
            # Rivals that start together each put down an empty one, and then agree on the first.
            empty = {
                "apiVersion": LEASE.api_version,
                "kind": LEASE.kind,
                "metadata": {"name": name},
            }
            with suppress(Refused):  # If that matters, the election will say why.
                await client.create(LEASE, access.namespace, empty)
            found = await _leases_named(client, name)
    except Forbidden:
        log.info(
            "not allowed to look for the Lease in other namespaces; if another operator runs "
            "here, name its namespace with --leader-election-namespace",
            using=access.namespace,
        )
        found = []
    if not found:
        return Key(access.namespace, name)
    # Where each team has an operator of its own, the rival is the one among our namespaces.
    near = [lease for lease in found if lease.metadata.namespace in options.watch_namespace]
    chosen = max(near or found, key=lambda lease: lease.spec.renew_time).metadata
    used = [lease.metadata.namespace for lease in found if lease.spec.renew_time]
    if len(used) > 1:
        log.warning(
            "several namespaces hold that Lease; choose with --leader-election-namespace",
            namespaces=used,
            using=chosen.namespace,
        )
    return chosen.key


async def _leases_named(client: Client, name: str) -> list[_Lease]:
    """In the order of their last writes, which for unused ones is that of their creation."""
    request = Request("GET", LEASE.path(), {"fieldSelector": f"metadata.name={name}"})
    with reading_a_reply():
        found = _decode_leases(await client.call(request)).items
    return sorted(found, key=lambda lease: (len(v := lease.metadata.resource_version), v))
