"""KubeRay's environment variables, as fields of `Settings`.

A value that cannot be read leaves the default, as it does there, so that a Deployment which runs
KubeRay runs this too. Unlike there, it is reported.
"""

from collections.abc import Callable, Mapping
from datetime import tzinfo
from typing import Any

from raycontroller.api import schedule


def _boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError("true or false")
    return text.lower() == "true"


def _seconds(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 9):
        raise ValueError("a whole number of seconds")
    return int(text)


def _zone(text: str) -> tzinfo:
    try:
        return schedule.zone(text.removeprefix(":"))
    except schedule.TimeZoneError:
        raise ValueError("a time zone such as Europe/Paris") from None


VARIABLES: dict[str, tuple[str, Callable[[str], object]]] = {
    "CLUSTER_DOMAIN": ("cluster_domain", str),
    "ENABLE_INIT_CONTAINER_INJECTION": ("inject_init_container", _boolean),
    "ENABLE_PROBES_INJECTION": ("inject_probes", _boolean),
    "ENABLE_GCS_FT_REDIS_CLEANUP": ("redis_cleanup", _boolean),
    "ENABLE_RANDOM_POD_DELETE": ("random_pod_delete", _boolean),
    "ENABLE_RAY_HEAD_CLUSTER_IP_SERVICE": ("head_cluster_ip_service", _boolean),
    "ENABLE_DETERMINISTIC_HEAD_POD_NAME": ("deterministic_head_pod_name", _boolean),
    "ENABLE_LOGIN_SHELL": ("login_shell", _boolean),
    "USE_INGRESS_ON_OPENSHIFT": ("ingress_on_openshift", _boolean),
    "ENABLE_ZERO_DOWNTIME": ("zero_downtime", _boolean),
    "DELETE_RAYJOB_CR_AFTER_JOB_FINISHES": ("delete_job_after_finish", _boolean),
    "RAYJOB_DEPLOYMENT_STATUS_TRANSITION_GRACE_PERIOD_SECONDS": (
        "job_transition_grace_seconds",
        _seconds,
    ),
    "RAYJOB_STATUS_CHECK_TIMEOUT_SECONDS": ("job_status_check_timeout_seconds", _seconds),
    "TZ": ("time_zone", _zone),
}


def read(environ: Mapping[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The fields that are set, and a warning for each variable that cannot be read."""
    fields, warnings = {}, []
    for variable, (field, parse) in VARIABLES.items():
        if text := environ.get(variable):
            try:
                fields[field] = parse(text)
            except ValueError as expected:
                warnings.append(f"{variable}={text!r} is ignored; it must be {expected}")
    return fields, warnings
