"""The Secret with a cluster's generated token, and whether new Pods are given it.

Every Pod of a cluster must have the same token or none. So where the spec leaves it open, new
Pods follow those that run, and a cluster adopted without a token gets one only once it is empty.
"""

import secrets
from base64 import b64encode
from dataclasses import dataclass, field, replace
from datetime import datetime

from raycontroller.api import auth, conditions, labels, names
from raycontroller.api.sources import SECRETS
from raycontroller.cluster import marks
from raycontroller.cluster.concern import Concern, Part, Subject
from raycontroller.cluster.concerns import owned
from raycontroller.kube.objects import Object
from raycontroller.kube.resources import SECRET
from raycontroller.runtime.plan import Create
from raycontroller.runtime.reconciler import Reader

TOKEN_BYTES = 32


@dataclass(frozen=True, slots=True)
class Token:
    given: bool
    secret: Object | None = None
    fresh: bytes = field(default=b"", repr=False)
    """Random, in case there is no Secret."""


def _is_given(subject: Subject) -> bool:
    cluster, spec, pods = subject.cluster, subject.cluster.spec, subject.pods
    if not auth.wants_secret(spec, subject.settings):
        return False
    if not auth.is_silent(spec, subject.settings):
        return True
    witnesses = pods.head.alive or [pod for some in pods.groups.values() for pod in some.alive]
    # Workers that have never had a head to join are no reason to deny the next one its token.
    has_run = pods.head.alive or conditions.is_true(cluster.status.conditions, marks.PROVISIONED)
    if not (witnesses and has_run):
        return True
    return any(marks.TOKEN in pod.metadata.annotations for pod in witnesses)


async def _observe(subject: Subject, read: Reader) -> Token:
    if not _is_given(subject):
        return Token(given=False)
    cluster = subject.cluster
    name = names.token_secret(cluster.metadata.name, cluster.spec)
    # A new cluster seldom has one already, and creating it is the quickest way to find out.
    is_new = not (cluster.status.conditions or subject.pods.size)
    secret = read.get(SECRETS, name) if is_new else await owned.find(read, SECRETS, name)
    return Token(True, secret, b"" if secret else secrets.token_bytes(TOKEN_BYTES))


def _plan(subject: Subject, found: Token, now: datetime) -> Part:
    cluster = subject.cluster
    if not found.given:
        return Part()
    if found.secret:
        # Pods that read it now would disagree with those that read its successor.
        blocker = owned.leaving(SECRET, found.secret.metadata, cluster)
        return Part(blockers=[blocker], holds_pods=True) if blocker else Part()
    name = names.token_secret(cluster.metadata.name, cluster.spec)
    body = owned.manifest(SECRET, cluster, name, {labels.CLUSTER: cluster.metadata.name})
    body["data"] = auth.secret_data(b64encode(b64encode(found.fresh)).decode())
    step = Create(SECRET, body, reuse=True, why=f"Created Secret {name}")
    if subject.pods.head.running:
        why = f"{step.why} with a new token. If the running Pods have another, delete them"
        step = replace(step, why=why, event="CreatedSecret", warning=True)
    return Part(prerequisites=[step])


CONCERN = Concern((SECRETS,), _observe, _plan)
