"""The `site` fixture: one RayCluster named `small`, in a simulated Kubernetes with the operator."""

import pytest

from e2e.harness.kube import condition, name_of
from e2e.harness.manifests import ray_cluster
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.resources import EVENT, POD
from unit.sim.documents import ApiError
from unit.sim.world import world


class Site:
    def __init__(self, made):
        self.world, self.server, self.kubelet = made, made.server, made.kubelet
        self.settle, self.until = made.settle, made.until

    async def start(self, annotations=None, **fields):
        manifest = ray_cluster(**fields)
        manifest["metadata"]["annotations"] = annotations or {}
        self.cluster = self.world.apply(manifest)
        await self.settle()
        return self.cluster

    async def edit(self, **spec):
        self.cluster.edit(**spec)
        await self.settle()

    async def set(self, path, value):
        self.cluster.set(path, value)
        await self.settle()

    async def annotate(self, annotations):
        self.server.patch(RAY_CLUSTER, "small", {"metadata": {"annotations": annotations}})
        await self.settle()

    def names(self, selector="ray.io/node-type"):
        return set(map(name_of, self.world.pods(selector)))

    def workers(self):
        return self.names("ray.io/node-type=worker")

    def head(self):
        (pod,) = self.world.pods("ray.io/node-type=head")
        return pod

    def condition(self, type="Ready"):
        return condition(self.cluster.get(), type)

    def holds(self, type="Ready"):
        return self.condition(type).get("status") == "True"

    def events(self, reason):
        return [event for event in self.server.list(EVENT) if event["reason"] == reason]

    def refuse(self, resource, message="denied by policy", when=bool):
        """Refuses creations until the returned function is called."""

        def webhook(kind, old, new):
            if kind == resource and old is None and when(new):
                raise ApiError(403, "Forbidden", message)

        self.server.webhooks.append(webhook)
        return lambda: self.server.webhooks.remove(webhook)

    def as_if_made_by_kuberay(self):
        """Takes our own marks off every Pod, and gives the head KubeRay's."""
        for pod in self.server.list(POD):
            meta = pod["metadata"]
            patch = {
                part: {key: None for key in meta[part] if key.startswith("raycontroller/")}
                for part in ("labels", "annotations")
            }
            if "ray.io/kuberay-version" in meta["annotations"]:
                patch["annotations"]["ray.io/kuberay-version"] = "v1.7.0"
                patch["annotations"]["ray.io/upgrade-strategy-recreate-hash"] = "THEIRS"
            self.server.patch(POD, meta["name"], {"metadata": patch})


@pytest.fixture
async def site():
    async with world() as made:
        yield Site(made)
