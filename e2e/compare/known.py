"""The differences that are meant. Each key is a row's name in `docs/differences.md`."""

import re
from collections.abc import Callable

from e2e.compare.objects import Difference

type Rule = Callable[[Difference], bool]


def at(pattern: str) -> Rule:
    """Any difference in a field, written as `Kind path`."""
    return lambda difference: bool(re.search(pattern, difference.field))


def only_ours(pattern: str) -> Rule:
    return lambda difference: difference.peers is None and at(pattern)(difference)


def only_peers(pattern: str) -> Rule:
    return lambda difference: difference.ours is None and at(pattern)(difference)


def ours_but_for(pattern: str, *extras: str) -> Rule:
    """Our text is KubeRay's, once whatever matches `extras` is taken out of it."""

    def rule(difference: Difference) -> bool:
        if not (at(pattern)(difference) and difference.ours and difference.peers):
            return False
        return re.sub("|".join(extras), "", "".join(difference.ours)) == "".join(difference.peers)

    return rule


def _early_head_service(difference: Difference) -> bool:
    named = re.fullmatch(r"Service/[^<]+-head-svc", difference.name)
    return bool(named) and only_ours(r"^Service \*")(difference)


def _head_stays_down(difference: Difference) -> bool:
    policy = at(r"^(Pod spec|RayCluster spec\.headGroupSpec\.template\.spec)\.restartPolicy$")
    return policy(difference) and difference.ours == "Never"


_RAY_ARGS = r"^Pod spec\.containers\[first\]\.args"
_EXEC = r"(?<=; )exec (?=ray start)"
_WATCH = r"^\( \(LC_ALL=C.*?& \); "
_PASSWORD_QUOTES = r'"(?=\$REDIS_)|(?<=\$REDIS_PASSWORD)"|(?<=\$REDIS_USERNAME)"'

KNOWN: dict[str, list[Rule]] = {
    "Generated token": [
        only_ours(r"env\[RAY_AUTH_TOKEN\]|envFrom\[\d+\]\.secretRef"),
        only_ours(r"^Secret (\*|data\.RAY_AUTH_TOKEN)"),
    ],
    "Authentication mode": [only_ours(r"env\[RAY_AUTH_MODE\]")],
    "Waiting for the head": [
        only_peers(r"initContainers\[wait-gcs-ready\]"),
        at(r"initContainers\[wait-gcs-ready\]\.args"),
        ours_but_for(_RAY_ARGS, r"^trap .*?trap - TERM; ", _EXEC),
    ],
    "Probes": [at(r"^Pod spec\.containers\[first\]\.(startup|readiness|liveness)Probe")],
    "Dead GCS": [ours_but_for(_RAY_ARGS, _WATCH, _EXEC)],
    "Redis credentials": [
        ours_but_for(_RAY_ARGS, _WATCH, _EXEC, _PASSWORD_QUOTES),
        ours_but_for(r"env\[KUBERAY_GEN_RAY_START_CMD\]", _PASSWORD_QUOTES),
    ],
    "Stopping": [ours_but_for(r"containers\[autoscaler\]\.args", "^trap .*?; ", r" & wait \$!$")],
    "Autoscaling is on": [only_ours(r"^Role rules\[\d\]\.resourceNames")],
    "The default submitter": [
        at(r"^Job .*containers\[first\]\.(command|args)$"),
        at(r"containers\[ray-job-submitter\]\.(command|args)$"),
        only_ours(r"containers\[ray-job-submitter\]\.env\[RAY_DASHBOARD_ADDRESS\]"),
    ],
    "Your own submitter command": [_head_stays_down],
    "The job's head Service": [_early_head_service],
    "A retry": [only_ours(r"env\[RAYCONTROLLER_ATTEMPT\]")],
    "Waiting for a certificate": [at(r"initContainers\[wait-for-tls-ip-san\]\.(command|args)")],
    "Bookkeeping": [
        only_ours(r"(labels|annotations)\.raycontroller/"),
        at(r"annotations\.ray\.io/(kuberay-version|upgrade-strategy-recreate-hash|hash-without)"),
    ],
}


def explain(difference: Difference) -> str | None:
    """The name of the stated difference that this is a case of."""
    return next((name for name, rules in KNOWN.items() if any(r(difference) for r in rules)), None)
