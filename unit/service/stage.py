"""One RayService in the simulated cluster, with the operator running."""

from contextlib import asynccontextmanager

import yaml

from e2e.harness.manifests import cluster_spec, ray_service
from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.kube.resources import EVENT, SERVICE
from unit.sim.documents import dig
from unit.sim.standin import condition_of, name_of, owner_of, uid_of
from unit.sim.world import world

HEAD = "rayClusterConfig.headGroupSpec"
HEAD_IMAGE = f"{HEAD}.template.spec.containers.0.image"
WORKERS = "rayClusterConfig.workerGroupSpecs.0"


def config(import_path, **more):
    return {"applications": [{"name": "app", "import_path": import_path}], **more}


class Stage:
    def __init__(self, world, manifest):
        self.world, self.server = world, world.server
        self.until, self.settle = world.until, world.settle
        self.sent = []
        """Each config that Serve was sent: the cluster, the import path and the capacity."""
        world.ray.on_config.append(self._note)
        self.service = world.apply(manifest)

    def _note(self, head, body):
        cluster = name_of(self.server.by_uid(owner_of(head.pod)))
        path = dig(body, "applications.0.import_path")
        self.sent.append((cluster, path, body.get("target_capacity")))

    def sent_to(self, cluster):
        return [path for name, path, _ in self.sent if name == cluster]

    def configure(self, import_path, **more):
        self.service.edit(serveConfigV2=yaml.safe_dump(config(import_path, **more)))

    def annotate(self, annotations):
        self.server.patch(self.service.resource, "s", {"metadata": {"annotations": annotations}})

    def upgrade(self, tag="2.61.0-new"):
        self.service.set(HEAD_IMAGE, f"rayproject/ray:{tag}")

    def condition(self, type):
        found = condition_of(self.service.get(), type)
        return found.get("status"), found.get("reason")

    async def verdict(self, reason):
        """Waits until `UpToDate` has that reason for the present spec, and gives its message."""

        def reached():
            service = self.service.get()
            found = condition_of(service, "UpToDate")
            current = found.get("observedGeneration") == service["metadata"]["generation"]
            return current and found["reason"] == reason and found["message"]

        return await self.until(reached, reason)

    def block(self, role):
        return self.service.status.get(f"{role}ServiceStatus", {})

    @property
    def active(self):
        return self.block("active").get("rayClusterName")

    @property
    def pending(self):
        return self.block("pending").get("rayClusterName")

    def cluster(self, name=None):
        return self.server.get(RAY_CLUSTER, name or self.active)

    def clusters(self):
        return {name_of(cluster) for cluster in self.server.list(RAY_CLUSTER)}

    def clusters_ever(self):
        return {name_of(change.item) for change in self.server.history[RAY_CLUSTER]}

    def selected(self, service="s-serve-svc"):
        return dig(self.server.get(SERVICE, service), "spec.selector", {}).get("ray.io/cluster")

    def head(self, name=None):
        return self.world.pods(f"ray.io/cluster={name or self.active},ray.io/node-type=head")[0]

    def serve(self, name=None):
        return self.world.ray.heads[uid_of(self.cluster(name))].state.serve

    def runs(self, name=None):
        head = self.world.ray.heads.get(uid_of(self.cluster(name)))
        return head and [each.running for each in head.state.serve.applications.values()]

    async def restart_head(self, name=None):
        uid = uid_of(self.cluster(name))
        self.world.kubelet.kill(self.head(name))
        await self.until(lambda: uid not in self.world.ray.heads)

    def events(self):
        events = self.server.list(EVENT)
        return [e["reason"] for e in events if e["regarding"]["kind"] == "RayService"]

    def intercept(self, intercept):
        """Stands between the running operator and everything else."""
        self.world.connection.intercept = intercept

    async def forget_that_we_ran(self):
        """Leaves the clusters as KubeRay would have."""
        self.world.crash(5)
        for cluster in self.server.list(RAY_CLUSTER):
            ours = [key for key in cluster["metadata"]["annotations"] if "raycontroller/" in key]
            annotations = dict.fromkeys(ours) | {"ray.io/kuberay-version": "v1.7.0"}
            patch = {"metadata": {"annotations": annotations}}
            self.server.patch(RAY_CLUSTER, name_of(cluster), patch)


@asynccontextmanager
async def starting(path="one:app", cluster=None, annotations=None, settings=None, **spec):
    manifest = ray_service("s", config(path), cluster or cluster_spec(), **spec)
    manifest["metadata"]["annotations"] = annotations or {}
    async with world(settings=settings) as made:
        try:
            yield Stage(made, manifest)
        except AssertionError:
            print("\n".join(list(made.trace.lines())[-25:]))
            raise
        assert [line for line in made.trace.logs if line["level"] == "error"] == []


@asynccontextmanager
async def serving(**arguments):
    async with starting(**arguments) as stage:
        await stage.verdict("UpToDate")
        yield stage
