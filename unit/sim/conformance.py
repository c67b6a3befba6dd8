"""Rules of the API server that the operator relies on, as tests of any server.

`test_conformance.py` runs them here against the in-memory server, and its namesake under
`e2e/control` against a real one, so the two cannot drift apart. Each supplies the `site` fixture.
"""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

import msgspec
import pytest

from e2e.harness.manifests import ray_cluster
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube import client as client_module
from raycontroller.kube.client import Client
from raycontroller.kube.errors import AlreadyExists, Conflict, Invalid, NotFound
from raycontroller.kube.objects import Key, decode_object
from raycontroller.kube.resources import JOB, POD, SECRET, SERVICE, Resource
from raycontroller.kube.selectors import Selector
from raycontroller.kube.transport import Request
from raycontroller.runtime.children import owner_reference
from unit.sim.clock import seconds
from unit.sim.documents import dig

MINE = Selector.of({"app": "mine"})
HOLD = "example.com/hold"
PATIENCE_SECONDS = 60


@dataclass
class Site:
    """An empty namespace."""

    client: Client
    namespace: str

    def key(self, name):
        return Key(self.namespace, name)

    async def create(self, resource, body, **metadata):
        typed = {"apiVersion": resource.api_version, "kind": resource.kind}
        meta = body.get("metadata", {}) | metadata
        return await self.client.create(resource, self.namespace, body | typed | {"metadata": meta})

    async def secret(self, name, **metadata):
        return await self.create(SECRET, {}, **{"name": name, "labels": {"app": "mine"}} | metadata)

    async def pod(self, name, node=None, **metadata):
        spec = {"containers": [{"name": "main", "image": "none"}]}
        placed = {"nodeName": node} if node else {}
        return await self.create(POD, {"spec": spec | placed}, name=name, **metadata)

    async def cluster(self, **metadata):
        return await self.create(RAY_CLUSTER, ray_cluster(), **metadata)

    async def get(self, resource, name):
        return await self.client.get(resource, self.key(name), msgspec.json.decode)

    async def patch(self, resource, name, patch):
        return await self.client.merge_patch(resource, self.key(name), patch)

    async def delete(self, resource, meta, **options):
        await self.client.delete(resource, meta.key, uid=meta.uid, **options)

    async def names(self, resource, selector=MINE):
        found = await self.client.list(resource, self.namespace, selector, decode_object)
        return [item.metadata.name for item in found]

    async def version(self, resource):
        pages = [page async for page in self.client.pages(resource, self.namespace)]
        return pages[0].resource_version

    async def events(self, resource, since, count, selector=MINE):
        found = []
        watch = self.client.watch(resource, self.namespace, selector, since, PATIENCE_SECONDS)
        async with aclosing(watch):
            async for event in watch:
                if event.type != "BOOKMARK":
                    found.append((event.type, decode_object(event.object).metadata))
                if len(found) == count:
                    break
        return found

    async def until(self, resource, name, condition):
        deadline = seconds() + PATIENCE_SECONDS
        while not condition(item := await self.get(resource, name)):
            assert seconds() < deadline, item
            await asyncio.sleep(0.05)


def gone(item):
    return item is None


def terminating(item):
    return "deletionTimestamp" in item["metadata"]


class Conformance:
    async def test_pages_show_one_moment_whatever_changes_between_them(self, site, monkeypatch):
        monkeypatch.setattr(client_module, "PAGE_ITEMS", 2)
        made = [await site.secret(name) for name in "abcde"]
        pages = site.client.pages(SECRET, site.namespace, MINE)
        first = await anext(pages)
        await site.delete(SECRET, made[-1])
        await site.secret("f")
        every = [first] + [page async for page in pages]
        assert [decode_object(i).metadata.name for p in every for i in p.items] == list("abcde")
        assert len(every) > 2
        assert {page.resource_version for page in every} == {first.resource_version}

    async def test_a_list_is_no_older_than_a_write_before_it(self, site):
        made = await site.secret("a")
        assert int(await site.version(SECRET)) >= int(made.resource_version)

    async def test_a_watch_replays_in_order_with_the_versions_that_writes_returned(self, site):
        since = await site.version(SECRET)
        made = await site.secret("a")
        edited = await site.patch(SECRET, "a", {"metadata": {"annotations": {"x": "y"}}})
        await site.delete(SECRET, made)
        events = await site.events(SECRET, since, 3)
        assert [kind for kind, _ in events] == ["ADDED", "MODIFIED", "DELETED"]
        versions = [int(meta.resource_version) for _, meta in events]
        assert versions[:2] == [int(made.resource_version), int(edited.resource_version)]
        assert versions[0] < versions[1] < versions[2]

    async def test_leaving_a_selector_looks_like_deletion_and_entering_like_creation(self, site):
        since = (await site.secret("a")).resource_version
        left = await site.patch(SECRET, "a", {"metadata": {"labels": {"app": "other"}}})
        await site.patch(SECRET, "a", {"metadata": {"labels": {"app": "mine"}}})
        (first, meta), (second, _) = await site.events(SECRET, since, 2)
        assert (first, second) == ("DELETED", "ADDED")
        assert meta.resource_version == left.resource_version

    async def test_a_watch_ends_by_itself_at_its_timeout(self, site):
        watch = site.client.watch(SECRET, site.namespace, MINE, await site.version(SECRET), 1)
        assert {event.type async for event in watch} <= {"BOOKMARK"}

    async def test_selectors_match_by_value_by_set_and_by_presence(self, site):
        await site.secret("a", labels={"app": "x", "tier": "1"})
        await site.secret("b", labels={"app": "y"})
        await site.secret("c", labels={"app": "z", "tier": ""})
        assert await site.names(SECRET, Selector.of({"app": "y"})) == ["b"]
        assert await site.names(SECRET, Selector.of({"app": ("x", "y")})) == ["a", "b"]
        assert await site.names(SECRET, Selector.of({"tier": ()})) == ["a", "c"]
        assert await site.names(SECRET, Selector.of({"app": ("x", "y"), "tier": ()})) == ["a"]

    async def test_a_generated_name_is_a_prefix_cut_to_58_and_five_characters(self, site):
        made = await site.create(SECRET, {}, generateName="p" * 70)
        assert made.name.startswith("p" * 58)
        assert len(made.name) == 63

    async def test_a_name_is_taken_once_and_comes_back_with_a_new_uid(self, site):
        first = await site.secret("a")
        with pytest.raises(AlreadyExists):
            await site.secret("a")
        await site.delete(SECRET, first)
        assert (await site.secret("a")).uid != first.uid

    async def test_bad_names_and_labels_are_invalid(self, site):
        with pytest.raises(Invalid, match=r"metadata\.name"):
            await site.secret("Not_A_Name")
        with pytest.raises(Invalid, match=r"metadata\.labels"):
            await site.secret("a", labels={"app": "x" * 64})

    async def test_a_missing_resource_is_not_found(self, site):
        with pytest.raises(NotFound):
            await site.names(Resource("example.com/v1", "absences", "Absence"))

    async def test_a_write_that_changes_nothing_keeps_the_version(self, site):
        made = await site.secret("a")
        same = await site.patch(SECRET, "a", {"metadata": {"labels": {"app": "mine"}}})
        assert same.resource_version == made.resource_version

    async def test_a_merge_patch_replaces_lists_and_null_removes(self, site):
        await site.secret("a", finalizers=["example.com/a", "example.com/b"])
        patch = {"metadata": {"finalizers": [HOLD], "labels": {"app": None, "new": "1"}}}
        meta = await site.patch(SECRET, "a", patch)
        assert (meta.finalizers, meta.labels) == ((HOLD,), {"new": "1"})
        await site.patch(SECRET, "a", {"metadata": {"finalizers": []}})

    async def test_a_patch_is_refused_for_an_old_version_or_another_uid(self, site):
        made = await site.cluster()
        await site.patch(RAY_CLUSTER, made.name, {"metadata": {"labels": {"a": "1"}}})
        stale = {"resourceVersion": made.resource_version, "labels": {"a": "2"}}
        with pytest.raises(Conflict):
            await site.patch(RAY_CLUSTER, made.name, {"metadata": stale})
        with pytest.raises(Invalid, match=r"metadata\.uid"):
            await site.patch(RAY_CLUSTER, made.name, {"metadata": {"uid": "another"}})

    async def test_a_failed_json_patch_test_is_invalid(self, site):
        await site.secret("a")
        body = msgspec.json.encode([{"op": "test", "path": "/metadata/name", "value": "b"}])
        headers = {"Content-Type": "application/json-patch+json"}
        with pytest.raises(Invalid):
            await site.client.call(Request("PATCH", SECRET.path(*site.key("a")), {}, headers, body))

    async def test_only_the_spec_and_deletion_raise_the_generation(self, site):
        made = await site.cluster(finalizers=[HOLD])
        labelled = await site.patch(RAY_CLUSTER, made.name, {"metadata": {"labels": {"a": "1"}}})
        version = labelled.resource_version
        await site.client.replace_status(RAY_CLUSTER, made.key, version, {"state": "ready"})
        edited = await site.patch(RAY_CLUSTER, made.name, {"spec": {"suspend": True}})
        await site.delete(RAY_CLUSTER, made)
        deleted = await site.patch(RAY_CLUSTER, made.name, {"metadata": {"finalizers": []}})
        assert [m.generation for m in (made, labelled, edited, deleted)] == [1, 1, 2, 3]

    async def test_a_status_is_set_whole_and_only_through_its_subresource(self, site):
        made = await site.create(RAY_CLUSTER, ray_cluster() | {"status": {"state": "ready"}})
        await site.patch(RAY_CLUSTER, made.name, {"status": {"state": "ready"}})
        assert "status" not in await site.get(RAY_CLUSTER, made.name)
        version = (await site.get(RAY_CLUSTER, made.name))["metadata"]["resourceVersion"]
        for status in ({"state": "ready"}, {"reason": "why"}):
            reply = await site.client.replace_status(RAY_CLUSTER, made.key, version, status)
            assert msgspec.json.decode(reply)["status"] == status
            stale, version = version, decode_object(reply).metadata.resource_version
        with pytest.raises(Conflict):
            await site.client.replace_status(RAY_CLUSTER, made.key, stale, {})

    async def test_a_crd_fills_defaults_prunes_the_unknown_and_checks_types(self, site):
        manifest = ray_cluster()
        del manifest["spec"]["workerGroupSpecs"][0]["replicas"]
        made = await site.create(RAY_CLUSTER, manifest)
        with pytest.raises(Invalid, match=r"status\.state"):
            await site.client.replace_status(
                RAY_CLUSTER, made.key, made.resource_version, {"state": 1}
            )
        status = {"state": "ready", "unheardOf": 1}
        await site.client.replace_status(RAY_CLUSTER, made.key, made.resource_version, status)
        stored = await site.get(RAY_CLUSTER, made.name)
        assert stored["status"] == {"state": "ready"}
        assert dig(stored, "spec.workerGroupSpecs.0.replicas") == 0
        assert dig(stored, "spec.workerGroupSpecs.0.numOfHosts") == 1

    async def test_a_delete_obeys_its_preconditions(self, site):
        made = await site.secret("a")
        await site.patch(SECRET, "a", {"metadata": {"labels": {"new": "1"}}})
        with pytest.raises(Conflict):
            await site.client.delete(SECRET, made.key, uid="another")
        with pytest.raises(Conflict):
            await site.delete(SECRET, made, version=made.resource_version)
        await site.delete(SECRET, made)
        with pytest.raises(NotFound):
            await site.delete(SECRET, made)

    async def test_a_finalizer_holds_an_object_and_none_can_be_added_then(self, site):
        made = await site.cluster(finalizers=[HOLD])
        await site.delete(RAY_CLUSTER, made)
        held = await site.get(RAY_CLUSTER, made.name)
        assert terminating(held)
        more = {"metadata": {"finalizers": [HOLD, "example.com/late"]}}
        with pytest.raises(Invalid, match=r"metadata\.finalizers"):
            await site.patch(RAY_CLUSTER, made.name, more)
        last = await site.patch(RAY_CLUSTER, made.name, {"metadata": {"finalizers": []}})
        assert last.resource_version == held["metadata"]["resourceVersion"]
        assert gone(await site.get(RAY_CLUSTER, made.name))

    async def test_a_pod_lingers_after_deletion_only_if_it_is_on_a_node(self, site):
        for meta in (await site.pod("placed", node="somewhere"), await site.pod("pending")):
            await site.delete(POD, meta)
        assert terminating(await site.get(POD, "placed"))
        assert gone(await site.get(POD, "pending"))

    async def test_a_pod_gets_defaults_and_its_containers_are_fixed(self, site):
        await site.pod("a")
        pod = await site.get(POD, "a")
        assert (pod["spec"]["restartPolicy"], pod["status"]["phase"]) == ("Always", "Pending")
        with pytest.raises(Invalid, match="pod updates may not change"):
            await site.patch(POD, "a", {"spec": {"hostname": "other"}})

    async def test_a_service_gets_an_address_that_cannot_change(self, site):
        await site.create(SERVICE, {"spec": {"ports": [{"port": 80}]}}, name="a")
        spec = (await site.get(SERVICE, "a"))["spec"]
        assert spec["ports"] == [{"port": 80, "protocol": "TCP", "targetPort": 80}]
        assert spec["clusterIPs"] == [spec["clusterIP"]]
        with pytest.raises(Invalid, match="may not change"):
            await site.patch(SERVICE, "a", {"spec": {"clusterIP": "None"}})

    async def test_a_secret_stores_text_as_data(self, site):
        await site.create(SECRET, {"stringData": {"k": "v"}}, name="a")
        assert (await site.get(SECRET, "a"))["data"] == {"k": "dg=="}

    async def test_a_job_labels_its_template(self, site):
        pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": "none"}]}
        made = await site.create(
            JOB, {"spec": {"suspend": True, "template": {"spec": pod}}}, name="a"
        )
        labels = dig(await site.get(JOB, "a"), "spec.template.metadata.labels")
        assert (labels["job-name"], labels["batch.kubernetes.io/controller-uid"]) == ("a", made.uid)

    async def test_delete_all_takes_what_matches_whoever_owns_it(self, site):
        owner = owner_reference(RAY_CLUSTER, await site.cluster())
        await site.pod("a", labels={"app": "mine"})
        await site.pod("b", labels={"app": "mine"}, ownerReferences=[owner])
        await site.pod("c", labels={"app": "other"})
        await site.client.delete_all(POD, site.namespace, MINE)
        assert await site.names(POD, Selector.of({"app": ()})) == ["c"]

    async def test_dependents_follow_their_owner_even_if_created_after_it_went(self, site):
        owner = await site.secret("owner")
        await site.secret("early", ownerReferences=[owner_reference(SECRET, owner)])
        await site.delete(SECRET, owner)
        await site.secret("owner")
        await site.secret("late", ownerReferences=[owner_reference(SECRET, owner)])
        await site.until(SECRET, "early", gone)
        await site.until(SECRET, "late", gone)
        assert await site.names(SECRET) == ["owner"]

    async def test_foreground_deletion_keeps_the_owner_until_its_dependents_have_gone(self, site):
        owner = await site.secret("owner")
        reference = owner_reference(SECRET, owner)
        await site.secret("child", ownerReferences=[reference], finalizers=[HOLD])
        await site.secret("sibling", ownerReferences=[reference])
        await site.delete(SECRET, owner, propagation="Foreground")
        await site.until(SECRET, "sibling", gone)
        assert dig(await site.get(SECRET, "owner"), "metadata.finalizers") == ["foregroundDeletion"]
        await site.patch(SECRET, "child", {"metadata": {"finalizers": []}})
        await site.until(SECRET, "owner", gone)
