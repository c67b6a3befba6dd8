import json
import re

import yaml
from prometheus_client.parser import text_string_to_metric_families

from e2e.harness.kube import is_true
from e2e.harness.manifests import ray_cluster, ray_job, ray_service
from e2e.local.cache import REPOSITORY

MONITORING = REPOSITORY / "manifests/monitoring"


def queries():
    [group] = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["spec"]["groups"]
    dashboard = json.loads((MONITORING / "dashboard.json").read_text())
    yield from (rule["expr"] for rule in group["rules"])
    yield from (target["expr"] for panel in dashboard["panels"] for target in panel["targets"])


def words_of(query):
    """Its series and labels: every word that is not a function, a keyword or part of a literal."""
    bare = re.sub(r'"[^"]*"|\[[^]]*\]', "", query)
    words = set(re.findall(r"\b[a-z_]+\b(?!\()", bare))
    return words - {"and", "or", "by", "on", "sum", "max", "count"}


def exported(operator):
    families = text_string_to_metric_families(operator.metrics())
    return {
        word for f in families for sample in f.samples for word in (sample.name, *sample.labels)
    }


def test_every_series_and_label_of_the_alerts_and_the_dashboard_exists(kube, operator, kubelet):
    cluster = ray_cluster()
    [container] = cluster["spec"]["workerGroupSpecs"][0]["template"]["spec"]["containers"]
    container["resources"]["limits"]["nvidia.com/gpu"] = 2
    kube.apply(cluster)
    kube.apply(ray_job("job", suspend=True, shutdownAfterJobFinishes=True))
    kube.apply(ray_service("service", {"applications": [{"name": "a", "import_path": "a:a"}]}))
    for pod in kube.wait(lambda: len(pods := kube.pods("ray.io/cluster=small")) == 2 and pods):
        kubelet.ready(pod)
    kube.wait_for("raycluster", "small", lambda found: is_true(found, "Ready"))
    kubelet.unready(kube.pods("ray.io/cluster=small,ray.io/node-type=head")[0])

    named = {word for query in queries() for word in words_of(query)} - {"job"}
    assert "raycontroller_cluster_blocked_accelerators" in named

    def all_exist():
        assert named - exported(operator) == set()
        return True

    kube.wait(all_exist)

    kube.delete("raycluster", "small")
    kube.wait(lambda: 'name="small"' not in operator.metrics())
