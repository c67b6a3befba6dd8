"""The register of life cycles, and the manifests and waits that they share."""

from collections.abc import Awaitable, Callable

from e2e.harness import manifests
from raycontroller.api import labels
from raycontroller.kube.objects import Json
from unit.sim.standin import is_true, name_of
from unit.sim.world import Handle, World

type Script = Callable[[World], Awaitable[None]]

LIFE_CYCLES: dict[str, Script] = {}

HEADS = f"{labels.NODE_TYPE}={labels.HEAD},{labels.IDENTIFIER}"
WORKERS = f"{labels.NODE_TYPE}={labels.WORKER},{labels.IDENTIFIER}"
HEAD_IMAGE = "headGroupSpec.template.spec.containers.0.image"
WORKER_IMAGE = "workerGroupSpecs.0.template.spec.containers.0.image"
REDIS = {"redisAddress": "redis:6379", "redisPassword": {"value": "hunter2-for-redis"}}


def life_cycle(script: Script) -> Script:
    LIFE_CYCLES[script.__name__] = script
    return script


def image(edition: object) -> str:
    return f"rayproject/ray:2.61.0-{edition}"


def serve_config(import_path: str) -> Json:
    return {"applications": [{"name": "app", "import_path": import_path}]}


def ray_service(
    import_path: str = "first:app", cluster: Json | None = None, **spec: object
) -> Json:
    spec = {"rayClusterDeletionDelaySeconds": 5} | spec
    return manifests.ray_service("small", serve_config(import_path), cluster, **spec)


def incremental(surge: int = 50, step: int = 50) -> Json:
    """The fields of a RayService that upgrades through a gateway."""
    options = {"maxSurgePercent": surge, "stepSizePercent": step, "intervalSeconds": 2}
    cluster = manifests.cluster_spec(enableInTreeAutoscaling=True)
    cluster["workerGroupSpecs"][0]["minReplicas"] = 1
    return {
        "cluster": cluster,
        "upgradeStrategy": {
            "type": "NewClusterWithIncrementalUpgrade",
            "clusterUpgradeOptions": options | {"gatewayClassName": "any"},
        },
    }


async def ready(world: World, cluster: Handle, workers: int) -> None:
    """Until the cluster says that it is ready as now specified, and truly has that many workers."""

    def is_ready() -> bool:
        item, pods = cluster.get(), world.pods(WORKERS)
        current = (
            item and cluster.status.get("observedGeneration") == item["metadata"]["generation"]
        )
        running = len(pods) == workers and world.pods(HEADS)
        every = all(is_true(pod, "Ready") for pod in [*pods, *world.pods(HEADS)])
        return bool(current and is_true(item, "Ready") and running and every)

    await world.until(is_ready, f"{cluster.name} to be ready with {workers} workers")


async def replaced(world: World, pod: Json) -> None:
    await world.until(
        lambda: not world.server.by_uid(pod["metadata"]["uid"]), f"{name_of(pod)} to go"
    )
