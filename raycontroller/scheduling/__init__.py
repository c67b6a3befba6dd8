"""Gang schedulers, a module for each. `scheduler` has their shape; `groups` keeps their objects.

An operator has one scheduler for all of its clusters, and watches the API of no other.
"""

from raycontroller.api.settings import Settings
from raycontroller.scheduling.kai import Kai
from raycontroller.scheduling.plugins import SchedulerPlugins
from raycontroller.scheduling.scheduler import Scheduler
from raycontroller.scheduling.volcano import Volcano
from raycontroller.scheduling.workloads import WorkloadAware
from raycontroller.scheduling.yunikorn import YuniKorn

_BY_SETTING = {
    "": Scheduler(),
    "volcano": Volcano(),
    "yunikorn": YuniKorn(),
    "kai-scheduler": Kai(),
    "scheduler-plugins": SchedulerPlugins(),
    "kubernetes-was": WorkloadAware(),
}


def chosen(settings: Settings) -> Scheduler:
    return _BY_SETTING[settings.batch_scheduler]
