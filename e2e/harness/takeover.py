"""What a change of operator must leave alone, and objects shaped as KubeRay leaves them."""

from e2e.harness.api import Json
from e2e.harness.kube import Kube, name_of
from e2e.harness.kubelet import Kubelet, pod_ip
from e2e.harness.manifests import ray_object

_STANDARD = {
    "app.kubernetes.io/name": "kuberay",
    "app.kubernetes.io/created-by": "kuberay-operator",
}
_PORTS = {"client": 10001, "dashboard": 8265, "gcs-server": 6379, "metrics": 8080, "serve": 8000}
_HASH = "0123456789ABCDEFGHIJKLMNOPQRSTUV"
"""Only Go can compute the real one."""
_VERSION = {"ray.io/kuberay-version": "v1.7.0"}


def footprint(kube: Kube) -> dict[str, object]:
    """Changes if anything is restarted, replaced, added, deleted or pointed elsewhere."""
    found: dict[str, object] = {}
    for kind in ("rayclusters", "pods", "services", "jobs", "secrets"):
        for each in kube.list(kind):
            metadata, statuses = (
                each["metadata"],
                each.get("status", {}).get("containerStatuses", []),
            )
            found[f"{kind}/{name_of(each)}"] = (
                metadata["uid"],
                metadata.get("deletionTimestamp"),
                metadata.get("labels", {}).get("ray.io/serve"),
                each.get("spec"),
                [status["restartCount"] for status in statuses],
            )
    return found


def _true(*types: str) -> list[Json]:
    since = "2020-01-01T00:00:00Z"
    return [
        {"type": type, "status": "True", "reason": type, "message": "", "lastTransitionTime": since}
        for type in types
    ]


def _origin(owner: Json) -> dict[str, str]:
    return {
        "ray.io/originated-from-cr-name": name_of(owner),
        "ray.io/originated-from-crd": owner["kind"],
    }


def _node_labels(cluster: str, node_type: str) -> dict[str, str]:
    identifier = f"{cluster}-{node_type}"
    own = {
        "ray.io/cluster": cluster,
        "ray.io/node-type": node_type,
        "ray.io/identifier": identifier,
    }
    return own | _STANDARD


class LeftByKubeRay:
    """Each method makes one running workload, with none of our labels, annotations or fields."""

    def __init__(self, kube: Kube, kubelet: Kubelet) -> None:
        self._kube = kube
        self._kubelet = kubelet

    def cluster(self, manifest: Json, *, serving: bool = False) -> Json:
        cluster = self._kube.create(manifest)
        name, spec = name_of(cluster), cluster["spec"]
        serve = {"ray.io/serve": "true"} if serving else {}
        head = self._pod(cluster, f"{name}-head-", spec["headGroupSpec"], "head", serve)
        for group in spec["workerGroupSpecs"]:
            for index in range(group["replicas"]):
                labels = serve | {"ray.io/worker-group-replica-index": str(index)}
                self._pod(cluster, f"{name}-{group['groupName']}-worker-", group, "worker", labels)
        self._head_service(cluster, name, _node_labels(name, "head"))
        workers = sum(group["replicas"] for group in spec["workerGroupSpecs"])
        status = {
            "state": "ready",
            "observedGeneration": 1,
            "conditions": _true("HeadPodReady", "RayClusterProvisioned"),
            "endpoints": {port: str(number) for port, number in _PORTS.items()},
            "head": {
                "podName": name_of(head),
                "podIP": pod_ip(head),
                "serviceName": f"{name}-head-svc",
                "serviceIP": pod_ip(head),
            },
        } | {f"{count}WorkerReplicas": workers for count in ("desired", "available", "ready")}
        return self._kube.patch("raycluster", name, {"status": status}, "status")

    def job(self, manifest: Json, job_id: str) -> Json:
        manifest["metadata"]["finalizers"] = ["ray.io/rayjob-finalizer"]
        job = self._kube.create(manifest)
        cluster = self._cluster_of(
            job, "rayClusterSpec", {"ray.io/job-submission-mode": "K8sJobMode"}
        )
        labels = _origin(job) | {"app.kubernetes.io/created-by": "kuberay-operator"}
        submitter = {"name": "ray-job-submitter", "image": "ray"}
        template = {
            "metadata": {"labels": labels},
            "spec": {"restartPolicy": "Never", "containers": [submitter]},
        }
        self._child(
            job, "batch/v1", "Job", {"name": name_of(job), "labels": labels}, {"template": template}
        )
        self._kubelet.ready(self._kube.wait(lambda: self._kube.pods(f"job-name={name_of(job)}")[0]))
        status = {
            "jobDeploymentStatus": "Running",
            "jobStatus": "RUNNING",
            "jobId": job_id,
            "rayClusterName": name_of(cluster),
            "dashboardURL": f"{name_of(cluster)}-head-svc.{self._kube.namespace}.svc:8265",
            "startTime": job["metadata"]["creationTimestamp"],
            "rayClusterStatus": cluster["status"],
        }
        self._kube.patch("rayjob", job, {"status": status}, "status")
        return cluster

    def service(self, manifest: Json, application: str) -> Json:
        service = self._kube.create(manifest)
        name, groups = name_of(service), service["spec"]["rayClusterConfig"]["workerGroupSpecs"]
        annotations = _VERSION | {
            "ray.io/hash-without-replicas-and-workers-to-delete": _HASH,
            "ray.io/num-worker-groups": str(len(groups)),
        }
        cluster = self._cluster_of(service, "rayClusterConfig", {}, annotations)
        metadata = {
            "name": f"{name}-serve-svc",
            "labels": _origin(service) | {"ray.io/serve": f"{name}-serve"},
        }
        spec = {
            "selector": {"ray.io/cluster": name_of(cluster), "ray.io/serve": "true"},
            "ports": [{"name": "serve", "port": _PORTS["serve"]}],
        }
        self._child(service, "v1", "Service", metadata, spec)
        active = {
            "rayClusterName": name_of(cluster),
            "rayClusterStatus": cluster["status"],
            "applicationStatuses": {application: {"status": "RUNNING"}},
        }
        status = {
            "serviceStatus": "Running",
            "observedGeneration": 1,
            "numServeEndpoints": 1,
            "conditions": _true("Ready"),
            "activeServiceStatus": active,
        }
        self._kube.patch("rayservice", name, {"status": status}, "status")
        return cluster

    def _cluster_of(
        self, owner: Json, field: str, labels: dict[str, str], annotations: Json | None = None
    ) -> Json:
        name = name_of(owner)
        manifest = ray_object("RayCluster", f"{name}-b2c4d", owner["spec"][field])
        manifest["metadata"] |= _owned_by(owner) | {
            "labels": _origin(owner) | labels,
            "annotations": annotations,
        }
        cluster = self.cluster(manifest, serving=owner["kind"] == "RayService")
        own = {"ray.io/node-type": "head", "ray.io/identifier": f"{name}-head"}
        self._head_service(owner, name_of(cluster), _origin(owner) | own)
        return cluster

    def _pod(self, cluster: Json, prefix: str, group: Json, node_type: str, labels: Json) -> Json:
        labels = labels | _node_labels(name_of(cluster), node_type)
        labels |= {"ray.io/is-ray-node": "yes", "ray.io/group": group.get("groupName", "headgroup")}
        metadata = {"generateName": prefix, "labels": labels}
        if node_type == "head":
            marks = {"ray.io/ft-enabled": "false", "ray.io/upgrade-strategy-recreate-hash": _HASH}
            metadata["annotations"] = _VERSION | marks
        pod = self._child(cluster, "v1", "Pod", metadata, group["template"]["spec"])
        return self._kubelet.ready(pod)

    def _head_service(self, owner: Json, cluster: str, labels: dict[str, str]) -> None:
        spec = {
            "clusterIP": "None",
            "publishNotReadyAddresses": True,
            "selector": _node_labels(cluster, "head"),
            "ports": [{"name": n, "port": p, "appProtocol": "tcp"} for n, p in _PORTS.items()],
        }
        metadata = {"name": f"{name_of(owner)}-head-svc", "labels": labels}
        self._child(owner, "v1", "Service", metadata, spec)

    def _child(self, owner: Json, api_version: str, kind: str, metadata: Json, spec: Json) -> Json:
        body = {"metadata": metadata | _owned_by(owner), "spec": spec}
        return self._kube.create({"apiVersion": api_version, "kind": kind} | body)


def _owned_by(owner: Json) -> Json:
    reference = {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": name_of(owner),
        "uid": owner["metadata"]["uid"],
        "controller": True,
        "blockOwnerDeletion": True,
    }
    return {"ownerReferences": [reference]}
