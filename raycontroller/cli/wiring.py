"""Which reconcilers an operator runs, given its settings."""

from typing import Any

from raycontroller.api.settings import Settings
from raycontroller.cluster.reconciler import ClusterReconciler
from raycontroller.cronjob.reconciler import CronJobReconciler
from raycontroller.job.reconciler import JobReconciler
from raycontroller.runtime.reconciler import Reconciler
from raycontroller.service.reconciler import ServiceReconciler


def reconcilers(settings: Settings) -> list[Reconciler[Any, Any]]:
    return [
        ClusterReconciler(settings),
        JobReconciler(settings),
        CronJobReconciler(settings),
        ServiceReconciler(settings),
    ]
