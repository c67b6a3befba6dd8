"""Rules for a cluster's authentication, network policy, TLS and history collector."""

from raycontroller.api.cluster import RayClusterSpec
from raycontroller.api.cluster_options import (
    AuthOptions,
    HistoryServerOptions,
    NetworkPolicyOptions,
    NetworkRules,
)
from raycontroller.api.validation import names
from raycontroller.api.validation.problem import Path, Problem, Problems, quoted
from raycontroller.api.validation.templates import Group, Place, reserved

_TLS_VARIABLES = ("RAY_USE_TLS", "RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY", "RAY_TLS_CA_CERT")
_COLLECTOR_VARIABLES = (
    *("POD_IP", "FQ_RAY_IP", "RAY_CLUSTER_NAME", "RAY_CLUSTER_NAMESPACE"),
    *("RAY_ROLE", "OWNER_KIND", "OWNER_NAME", "EVENTS_PORT"),
)
# What each of the collector's backends cannot start without. Other backends are taken on trust.
_BACKEND_VARIABLES = {
    "GCS": ("GCS_BUCKET",),
    "S3": ("S3_REGION",),
    "ALIYUNOSS": ("OSS_BUCKET", "OSS_ENDPOINT", "OSS_REGION"),
}
_AZURE_VARIABLE_BY_MODE = {
    "connection_string": "AZURE_STORAGE_CONNECTION_STRING",
    "workload_identity": "AZURE_STORAGE_ACCOUNT_URL",
    "default": "AZURE_STORAGE_ACCOUNT_URL",
}


def check(spec: RayClusterSpec, path: Path, groups: list[Group]) -> Problems:
    if spec.auth_options:
        yield from _auth(spec.auth_options, (*path, "authOptions"))
    if spec.network_policy:
        yield from _network_policy(spec, spec.network_policy, path)
    if spec.tls_options and spec.tls_options.enabled:
        yield from _tls(spec, path, groups)
    if spec.history_server_options:
        yield from _history(spec.history_server_options, (*path, "historyServerOptions"), groups)


def _auth(options: AuthOptions, path: Path) -> Problems:
    yield from names.reference((*path, "secretName"), options.secret_name, "Secret")
    if options.enable_k8s_token_auth and options.mode == "disabled":
        yield Problem((*path, "enableK8sTokenAuth"), "needs tokens", "set mode to token")
    if options.enable_k8s_token_auth and options.secret_name:
        yield Problem((*path, "secretName"), "is not used with enableK8sTokenAuth", "remove it")


def _network_policy(spec: RayClusterSpec, policy: NetworkPolicyOptions, path: Path) -> Problems:
    here = (*path, "networkPolicy")
    group_names = [group.group_name for group in spec.worker_group_specs]
    for index, name in enumerate(group_names):
        if not names.is_dns_label(name):
            yield Problem(
                (*path, "workerGroupSpecs", index, "groupName"),
                f"{quoted(name)} cannot be part of a NetworkPolicy's name",
                "use lower-case letters, digits and '-'",
            )
    yield from _rules(policy.head, (*here, "head"), policy.mode)
    yield from _rules(policy.worker, (*here, "worker"), policy.mode)
    known = set(group_names)
    for index, rules in enumerate(policy.worker_groups):
        yield from _rules(rules, (*here, "workerGroups", index), policy.mode)
        if rules.group_name not in known:
            yield Problem(
                (*here, "workerGroups", index, "groupName"),
                f"{quoted(rules.group_name)} is no worker group of this cluster",
                "use a name from workerGroupSpecs, or remove the entry",
            )


def _rules(rules: NetworkRules | None, path: Path, mode: str) -> Problems:
    message, mend = f"have no effect, as {mode} leaves that direction open", "use mode DenyAll"
    if rules and rules.ingress_rules and mode == "DenyAllEgress":
        yield Problem((*path, "ingressRules"), message, mend)
    if rules and rules.egress_rules and mode == "DenyAllIngress":
        yield Problem((*path, "egressRules"), message, mend)


def _tls(spec: RayClusterSpec, path: Path, groups: list[Group]) -> Problems:
    containers = [group.ray for group in groups]
    if options := spec.autoscaler_options:
        settings = {"env": options.env, "volumeMounts": options.volume_mounts}
        containers.append(Place(settings, (*path, "autoscalerOptions")))
    for container in containers:
        mounts = container.at("volumeMounts")
        yield from reserved(container.at("env"), "name", _TLS_VARIABLES, "for TLS")
        yield from reserved(mounts, "name", ("ray-tls",), "for TLS")
        yield from reserved(mounts, "mountPath", ("/etc/ray/tls",), "for TLS")


def _history(options: HistoryServerOptions, path: Path, groups: list[Group]) -> Problems:
    why, here = "for the history collector", (*path, "collectorOptions")
    for group in groups:
        yield from reserved(group.pod.at("containers"), "name", ("ray-history-collector",), why)
    if not (collector := options.collector_options):
        yield Problem(here, "is missing", "add it, with an image and STORAGE_BACKEND in env")
        return
    if not collector.image:
        yield Problem((*here, "image"), "is missing", "name the collector's image")
    env = Place(collector.env, (*here, "env"))
    yield from reserved(env, "name", _COLLECTOR_VARIABLES, why)
    if not (backend := _literal(env, "STORAGE_BACKEND").upper()):
        yield Problem(env.path, "gives STORAGE_BACKEND no value", "add one, such as S3 or GCS")
    for alternatives in _needed(backend, env):
        if not any(_is_set(env, name) for name in alternatives):
            missing = " or ".join(alternatives)
            yield Problem(env.path, f"lacks {missing}, which {backend} needs", "add it")


def _needed(backend: str, env: Place) -> list[list[str]]:
    if backend != "AZUREBLOB":
        return [[name] for name in _BACKEND_VARIABLES.get(backend, ())]
    variable = _AZURE_VARIABLE_BY_MODE.get(_literal(env, "AZURE_STORAGE_AUTH_MODE").lower())
    return [[variable] if variable else sorted(set(_AZURE_VARIABLE_BY_MODE.values()))]


def _literal(env: Place, name: str) -> str:
    entry = env.named(name)
    return entry.at("value").text if entry else ""


def _is_set(env: Place, name: str) -> bool:
    entry = env.named(name)
    return bool(entry and (entry.at("value").text or entry.at("valueFrom").value))
