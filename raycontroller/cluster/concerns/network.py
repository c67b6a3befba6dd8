"""The NetworkPolicies of a cluster that asks for them: one for the head, one for each group.

No Pod is created before its policy. They admit the cluster's own Pods and a RayJob's submitter;
DNS, the API server and the operator differ from site to site, and are the user's to admit.
"""

from collections.abc import Iterator
from datetime import datetime

from raycontroller.api import labels
from raycontroller.api.cluster import RayCluster
from raycontroller.api.cluster_options import NetworkPolicyOptions, NetworkRules
from raycontroller.api.job import SubmissionMode
from raycontroller.api.meta import Json
from raycontroller.cluster import blockers
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject, Weight
from raycontroller.cluster.concerns import owned
from raycontroller.dashboard.endpoint import dashboard_port
from raycontroller.kube.objects import Document
from raycontroller.kube.resources import NETWORK_POLICY
from raycontroller.runtime.children import converge
from raycontroller.runtime.reconciler import Reader

POLICIES = owned.source(NETWORK_POLICY)


def _groups(cluster: RayCluster) -> Iterator[tuple[str, str, NetworkRules]]:
    """Each policy's name, with the group that it covers and the user's rules for that."""
    if not (options := cluster.spec.network_policy):
        return
    name = cluster.metadata.name
    yield f"{name}-head", labels.HEAD_GROUP, options.head or NetworkRules()
    own = {rules.group_name: rules for rules in options.worker_groups}
    for group in cluster.spec.worker_group_specs:
        rules = own.get(group.group_name) or options.worker or NetworkRules()
        yield f"{name}-workers-{group.group_name}", group.group_name, rules


def _pods(selector: dict[str, str]) -> list[Json]:
    return [{"podSelector": {"matchLabels": selector}}]


def _submitter_rules(cluster: RayCluster) -> list[Json]:
    meta = cluster.metadata
    job = meta.controller
    has_pod = meta.labels.get(labels.SUBMISSION_MODE) == SubmissionMode.K8S_JOB
    if not (job and job.kind == "RayJob" and has_pod):
        return []
    port = {"protocol": "TCP", "port": dashboard_port(cluster.spec)}
    return [{"from": _pods(labels.origin(job.kind, job.name)), "ports": [port]}]


def _policy(
    cluster: RayCluster, options: NetworkPolicyOptions, name: str, group: str, rules: NetworkRules
) -> Json:
    members = {labels.CLUSTER: cluster.metadata.name}
    is_head = group == labels.HEAD_GROUP
    selector = members | {labels.NODE_TYPE: labels.HEAD if is_head else labels.WORKER}
    if not is_head:
        selector[labels.GROUP] = group
    spec: Json = {"podSelector": {"matchLabels": selector}, "policyTypes": []}
    if options.mode != "DenyAllEgress":
        submitter = _submitter_rules(cluster) if is_head else []
        spec["policyTypes"].append("Ingress")
        spec["ingress"] = [{"from": _pods(members)}, *submitter, *rules.ingress_rules]
    if options.mode != "DenyAllIngress":
        spec["policyTypes"].append("Egress")
        spec["egress"] = [{"to": _pods(members)}, *rules.egress_rules]
    own_labels = members | {labels.GROUP: group} | labels.STANDARD
    return owned.manifest(NETWORK_POLICY, cluster, name, own_labels) | {"spec": spec}


async def _observe(subject: Subject, read: Reader) -> dict[str, Document]:
    cluster = subject.cluster
    found = {each.metadata.name: each for each in read.owned(POLICIES, cluster.metadata.uid)}
    for name, _, _ in _groups(cluster):
        if name not in found and (policy := await owned.find(read, POLICIES, name)):
            found[name] = policy
    return found


def _plan(subject: Subject, found: dict[str, Document], now: datetime) -> Part:
    cluster, part, unwanted = subject.cluster, Part(), dict(found)
    if options := cluster.spec.network_policy:
        for name, group, rules in _groups(cluster):
            wanted = _policy(cluster, options, name, group, rules)
            owned.require(NETWORK_POLICY, wanted, unwanted.pop(name, None), cluster, part)
            is_cut_off = "egress" in wanted["spec"] and not rules.egress_rules
            if is_cut_off and subject.pods.group(group).unready:
                message = (
                    f"{blockers.group_title(group)}: spec.networkPolicy has no egress rule for "
                    "DNS, without which workers cannot find their head"
                )
                part.blockers.append(Blocker("NoEgressToDNS", message, Weight.NOTICE))
    for policy in unwanted.values():
        # The Pods of a group that was removed stay covered until they have gone.
        if not (options and policy.metadata.labels.get(labels.GROUP) in subject.pods.groups):
            part.upkeep += converge(NETWORK_POLICY, None, policy, cluster.metadata.uid)
    return part


CONCERN = Concern((POLICIES,), _observe, _plan)
