"""Turns one step into requests, and enters what it did in the ledger."""

from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import assert_never

from raycontroller.kube.client import Client
from raycontroller.kube.errors import (
    AlreadyExists,
    Conflict,
    Invalid,
    NotFound,
    Refused,
    reading_a_reply,
)
from raycontroller.kube.objects import Document, Json, Key, Meta, decode_document, decode_object
from raycontroller.kube.resources import Resource
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.ledger import Ledger
from raycontroller.runtime.plan import Create, Delete, DeleteAll, Patch


class Writer:
    """Writes for one pass. `Conflict` means that the pass's view was out of date."""

    def __init__(self, client: Client, ledger: Ledger, resource: Resource, owner: Meta) -> None:
        self.owner = owner
        self._client = client
        self._ledger = ledger
        self._resource = resource
        self._owner_version = owner.resource_version

    async def write(self, step: Create | Patch | Delete | DeleteAll) -> None:
        match step:
            case Create():
                await self._create(step)
            case Patch():
                await self._patch(step)
            case Delete():
                await self._delete(step)
            case DeleteAll():
                with self._in_doubt_unless_answered(step.resource, step.selector):
                    await self._client.delete_all(
                        step.resource, self.owner.namespace, step.selector
                    )
                self._ledger.deleted(step.resource, step.targets)
            case _:
                assert_never(step)

    async def write_status(self, status: Json) -> Document:
        try:
            with self._in_doubt_unless_answered(self._resource, self.owner.name):
                reply = await self._client.replace_status(
                    self._resource, self.owner.key, self._owner_version, status
                )
                with reading_a_reply():
                    stored = decode_document(reply)
        except Conflict, NotFound:
            self._ledger.outdated(self._resource, self.owner.name, self._owner_version)
            raise
        self._ledger.wrote(self._resource, stored.metadata)
        return stored

    async def _create(self, step: Create) -> None:
        metadata = step.body["metadata"]
        name = metadata.get("name")
        try:
            with self._in_doubt_unless_answered(
                step.resource, name or Selector.of(metadata["labels"])
            ):
                meta = await self._client.create(step.resource, self.owner.namespace, step.body)
        except AlreadyExists as error:
            if not name:
                raise Conflict(str(error)) from error
            meta = await self._claim(step, Key(self.owner.namespace, name))
        self._ledger.wrote(step.resource, meta)

    async def _claim(self, step: Create, key: Key) -> Meta:
        """What to make of an object that the cache did not show."""
        found = await self._client.get(step.resource, key, decode_object)
        if found is None:
            raise Conflict(f"{step.resource.kind} {key.name} has only just gone")
        meta = found.metadata
        if meta.controller_uid != self.owner.uid:
            if step.reuse:
                return meta
            raise AlreadyExists(
                f"{step.resource.kind} {key.name} already exists and does not belong to this "
                f"{self._resource.kind}; delete it, or choose another name"
            )
        labels = step.body["metadata"].get("labels", {})
        if missing := {name: value for name, value in labels.items() if name not in meta.labels}:
            # Without its labels it would stay out of the cache for good.
            patch = {"metadata": {"resourceVersion": meta.resource_version, "labels": missing}}
            with self._in_doubt_unless_answered(step.resource, key.name):
                return await self._client.merge_patch(step.resource, key, patch)
        return meta

    async def _patch(self, step: Patch) -> None:
        target = step.target
        follows_owner = step.guarded and target.uid == self.owner.uid
        guard = {"uid": target.uid}
        if step.guarded:
            version = self._owner_version if follows_owner else target.resource_version
            guard["resourceVersion"] = version
        patch = step.patch | {"metadata": step.patch.get("metadata", {}) | guard}
        key = Key(self.owner.namespace, target.name)
        try:
            with self._in_doubt_unless_answered(step.resource, target.name):
                meta = await self._client.merge_patch(step.resource, key, patch)
        except (NotFound, Invalid) as error:
            if isinstance(error, Invalid) and "metadata.uid" not in str(error):
                raise
            self._ledger.deleted(step.resource, [target])
            raise Conflict(f"{step.resource.kind} {target.name} has gone") from error
        if follows_owner:
            # Nobody else wrote in between, so the rest of the pass still stands.
            self._owner_version = meta.resource_version
        self._ledger.wrote(step.resource, meta)

    async def _delete(self, step: Delete) -> None:
        target = step.target
        gone = (NotFound,) if step.guarded else (NotFound, Conflict)
        with suppress(*gone), self._in_doubt_unless_answered(step.resource, target.name):
            await self._client.delete(
                step.resource,
                Key(self.owner.namespace, target.name),
                uid=target.uid,
                version=target.resource_version if step.guarded else "",
                propagation="Foreground" if step.foreground else "Background",
            )
        self._ledger.deleted(step.resource, [target])

    @contextmanager
    def _in_doubt_unless_answered(
        self, resource: Resource, which: str | Selector
    ) -> Generator[None]:
        try:
            yield
        except Refused:
            raise
        except BaseException:  # Cancellation too.
            self._ledger.doubt(resource, which)
            raise
