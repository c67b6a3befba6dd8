"""The Secret with a cluster's generated token, and whether new Pods are given it.

Every Pod of a cluster must have the same token or none. So where the spec leaves it open, new
Pods follow those that run, and a cluster adopted without a token gets one only once it is empty.
"""

import secrets
from base64 import b64encode
from dataclasses import dataclass, field
from datetime import datetime

from raycontroller.api import auth, labels, names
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
    spec, pods = subject.cluster.spec, subject.pods
    if not auth.wants_secret(spec, subject.settings):
        return False
    if not auth.is_silent(spec, subject.settings):
        return True
    workers = (members.alive[0] for members in pods.groups.values() if members.alive)
    witness = pods.head.alive[0] if pods.head.alive else next(workers, None)
    return witness is None or marks.TOKEN in witness.metadata.annotations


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
    body["data"] = {names.TOKEN_KEY: b64encode(b64encode(found.fresh)).decode()}
    return Part(prerequisites=[Create(SECRET, body, reuse=True, why=f"Created Secret {name}")])


CONCERN = Concern((SECRETS,), _observe, _plan)
