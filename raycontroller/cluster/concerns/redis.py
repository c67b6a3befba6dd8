"""Puts the finalizer on a cluster that keeps its state in Redis, before it can store any.

`deletion` does the clean-up that the finalizer stands for.
"""

from datetime import datetime

from raycontroller.api.sources import RAY_CLUSTER
from raycontroller.cluster.concern import Concern, Part, Subject
from raycontroller.runtime import children
from raycontroller.runtime.reconciler import Reader

FINALIZER = "ray.io/gcs-ft-redis-cleanup-finalizer"


def needs_cleanup(subject: Subject) -> bool:
    cluster = subject.cluster
    options = cluster.spec.gcs_fault_tolerance_options
    embedded = options is not None and options.backend == "rocksdb"
    return subject.settings.redis_cleanup and cluster.fault_tolerant and not embedded


async def _observe(subject: Subject, read: Reader) -> None:
    """The cluster's own metadata says it all."""


def _plan(subject: Subject, found: None, now: datetime) -> Part:
    wanted = needs_cleanup(subject)
    steps = children.finalizer(RAY_CLUSTER, subject.cluster.metadata, FINALIZER, wanted=wanted)
    return Part(prerequisites=steps) if wanted else Part(upkeep=steps)


CONCERN = Concern((), _observe, _plan)
