"""What a measurement is, and what it is given for one run of one contender."""

import time
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from e2e.harness.api import Api, ApiError
from e2e.harness.kube import Kube
from e2e.harness.operator import Operator
from e2e.harness.report import describe
from e2e.local import kept
from e2e.local.cluster import Cluster
from e2e.local.control_plane import control_plane

# "floor" is the same work done with no operator, and with no wait that could be avoided.
Contender = Literal["ours", "peer", "tuned", "floor"]
type Values = dict[str, float]

TUNED_FLAGS = ("--reconcile-concurrency=16", "--qps=1000", "--burst=2000")
# No run should come near this; one that does has failed.
PATIENCE_SECONDS = 400
# The error of a timing that polls the API server. Polling faster would take CPU from Ray.
POLL_SECONDS = 0.1
# The kubelet takes about two seconds to end the containers of a Pod that was deleted at once.
_CONTAINERS_END_SECONDS = 3


class AtLeast(float):
    """A value from a run that was cut short: the true one is larger."""


@dataclass(frozen=True)
class Figure:
    """One number that a measurement yields. Less is always better."""

    title: str
    unit: str


@dataclass(frozen=True)
class Measurement:
    name: str
    contenders: tuple[Contender, ...]
    figures: Mapping[str, Figure]
    run: Callable[[Trial], Values]
    has_size: bool = False  # Whether `--scale` changes the work.


@dataclass
class Series:
    """What all the trials of one measurement share."""

    peer: Path | None
    scale: float
    cleanup: ExitStack
    kept: dict[object, Any] = field(default_factory=dict)


@dataclass
class Trial:
    """Whatever a trial starts through these methods ends with it."""

    series: Series
    contender: Contender
    number: int
    cleanup: ExitStack

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.series.scale))

    def once[T](self, make: Callable[[Trial], AbstractContextManager[T]]) -> T:
        """What `make` gave the first trial of the series that asked. It ends with the series."""
        if make not in self.series.kept:
            self.series.kept[make] = self.series.cleanup.enter_context(make(self))
        return self.series.kept[make]

    def control_namespace(self, *controllers: str) -> Kube:
        """A namespace of a new control plane."""
        return self.cleanup.enter_context(bare_namespace(*controllers))

    def ray_namespace(self) -> Kube:
        """A new namespace in which Pods really run."""
        kube = Kube.in_new_namespace(Api(self.once(_ray_cluster)), PATIENCE_SECONDS)
        self.cleanup.callback(time.sleep, _CONTAINERS_END_SECONDS)
        self.cleanup.callback(kube.remove_namespace)
        self.cleanup.push(lambda _, error, __: error and error.add_note(describe(kube)))
        return kube

    def operator(self, kube: Kube, *flags: str, env: Mapping[str, str] | None = None) -> Operator:
        """Start the contender's operator on that namespace, and wait until it can act."""
        log = Path(self.cleanup.enter_context(TemporaryDirectory()), "operator.log")
        peer = None if self.contender == "ours" else self.series.peer
        operator = Operator(kube.cluster.kubeconfig, kube.namespace, log, peer)
        self.cleanup.callback(operator.kill)
        operator.start(*(TUNED_FLAGS if self.contender == "tuned" else ()), *flags, env=env)
        kube.alarms[:] = [operator.raise_if_crashed]
        # The peer says that it is ready before its caches are, which is no part of any timing.
        if peer and "--enable-leader-election=true" not in flags:
            until(kube, lambda: "Starting workers" in operator.log())
        return operator


@contextmanager
def bare_namespace(*controllers: str) -> Generator[Kube]:
    """Kubernetes' own controllers would take the operator's CPU, so only those named run."""
    with control_plane(controllers=",".join(["serviceaccount", *controllers])) as plane:
        yield Kube.in_new_namespace(Api(plane.cluster), PATIENCE_SECONDS)


def _ray_cluster(_: Trial) -> AbstractContextManager[Cluster]:
    return kept.cluster("ray")


def until(kube: Kube, check: Callable[[], object], poll_seconds: float = POLL_SECONDS) -> float:
    """The monotonic time at which `check` was first true. Unlike `Kube.wait` it polls evenly."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        for alarm in kube.alarms:
            alarm()
        try:
            if check():
                return time.monotonic()
        except LookupError, ApiError:
            pass
        time.sleep(poll_seconds)
    raise TimeoutError(f"still waiting after {PATIENCE_SECONDS} s")
