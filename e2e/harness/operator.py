"""Runs the operator as a process outside the cluster: ours, or KubeRay's binary as the peer."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import urllib3

from e2e.local.cache import REPOSITORY
from e2e.local.processes import Daemon, free_port, tail

# The operator's own limit for running passes on shutdown is shorter.
_STOP_SECONDS = 40
# So that its memory behaves as in the image.
_MALLOC = dict(re.findall(r"ENV (MALLOC\w+)=(\S+)", (REPOSITORY / "Dockerfile").read_text()))


class Operator:
    """One replica. It watches `namespace`, or all if that is None, and takes no Lease.

    A flag given to `start` overrides one of those defaults, as the later of two flags wins.
    """

    def __init__(
        self, kubeconfig: Path, namespace: str | None, log: Path, peer: Path | None = None
    ) -> None:
        self.kubeconfig = kubeconfig
        self.namespace = namespace
        self.peer = peer
        self._log = log
        self._daemon: Daemon | None = None
        self._flags: Sequence[str] = ()
        self._env: Mapping[str, str] = {}
        log.touch()

    def start(self, *flags: str, env: Mapping[str, str] | None = None, wait: bool = True) -> None:
        """Start it, in place of the running process if there is one, and wait until it is ready."""
        self.kill()
        self._flags, self._env = flags, env or {}
        self.metrics_address = f"127.0.0.1:{free_port()}"
        self.probe_address = f"127.0.0.1:{free_port()}"
        ours = [sys.executable, "-m", "raycontroller"]
        command = [
            *([self.peer, "--use-kubernetes-proxy"] if self.peer else ours),
            f"--kubeconfig={self.kubeconfig}",
            *([f"--watch-namespace={self.namespace}"] if self.namespace else []),
            "--enable-leader-election=false",
            f"--metrics-addr={self.metrics_address}",
            f"--health-probe-bind-address={self.probe_address}",
            *flags,
        ]
        environment = {**_MALLOC, **os.environ, **self._env}
        self._daemon = Daemon(command, self._log, env=environment, cwd=REPOSITORY)
        if wait:
            self._daemon.until(self.is_ready)

    def ensure_running(self, *flags: str, env: Mapping[str, str] | None = None) -> None:
        """Start it, unless it runs with just these flags and this environment."""
        if not self.is_running() or (flags, env or {}) != (self._flags, self._env):
            self.start(*flags, env=env)

    def restart(self) -> None:
        """Kill it if it runs, and start it with the same flags and environment."""
        self.start(*self._flags, env=self._env)

    def stop(self) -> int:
        """Send SIGTERM, and return the exit code."""
        assert self._daemon, "the operator is not running"
        self._daemon.process.terminate()
        return self.wait_for_exit()

    def wait_for_exit(self) -> int:
        assert self._daemon, "the operator is not running"
        code = self._daemon.process.wait(_STOP_SECONDS)
        self._daemon = None
        return code

    def kill(self) -> None:
        # Forgotten first, or a thread that waits meanwhile would take it for a crash.
        daemon, self._daemon = self._daemon, None
        if daemon:
            daemon.kill()

    @property
    def pid(self) -> int:
        assert self._daemon, "the operator is not running"
        return self._daemon.process.pid

    def is_running(self) -> bool:
        return (daemon := self._daemon) is not None and daemon.process.poll() is None

    def is_ready(self) -> bool:
        try:
            return _get(f"http://{self.probe_address}/readyz").status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def raise_if_crashed(self) -> None:
        """An exit is a crash unless `stop`, `kill` or `wait_for_exit` saw it."""
        if not self.is_running() and self._daemon:
            raise RuntimeError(f"the operator exited by itself. Its log ends:\n{tail(self.log())}")

    def metrics(self) -> str:
        return _get(f"http://{self.metrics_address}/metrics").data.decode()

    def log(self) -> str:
        """All that it has printed, across restarts."""
        return self._log.read_text(errors="replace")

    def forget_log(self) -> None:
        self._log.write_text("")


def _get(url: str) -> urllib3.BaseHTTPResponse:
    return urllib3.request("GET", url, retries=False, timeout=10)
