"""Fixtures of the end-to-end tests.

Tests under `e2e/ray/` get a cluster that runs Pods; all others get a bare control plane. Both are
started once a run, unless `python -m e2e.local up` keeps one. With `PEER` set to the path of
KubeRay's binary, that runs in place of our operator.

Ours has only the permissions that an installation grants. It is a local process, unless `DEPLOYED`
is set, as `make e2e` does: then, where Pods run, it is the shipped Deployment.
"""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from e2e.harness.accounts import operator_kubeconfig
from e2e.harness.api import Api
from e2e.harness.deployed import DeployedOperator
from e2e.harness.kube import Kube
from e2e.harness.kubelet import Kubelet
from e2e.harness.operator import Operator
from e2e.harness.redis import Redis, start_redis
from e2e.harness.report import describe
from e2e.local import kept, operator_image
from e2e.local.cluster import Cluster
from e2e.local.processes import SetupError, tail

# How long `wait` waits by default: many times what a step takes on two busy cores.
_PATIENCE_SECONDS: dict[kept.Flavour, float] = {"control": 30, "ray": 180}
_LOG_LINES = 40

_APIS = pytest.StashKey[dict[kept.Flavour, Api]]()
_REPORTS = pytest.StashKey[list[tuple[str, Callable[[], str]]]]()


def pytest_configure(config: pytest.Config) -> None:
    for marker in [
        "operator(*flags, env): what the `operator` fixture is started with",
        "shared_operator(*flags, env): one operator and namespace, wiped after each test, a module",
    ]:
        config.addinivalue_line("markers", marker)


def _flavour(path: Path) -> kept.Flavour:
    return "ray" if path.is_relative_to(Path(__file__).parent / "ray") else "control"


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    """Start the clusters here, where progress is shown and no test's time limit runs."""
    items = [] if session.config.option.collectonly else session.items
    needed = {_flavour(item.path) for item in items if "api" in getattr(item, "fixturenames", ())}
    with ExitStack() as stack:
        try:
            apis = {each: Api(stack.enter_context(kept.cluster(each))) for each in sorted(needed)}
            if os.environ.get("DEPLOYED") and "ray" in apis:
                operator_image.install(apis["ray"].cluster)
        except SetupError as error:
            pytest.exit(str(error), returncode=1)
        session.stash[_APIS] = apis
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Add the namespace's objects, events and logs, and the operator's log, to a failure."""
    report = yield
    if report.failed and report.when != "teardown":
        for title, produce in item.stash.get(_REPORTS, []):
            try:
                report.sections.append((title, produce()))
            except Exception as error:  # It must not hide the test's own failure.
                report.sections.append((title, f"unavailable: {error}"))
    return report


def _report_on_failure(request: pytest.FixtureRequest, title: str, text: Callable[[], str]) -> None:
    request.node.stash.setdefault(_REPORTS, []).append((title, text))


@pytest.fixture(scope="module")
def api(request: pytest.FixtureRequest) -> Api:
    return request.session.stash[_APIS][_flavour(request.path)]


@pytest.fixture(scope="module")
def cluster(api: Api) -> Cluster:
    return api.cluster


@contextmanager
def _namespace(request: pytest.FixtureRequest, api: Api) -> Generator[Kube]:
    kube = Kube.in_new_namespace(api, _PATIENCE_SECONDS[_flavour(request.path)])
    try:
        yield kube
    finally:
        kube.remove_namespace()


@contextmanager
def _operator(kube: Kube, directory: Path) -> Generator[Operator]:
    """The one place that decides how the operator runs."""
    log = directory / "operator.log"
    if peer := os.environ.get("PEER"):
        operator = Operator(kube.cluster.kubeconfig, kube.namespace, log, Path(peer).resolve())
    elif os.environ.get("DEPLOYED") and type(kube.cluster) is not Cluster:
        operator = DeployedOperator(kube, log)
    else:
        kubeconfig = operator_kubeconfig(kube, directory / "kubeconfig")
        operator = Operator(kubeconfig, kube.namespace, log)
    kube.alarms.append(operator.raise_if_crashed)
    try:
        yield operator
    finally:
        operator.kill()


@pytest.fixture(scope="module")
def _shared(
    request: pytest.FixtureRequest, api: Api, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[tuple[Kube, Operator]]:
    directory = tmp_path_factory.mktemp("operator")
    with _namespace(request, api) as kube, _operator(kube, directory) as operator:
        yield kube, operator


def _shares(request: pytest.FixtureRequest) -> bool:
    marker = request.node.get_closest_marker
    return bool(marker("shared_operator")) and not marker("operator")


@pytest.fixture
def kube(request: pytest.FixtureRequest, api: Api) -> Iterator[Kube]:
    """A client for an empty namespace."""
    with ExitStack() as stack:
        if _shares(request):
            kube, _ = request.getfixturevalue("_shared")
            kube.forget_writes()
            stack.callback(kube.wait, lambda: _wiped(kube))
        else:
            kube = stack.enter_context(_namespace(request, api))
        _report_on_failure(request, f"namespace {kube.namespace}", lambda: describe(kube))
        yield kube


def _wiped(kube: Kube) -> bool:
    """A pass that was under way may create more, so look again."""
    kube.wipe()
    return not any(kube.list(kind) for kind in ("rayclusters", "rayjobs", "pods", "services"))


@pytest.fixture
def new_operator(
    request: pytest.FixtureRequest, kube: Kube, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[[], Operator]]:
    """Makes operators for the test's namespace that are not started yet."""
    with ExitStack() as stack:

        def make() -> Operator:
            operator = stack.enter_context(_operator(kube, tmp_path_factory.mktemp("operator")))
            _report_on_failure(request, "operator", lambda: tail(operator.log(), _LOG_LINES))
            return operator

        yield make


@pytest.fixture
def operator(
    request: pytest.FixtureRequest, kube: Kube, new_operator: Callable[[], Operator]
) -> Iterator[Operator]:
    """A ready operator that watches the test's namespace. If it crashes, the test fails."""
    if _shares(request):
        marker = request.node.get_closest_marker("shared_operator")
        _, operator = request.getfixturevalue("_shared")
        operator.forget_log()
        _report_on_failure(request, "operator", lambda: tail(operator.log(), _LOG_LINES))
    else:
        marker = request.node.get_closest_marker("operator", pytest.mark.operator.mark)
        operator = new_operator()
    operator.ensure_running(*marker.args, **marker.kwargs)
    yield operator
    try:
        operator.raise_if_crashed()
    except RuntimeError:
        operator.kill()
        raise


@pytest.fixture
def kubelet(kube: Kube) -> Iterator[Kubelet]:
    """A stand-in kubelet for the bare control plane. It does nothing until told to."""
    kubelet = Kubelet(kube)
    yield kubelet
    kubelet.stop()


@pytest.fixture
def redis(kube: Kube) -> Redis:
    return start_redis(kube)
