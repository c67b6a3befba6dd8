"""The Secret with a cluster's generated token, and whether new Pods are given it.

Every Pod of a cluster must have the same token or none. So where the spec leaves it open, new
Pods follow those that run, and a cluster adopted without a token gets one only once it is empty.
"""

import secrets
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from raycontroller.api import auth, conditions, labels, names
from raycontroller.api.sources import SECRETS
from raycontroller.api.views import Secret
from raycontroller.cluster import marks
from raycontroller.cluster.concern import Blocker, Concern, Part, Subject, Weight
from raycontroller.cluster.concerns import owned
from raycontroller.kube.decoding import decoder
from raycontroller.kube.errors import Forbidden
from raycontroller.kube.objects import Object
from raycontroller.kube.resources import SECRET
from raycontroller.runtime.plan import Create
from raycontroller.runtime.reconciler import Reader
from raycontroller.runtime.source import Source

TOKEN_BYTES = 32

_WITH_DATA = Source(SECRET, decoder(Secret))
"""Only ever fetched, never watched."""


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


def _is_new(subject: Subject) -> bool:
    return not (subject.cluster.status.conditions or subject.pods.size)


def _may_do_without(subject: Subject) -> bool:
    return auth.is_silent(subject.cluster.spec, subject.settings) and not subject.pods.head.alive


async def _observe(subject: Subject, read: Reader) -> Token:
    if not _is_given(subject):
        return Token(given=False)
    cluster = subject.cluster
    name = names.token_secret(cluster.metadata.name, cluster.spec)
    # A new cluster seldom has one already, and creating it is the quickest way to find out.
    if not (secret := read.get(SECRETS, name)) and not _is_new(subject):
        with suppress(Forbidden):  # The refusal to create it will name the permission.
            if theirs := await read.fetch(_WITH_DATA, name):
                secret = Object(theirs.metadata)
                if names.TOKEN_KEY not in theirs.data and _may_do_without(subject):
                    return Token(given=False, secret=secret)
    return Token(True, secret, b"" if secret else secrets.token_bytes(TOKEN_BYTES))


def _plan(subject: Subject, found: Token, now: datetime) -> Part:
    cluster = subject.cluster
    if found.secret and not found.given:
        message = (
            f"Secret {found.secret.metadata.name} exists and has no {names.TOKEN_KEY}, so the Pods "
            "get no token. Ray 2.61 needs one: rename that Secret, or set authOptions.secretName"
        )
        return Part(blockers=[Blocker("NameTaken", message, Weight.NOTICE, "FailedToCreateSecret")])
    if not found.given:
        return Part()
    if found.secret:
        # Pods that read it now would disagree with those that read its successor.
        blocker = owned.leaving(SECRET, found.secret.metadata, cluster)
        return Part().hold(blocker) if blocker else Part()
    name = names.token_secret(cluster.metadata.name, cluster.spec)
    body = owned.manifest(SECRET, cluster, name, {labels.CLUSTER: cluster.metadata.name})
    body["data"] = auth.secret_data(b64encode(b64encode(found.fresh)).decode())
    # One that nobody has looked into may share the cluster's name by chance, and hold no token.
    unchecked = _is_new(subject) and _may_do_without(subject)
    step = Create(SECRET, body, reuse=not unchecked, why=f"Created Secret {name}")
    if subject.pods.head.running:
        why = f"{step.why} with a new token. If the running Pods have another, delete them"
        step = replace(step, why=why, event="CreatedSecret", warning=True)
    return Part(prerequisites=[step])


CONCERN = Concern((SECRETS,), _observe, _plan)
