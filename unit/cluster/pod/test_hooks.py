import sys

import pytest

from raycontroller.api.hooks import HookError
from raycontroller.api.settings import Settings
from raycontroller.cluster import pod
from unit.cluster.pod.building import cluster, head, ray, worker


def test_hooks_see_the_finished_pod_one_after_another():
    def first(manifest, owner):
        ray(manifest)["args"].append(owner.metadata.name)

    def second(manifest, owner):
        ray(manifest)["args"].append("second")

    built = worker(settings=Settings(pod_hooks={"a": first, "b": second}))
    assert ray(built)["args"] == [*ray(worker())["args"], "c", "second"]


def test_a_hook_cannot_reach_the_cached_cluster_or_the_next_pod():
    def meddle(manifest, owner):
        owner.spec.head_group_spec.template.clear()
        for entry in ray(manifest)["env"] + ray(manifest)["ports"]:
            entry["name"] = "spoilt"

    built = cluster()
    pod.head(built, Settings(pod_hooks={"meddle": meddle}), token=True)
    assert "spoilt" not in str(pod.head(built, Settings(), token=True))


@pytest.mark.parametrize(
    "hook",
    [
        lambda manifest, _: 1 / 0,
        lambda manifest, _: sys.exit(),
        lambda manifest, _: manifest | {"spec": {}},
        lambda manifest, _: manifest.clear(),
        lambda manifest, _: manifest.update(spec=object()),
        lambda manifest, _: manifest["metadata"].update(annotations=None),
        lambda manifest, _: manifest["metadata"]["ownerReferences"].clear(),
        lambda manifest, _: manifest["metadata"]["labels"].update({"ray.io/group": "other"}),
    ],
)
def test_a_hook_that_fails_or_spoils_the_pod_is_named(hook):
    with pytest.raises(HookError, match="Pod hook mine failed"):
        head(settings=Settings(pod_hooks={"mine": hook}))
