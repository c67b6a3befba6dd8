import gc
import json
import tracemalloc

from e2e.harness.manifests import ray_cluster
from raycontroller.api.sources import PODS
from raycontroller.runtime.store import Store

COPIES = 1000


def test_a_cached_pod_costs_at_most_4_kib_however_large_its_template(kube, kubelet, operator):
    cluster = ray_cluster()
    template = cluster["spec"]["workerGroupSpecs"][0]["template"]
    template["metadata"] = {"annotations": {"notes": "x" * 20_000}}
    template["spec"]["containers"][0]["env"] = [{"name": f"V{n}", "value": "x"} for n in range(500)]
    kube.create(cluster)
    (pod,) = kube.wait(lambda: kube.pods("ray.io/node-type=worker"))
    pod = kubelet.ready(pod)
    raw = json.dumps(pod).encode()
    name = pod["metadata"]["name"].encode()

    tracemalloc.start()
    store = Store(PODS.indexed)
    for index in range(COPIES):
        store.put(PODS.decode(raw.replace(name, b"%b-%d" % (name, index))))
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert len(store) == COPIES
    assert held / COPIES <= 4096
