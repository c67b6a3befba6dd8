"""All that a cluster has besides its Pods, a module for each. See `concern` for their shape."""

from typing import Any

from raycontroller.cluster.concern import Concern
from raycontroller.cluster.concerns import (
    autoscaler,
    budget,
    certificates,
    gang,
    ingress,
    mounts,
    network,
    redis,
    rolling,
    services,
    storage,
    token,
)

ALL: tuple[Concern[Any], ...] = (
    redis.CONCERN,
    token.CONCERN,
    network.CONCERN,
    certificates.CONCERN,
    gang.CONCERN,
    services.CONCERN,
    autoscaler.CONCERN,
    storage.CONCERN,
    ingress.CONCERN,
    budget.CONCERN,
    mounts.CONCERN,
    rolling.CONCERN,
)
