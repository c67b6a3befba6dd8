"""Rules for a RayJob's `deletionStrategy`, in both of its forms."""

from itertools import pairwise

from raycontroller.api.job import DeletionRule, DeletionStrategy, RayJobSpec
from raycontroller.api.validation.problem import Path, Problem, Problems, at_least

# Each takes with it what those before it delete.
_STAGES = ("DeleteWorkers", "DeleteCluster", "DeleteSelf")


def check(spec: RayJobSpec, path: Path) -> Problems:
    if not (strategy := spec.deletion_strategy):
        return
    here = (*path, "deletionStrategy")
    if not strategy.deletion_rules:
        yield from _policies(spec, strategy, here)
        return
    if strategy.on_success or strategy.on_failure:
        yield Problem(here, "mixes onSuccess or onFailure with deletionRules", "keep one form")
    if spec.shutdown_after_job_finishes:
        mend = "remove it: a DeleteCluster rule does the same"
        yield Problem((*path, "shutdownAfterJobFinishes"), "conflicts with deletionRules", mend)
    yield from _rules(spec, strategy.deletion_rules, (*here, "deletionRules"))


def _policies(spec: RayJobSpec, strategy: DeletionStrategy, path: Path) -> Problems:
    for field, ending in (("onSuccess", strategy.on_success), ("onFailure", strategy.on_failure)):
        here = (*path, field, "policy")
        if not ending or not ending.policy:
            yield Problem(here, "is missing", "give both policies, or use deletionRules")
        elif ending.policy == "DeleteNone" and spec.shutdown_after_job_finishes:
            message = "DeleteNone conflicts with shutdownAfterJobFinishes"
            yield Problem(here, message, "change one of the two")
        else:
            yield from _possible(spec, ending.policy, here)


def _rules(spec: RayJobSpec, rules: list[DeletionRule], path: Path) -> Problems:
    # For each ending, the index of the rule with each policy.
    by_ending: dict[str, dict[str, int]] = {}
    for index, rule in enumerate(rules):
        here, when = (*path, index), rule.condition
        yield from _possible(spec, rule.policy, (*here, "policy"))
        yield from at_least((*here, "condition", "ttlSeconds"), when.ttl_seconds, 0)
        ending = when.job_status or when.job_deployment_status
        if not ending or (when.job_status and when.job_deployment_status):
            mend = "give either jobStatus or jobDeploymentStatus"
            yield Problem((*here, "condition"), "does not name one ending", mend)
        elif (first := by_ending.setdefault(ending, {}).setdefault(rule.policy, index)) != index:
            message = f"repeats the policy and the ending of deletionRules[{first}]"
            yield Problem(here, message, "remove one of the two")
    for indexes in by_ending.values():
        for early, late in pairwise(indexes[stage] for stage in _STAGES if stage in indexes):
            if rules[late].condition.ttl_seconds < (wait := rules[early].condition.ttl_seconds):
                message = f"makes {rules[late].policy} come before {rules[early].policy}"
                here = (*path, late, "condition", "ttlSeconds")
                yield Problem(here, message, f"use {wait} or more")


def _possible(spec: RayJobSpec, policy: str, path: Path) -> Problems:
    cluster = spec.ray_cluster_spec
    if spec.cluster_selector and policy in ("DeleteCluster", "DeleteWorkers"):
        message = f"{policy} cannot be used with clusterSelector: the cluster is not the job's"
        yield Problem(path, message, "use DeleteSelf or DeleteNone")
    elif policy == "DeleteWorkers" and cluster and cluster.enable_in_tree_autoscaling:
        message = "DeleteWorkers cannot be used with the autoscaler"
        yield Problem(path, message, "use DeleteCluster, or let the autoscaler remove them")
