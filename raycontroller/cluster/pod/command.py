"""What a Ray container runs: `ray start`, after a few lines of shell.

A worker waits there for the head's port, which costs next to nothing and needs no container of
its own. A head watches there for the death of its control store. Both use only bash, `sleep` and
`timeout`. The kubelet turns `$$` into `$`, so the shell's own process is written `${$}`.
"""

import shlex

from raycontroller.api.meta import Json
from raycontroller.api.pods import ray_container
from raycontroller.cluster.pod.draft import PROBES, Draft, extend, fixed_resources
from raycontroller.cluster.pod.metadata import OVERWRITE_COMMAND

INIT_CONTAINER = "wait-gcs-ready"
# A container's first process gets no signal that it has no handler for.
EXIT_ON_SIGTERM = "trap 'exit 143' TERM"

_ULIMIT = "ulimit -n ${RAY_START_ULIMIT_OPEN_FILES:-65536}"
_RETRY_SECONDS = 0.5  # Each try is a DNS query, from every waiting worker.
_CONNECT_SECONDS = 10  # Outlasts a lost DNS packet, and gives up on a dead head's address.
# DNS remembers for up to 30 s that a name was missing, and the head's name appears only once its
# Pod has an address. No head opens its port this soon, so the pause delays nothing.
_HEAD_START_SECONDS = 1
_WATCH_SECONDS = 1


def is_users_own(draft: Draft) -> bool:
    """Whether the template starts Ray itself, so that its command must stay as it is."""
    overwritten = draft.pod["metadata"]["annotations"].get(OVERWRITE_COMMAND, "")
    return overwritten.lower() == "true" or "ray start" in users_text(draft)


def waits_in_shell(draft: Draft) -> bool:
    """Whether the Ray container itself waits for the head, for as long as that takes.

    It cannot if the user's probes or hook would take the wait for a failure to start.
    """
    given = ray_container(draft.group.template)
    impatient = given.keys() & PROBES
    hooked = "postStart" in given.get("lifecycle", {})
    return _waits(draft) and not (impatient or hooked or is_users_own(draft))


def add(draft: Draft, start: str) -> None:
    if is_users_own(draft):
        return
    steps = []
    if draft.is_head:
        steps.append(_watch_gcs(draft.gcs_port))
    elif waits_in_shell(draft):
        steps += [_wait_for_gcs(draft), "trap - TERM"]
    users = users_text(draft)
    # With `exec`, Ray gets the kubelet's SIGTERM under every version of bash.
    steps += [f"{users} && {_ULIMIT}" if users else _ULIMIT, f"exec {start}"]
    draft.ray["command"] = draft.shell
    draft.ray["args"] = ["; ".join(steps)]


def add_init_container(draft: Draft) -> list[Json]:
    """Gives the wait a container, where it cannot be in Ray's. Returns what it added."""
    if not _waits(draft) or waits_in_shell(draft):
        return []
    inherited = ("image", "imagePullPolicy", "securityContext", "env", "volumeMounts")
    container = {
        "name": INIT_CONTAINER,
        **{key: draft.ray[key] for key in inherited if key in draft.ray},
        "command": draft.shell,
        "args": [_wait_for_gcs(draft)],
        "resources": fixed_resources("200m", "256Mi"),
    }
    extend(draft.spec, "initContainers", container)
    return [container]


def _waits(draft: Draft) -> bool:
    return not draft.is_head and draft.settings.inject_init_container


def users_text(draft: Draft) -> str:
    """The template's own command and arguments, as one line of shell."""
    given = ray_container(draft.group.template)
    return "".join(f" {word} " for word in (*given.get("command", ()), *given.get("args", ())))


def _wait_for_gcs(draft: Draft) -> str:
    host, port = shlex.quote(draft.head_host), draft.gcs_port
    connect = f"timeout {_CONNECT_SECONDS} bash -c ': </dev/tcp/$0/$1' {host} {port} 2>/dev/null"
    steps = [EXIT_ON_SIGTERM, f"echo Waiting for the head at {host}:{port}"]
    if not draft.cluster.status.head.pod_ip:
        steps.append(f"sleep {_HEAD_START_SECONDS}")
    return "; ".join([*steps, f"until {connect}; do sleep {_RETRY_SECONDS}; done"])


def _watch_gcs(port: str) -> str:
    """Stops Ray once the port that was open refuses.

    Ray notices a control store that crashes, but outlives by a minute one that exits on SIGTERM.
    It is stopped by SIGINT, since on SIGTERM it would first wait for that store to drain it.

    The kernel accepts connections for a process that is slow or paused, and lets them time out
    when too many wait. Only a refusal proves that the process has gone.
    """
    connect = f"(: </dev/tcp/127.0.0.1/{port})"
    pause = f"do sleep {_WATCH_SECONDS}; done"
    return (
        f"( (LC_ALL=C; until {connect} 2>/dev/null; {pause}; "
        f"until [[ `{connect} 2>&1` == *refused* ]]; {pause}; "
        "echo The GCS server has died: stopping the head; kill -INT ${$}) & )"
    )
