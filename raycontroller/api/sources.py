"""The caches that more than one reconciler reads. Each selects only what an operator made."""

from functools import lru_cache
from typing import cast

from raycontroller.api import labels
from raycontroller.api.meta import API_VERSION, Model
from raycontroller.api.views import Job, decode_pod
from raycontroller.kube.decoding import decoder
from raycontroller.kube.objects import (
    Document,
    decode_document,
    decode_json,
    decode_object,
)
from raycontroller.kube.resources import JOB, POD, SECRET, SERVICE, Resource
from raycontroller.kube.selectors import Selector
from raycontroller.runtime.source import Source

RAY_CLUSTER = Resource(API_VERSION, "rayclusters", "RayCluster")
RAY_JOB = Resource(API_VERSION, "rayjobs", "RayJob")
RAY_CRON_JOB = Resource(API_VERSION, "raycronjobs", "RayCronJob")
RAY_SERVICE = Resource(API_VERSION, "rayservices", "RayService")

RAY_CLUSTERS = Source(RAY_CLUSTER, decode_document)
RAY_JOBS = Source(RAY_JOB, decode_document)
RAY_SERVICES = Source(RAY_SERVICE, decode_document)
# Older KubeRay installations lack this CRD.
RAY_CRON_JOBS = Source(RAY_CRON_JOB, decode_document, optional=True)

PODS = Source(
    POD,
    decode_pod,
    Selector.of({labels.NODE_TYPE: (labels.HEAD, labels.WORKER, labels.REDIS_CLEANUP)}),
    indexed=(labels.CLUSTER,),
)
# Metadata alone: no token is ever held in a cache.
SECRETS = Source(SECRET, decode_object, Selector.of({labels.CLUSTER: ()}))
JOBS = Source(
    JOB, decoder(Job), Selector.of({labels.CREATED_BY: labels.STANDARD[labels.CREATED_BY]})
)

# The kinds of Service that KubeRay makes share no label, so each needs a watch of its own.
HEAD_SERVICES = Source(
    SERVICE,
    decode_document,
    Selector.of({labels.NODE_TYPE: labels.HEAD}),
    indexed=(labels.CLUSTER,),
)
SERVE_SERVICES = Source(SERVICE, decode_document, Selector.of({labels.SERVE: ()}))

PARSED_DOCUMENTS = 256
"""A version of an object is soon replaced, or left alone."""
PARSED_SPECS = 2048
"""Enough for every object in transition to have its spec parsed once, at about 20 KB each."""
LARGE_SPEC_BYTES, PARSED_LARGE_SPECS = 8 * 1024, 256
"""Every edit, an autoscaler's too, leaves a parsed spec behind. So fewer large ones are kept."""


def parse[ModelT: Model](model: type[ModelT], document: Document) -> ModelT:
    """The document as a model. The result is shared: change nothing in it."""
    return cast(ModelT, _parse(model, document))


@lru_cache(maxsize=PARSED_DOCUMENTS)
def _parse(model: type[Model], document: Document) -> Model:
    if "spec" not in document.parts:
        return model.model_validate(document.json())
    raw = document.parts["spec"]
    spec = (_large_spec if len(raw) > LARGE_SPEC_BYTES else _usual_spec)(model, raw)
    rest = {name: part for name, part in document.parts.items() if name != "spec"}
    return model.model_validate(Document(document.metadata, rest).json() | {"spec": spec})


def _parse_spec(model: type[Model], raw: bytes) -> Model:
    """A spec outlives many statuses, and so does all that `memo.per_model` remembers of it."""
    return cast(type[Model], model.model_fields["spec"].annotation).model_validate(decode_json(raw))


_usual_spec = lru_cache(maxsize=PARSED_SPECS)(_parse_spec)
_large_spec = lru_cache(maxsize=PARSED_LARGE_SPECS)(_parse_spec)
