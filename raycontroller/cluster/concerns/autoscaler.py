"""The ServiceAccount, Role and RoleBinding with which Ray's autoscaler edits its cluster.

They stay when autoscaling is turned off, because a running head still has its autoscaler.
"""

from dataclasses import dataclass
from datetime import datetime

from raycontroller.api import fingerprint, names
from raycontroller.api.cluster import RayCluster
from raycontroller.api.meta import GROUP, Json
from raycontroller.cluster import pod
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject
from raycontroller.cluster.concerns import owned
from raycontroller.kube.objects import Document
from raycontroller.kube.resources import ROLE, ROLE_BINDING, SERVICE_ACCOUNT
from raycontroller.runtime.children import converge
from raycontroller.runtime.reconciler import Reader

ACCOUNTS = owned.source(SERVICE_ACCOUNT)
ROLES = owned.source(ROLE)
BINDINGS = owned.source(ROLE_BINDING)

RECHECK_SECONDS = 5.0
"""No watch tells us when a user's own ServiceAccount appears."""


@dataclass(frozen=True, slots=True)
class Access:
    account: Document | None
    role: Document | None
    binding: Document | None


def _rules(cluster: RayCluster) -> list[Json]:
    idle = cluster.spec.idle_termination_options
    return [
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch", "patch"]},
        {"apiGroups": [""], "resources": ["pods/resize"], "verbs": ["patch"]},
        {
            "apiGroups": [GROUP],
            "resources": [cluster.plural],
            "resourceNames": [cluster.metadata.name],
            "verbs": ["get", "patch", *(["delete"] if idle and idle.policy == "Delete" else [])],
        },
    ]


async def _observe(subject: Subject, read: Reader) -> Access | None:
    cluster = subject.cluster
    if not cluster.spec.enable_in_tree_autoscaling:
        return None
    name = names.clip50(cluster.metadata.name)
    # A user's own account costs a request to find, and matters only to a head's creation.
    moot = pod.users_service_account(cluster) and subject.pods.head.all
    return Access(
        None if moot else await owned.find(read, ACCOUNTS, pod.service_account_name(cluster)),
        await owned.find(read, ROLES, name),
        await owned.find(read, BINDINGS, name),
    )


def _plan(subject: Subject, found: Access | None, now: datetime) -> Part:
    cluster, part = subject.cluster, Part()
    if found is None:
        return part
    meta, account = cluster.metadata, pod.service_account_name(cluster)
    if found.account:
        if blocker := owned.leaving(SERVICE_ACCOUNT, found.account.metadata, cluster):
            part.hold(blocker)
    elif not pod.users_service_account(cluster):
        wanted = owned.manifest(SERVICE_ACCOUNT, cluster, account)
        part.prerequisites += converge(SERVICE_ACCOUNT, wanted, None, meta.uid, quiet=True)
    elif not subject.pods.head.all:
        reason = "AutoscalerServiceAccountNotFound"
        message = f"ServiceAccount {account}, which the head's template names, does not exist"
        part.hold(Blocker(reason, message, event=reason, recheck_seconds=RECHECK_SECONDS))

    name = names.clip50(meta.name)
    role = {"rules": _rules(cluster)}
    subjects = [{"kind": SERVICE_ACCOUNT.kind, "name": account, "namespace": meta.namespace}]
    # A head from before an edit may run as another account, and its autoscaler must go on working.
    head = cluster.spec.head_group_spec
    if found.binding and subject.pods.head.outdated(fingerprint.of_group(head)):
        subjects += [each for each in found.binding.part("subjects") or () if each not in subjects]
    binding = {
        "subjects": subjects,
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": ROLE.kind, "name": name},
    }
    for resource, content, existing in (
        (ROLE, role, found.role),
        (ROLE_BINDING, binding, found.binding),
    ):
        wanted = owned.manifest(resource, cluster, name) | content
        steps = converge(resource, wanted, existing, meta.uid, quiet=True)
        # The server refuses to bind a Role that it does not have yet.
        is_first = resource is ROLE or found.role is not None
        if existing:
            part.upkeep += steps
        elif is_first:
            part.needed += steps
        part.blockers += owned.foreign(resource, existing, cluster)
    return part


CONCERN = Concern((ACCOUNTS, ROLES, BINDINGS), _observe, _plan)
