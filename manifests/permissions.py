"""Everything that the operator may do, written once. `generate` puts it into every installation.

The end-to-end tests run the operator with just these permissions, so one that is missing fails a
test. It patches and never updates, and reads before it adopts, so `get` goes with `create`.
"""

from pathlib import Path
from typing import Any

import yaml

from raycontroller.cli.config import KUBERAY_LEASE

type Rule = dict[str, list[str]]

_HERE = Path(__file__).parent
_HEADER = "# Generated from manifests/permissions.py by `make generate`.\n"
_READ = "get list watch"
_OWN = f"{_READ} create patch delete"


def _rule(group: str, resources: str, verbs: str, *names: str) -> Rule:
    rule = {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}
    return rule | ({"resourceNames": list(names)} if names else {})


# In each namespace served. The chart grants a group other than `always` only if it is asked for.
SERVING: dict[str, list[Rule]] = {
    "always": [
        _rule("ray.io", "rayclusters rayjobs", _OWN),
        _rule("ray.io", "rayservices raycronjobs", f"{_READ} patch"),
        _rule(
            "ray.io",
            "rayclusters/status rayjobs/status rayservices/status raycronjobs/status",
            "patch",
        ),
        # OpenShift asks this of whoever sets blockOwnerDeletion.
        _rule(
            "ray.io",
            "rayclusters/finalizers rayjobs/finalizers rayservices/finalizers "
            "raycronjobs/finalizers",
            "update",
        ),
        _rule("", "pods", f"{_OWN} deletecollection"),
        # Never used, but only its holder can grant it to Ray's autoscaler.
        _rule("", "pods/resize", "patch"),
        _rule("", "services secrets serviceaccounts persistentvolumeclaims", _OWN),
        # To name the one that a Pod waits in vain to mount.
        _rule("", "configmaps", "get"),
        _rule("batch", "jobs", _OWN),
        _rule("rbac.authorization.k8s.io", "roles rolebindings", _OWN),
        _rule("networking.k8s.io", "ingresses networkpolicies", _OWN),
        _rule("policy", "poddisruptionbudgets", _OWN),
        _rule("discovery.k8s.io", "endpointslices", _READ),
        _rule("events.k8s.io", "events", "create patch"),
        _rule("route.openshift.io", "routes", _OWN),
        _rule("gateway.networking.k8s.io", "gateways httproutes", _OWN),
        _rule("cert-manager.io", "certificates issuers", _OWN),
    ],
    # GET, POST and PUT to Ray.
    "proxy": [_rule("", "pods/proxy", "get create update")],
    "volcano": [_rule("scheduling.volcano.sh", "podgroups", _OWN)],
    "scheduler-plugins": [_rule("scheduling.x-k8s.io", "podgroups", _OWN)],
    "kubernetes-was": [_rule("scheduling.k8s.io", "workloads podgroups", _OWN)],
}
# In the operator's own namespace.
ELECTION = [_rule("coordination.k8s.io", "leases", "get watch create update")]
# In all namespaces, for an operator that serves them all: a KubeRay installed in another one is
# still its rival.
RIVALS = [_rule("coordination.k8s.io", "leases", f"{_READ} update", KUBERAY_LEASE)]


def _dump(document: Any) -> str:
    return _HEADER + yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=100)


def role(kind: str, name: str, rules: list[Rule]) -> dict[str, Any]:
    return {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": kind,
        "metadata": {"name": name},
        "rules": rules,
    }


def serving() -> list[Rule]:
    return [rule for rules in SERVING.values() for rule in rules]


def files() -> dict[Path, str]:
    documents = {
        "cluster-wide/role.yaml": role("ClusterRole", "raycontroller", serving() + RIVALS),
        "namespaced/role.yaml": role("Role", "raycontroller", serving()),
        "operator/election-role.yaml": role("Role", "raycontroller-election", ELECTION),
        "chart/files/rules.yaml": SERVING | {"election": ELECTION, "rivals": RIVALS},
    }
    return {_HERE / name: _dump(document) for name, document in documents.items()}
