"""The real operator and the real API server, with a proxy between them that misbehaves."""

import asyncio
import os
import signal
import sys
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from e2e.harness.api import Api, ApiError
from e2e.harness.fault_proxy import fault_proxy, refusal
from e2e.harness.kube import Kube, is_true
from e2e.harness.kubelet import Kubelet
from e2e.harness.manifests import cluster_spec, ray_cluster, ray_job, ray_object, ray_service
from e2e.harness.operator import Operator
from e2e.local.control_plane import control_plane
from raycontroller.kube import client
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.errors import Unreachable
from raycontroller.kube.http import HttpTransport
from raycontroller.kube.resources import POD

WORKERS = "ray.io/node-type=worker"


@pytest.fixture
def proxy(api, tmp_path):
    with fault_proxy(api, tmp_path) as proxy:
        yield proxy


@pytest.fixture
def proxied(proxy, new_operator):
    """An operator, not yet started, whose every request goes through the proxy."""
    operator = new_operator()
    operator.kubeconfig = proxy.kubeconfig()
    return operator


def scale(kube, replicas):
    path = "/spec/workerGroupSpecs/0/replicas"
    kube.patch("raycluster", "small", [{"op": "replace", "path": path, "value": replicas}])


def wait_until_ready(kube, workers):
    def ready(cluster):
        return is_true(cluster, "Ready") and cluster["status"]["readyWorkerReplicas"] == workers

    kube.wait_for("raycluster", "small", ready, timeout=60)


def pods_created(kube):
    """Those there, and those that the operator deleted.

    Creations are not counted: one whose client died may be stored, and yet logged as a failure.
    """
    deleted = sum((w.verb, w.resource, w.code) == ("delete", "pods", 200) for w in kube.writes())
    return len(kube.pods()) + deleted


def kill_at_each_creation(proxy, operator, path):
    async def intercept(exchange, forward):
        reply = await forward()
        if exchange in proxy.seen("POST", path) and reply.status == 201:
            operator.kill()
        return reply

    proxy.intercept = intercept


def test_a_kill_in_mid_work_creates_no_pod_twice(kube, kubelet, proxy, proxied):
    async def kill_at_some_creations(exchange, forward):
        reply = await forward()
        if exchange in proxy.seen("POST", "/pods")[0:9:4]:
            proxied.kill()
        return reply

    proxy.intercept = kill_at_some_creations
    kube.create(ray_cluster(workers=12))
    while len(proxy.seen("POST", "/pods")) < 9:
        proxied.start(wait=False)
        pid = proxied.pid
        kube.wait(lambda pid=pid: not os.path.exists(f"/proc/{pid}"))
    proxy.intercept = None
    proxied.start()
    kubelet.run()
    wait_until_ready(kube, 12)
    assert pods_created(kube) == 13


def test_a_kill_as_a_cluster_is_made_gives_no_job_or_service_a_second(kube, proxy, proxied):
    kill_at_each_creation(proxy, proxied, "/rayclusters")
    service = ray_service("service", {"applications": [{"import_path": "a:b"}]})
    for owner in (ray_job("job"), service):
        kube.create(owner)
        proxied.start(wait=False)
        kube.wait(lambda: not proxied.is_running())
    proxy.intercept = None
    proxied.start()
    kube.wait(lambda: len(kube.pods()) == 4)
    job, service = kube.get("rayjob", "job"), kube.get("rayservice", "service")
    clusters = [cluster["metadata"]["name"] for cluster in kube.list("rayclusters")]
    assert [name.partition("-")[0] for name in clusters] == ["job", "service"]
    assert job["status"]["rayClusterName"] == clusters[0]
    kube.wait_for("rayservice", service, lambda found: clusters[1] in str(found["status"]))
    assert pods_created(kube) == 4


def test_a_kill_before_a_tick_is_recorded_makes_no_second_job(kube, proxy, proxied):
    kill_at_each_creation(proxy, proxied, "/rayjobs")
    spec = {"schedule": "@every 24h", "jobTemplate": ray_job()["spec"]}
    cron = kube.create(ray_object("RayCronJob", "daily", spec))
    last = f"{datetime.now(UTC) - timedelta(hours=36):%FT%TZ}"
    kube.patch("raycronjob", cron, {"status": {"lastScheduleTime": last}}, "status")
    proxied.start(wait=False)
    kube.wait(lambda: not proxied.is_running())
    [job] = kube.list("rayjobs")
    assert kube.get("raycronjob", cron)["status"]["lastScheduleTime"] == last
    proxy.intercept = None
    proxied.start()
    status = kube.wait_for("raycronjob", cron, lambda found: found["status"]["active"])["status"]
    tick = job["metadata"]["annotations"]["ray.io/cronjob-scheduled-timestamp"]
    assert status["lastScheduleTime"] == tick
    assert [active["uid"] for active in status["active"]] == [job["metadata"]["uid"]]
    assert len(proxy.seen("POST", "/rayjobs")) == 1


def test_bursts_of_429_and_500_only_slow_it_down(kube, kubelet, proxy, proxied):
    turns = count()

    async def fail_often(exchange, forward):
        turn = next(turns) % 8
        if turn == 2:
            await forward()  # It lands, and the operator is told that it failed.
        if turn in (0, 1, 2):
            return refusal(429, retry_after=1) if turn == 0 else refusal(500)
        return await forward()

    proxied.start()
    proxy.intercept = fail_often
    kubelet.run()
    kube.create(ray_cluster(workers=6))
    wait_until_ready(kube, 6)
    assert {429, 500} <= {exchange.status for exchange in proxy.exchanges}
    assert pods_created(kube) == 7


def test_a_watch_that_goes_silent_is_replaced(kube, kubelet, proxy, proxied):
    proxied.start()
    (watch,) = kube.wait(lambda: proxy.seen("GET", "/pods", watch=True))
    watch.silent = True
    kubelet.run()
    kube.create(ray_cluster(workers=2))
    wait_until_ready(kube, 2)
    assert len(proxy.seen("GET", "/pods", watch=True)) == 2
    assert pods_created(kube) == 3


async def test_a_silent_watch_is_given_up_even_if_nothing_is_expected_of_it(
    kube, proxy, monkeypatch
):
    async def silence(exchange, forward):
        exchange.silent = True
        return await forward()

    proxy.intercept = silence
    monkeypatch.setattr(client, "WATCH_GRACE_SECONDS", 0.5)
    async with HttpTransport(Credentials(str(proxy.kubeconfig())), "test") as transport:
        events = client.Client(transport).watch(POD, kube.namespace, None, "0", 1)
        with pytest.raises(Unreachable, match="no answer in time"):
            await asyncio.wait_for(anext(events), kube.patience_seconds)


@pytest.mark.parametrize("source", ["file", "plugin"])
def test_a_rotated_token_is_taken_up(kube, kubelet, proxy, proxied, tmp_path, source):
    token = tmp_path / "token"
    plugin = (
        "import json, pathlib, sys; token = pathlib.Path(sys.argv[1]).read_text().strip(); "
        "print(json.dumps({'apiVersion': 'client.authentication.k8s.io/v1', "
        "'kind': 'ExecCredential', 'status': {'token': token}}))"
    )
    command = {"command": sys.executable, "args": ["-c", plugin, str(token)]}
    users = {
        "file": {"tokenFile": str(token)},
        "plugin": {"exec": command | {"apiVersion": "client.authentication.k8s.io/v1"}},
    }
    proxied.kubeconfig = proxy.kubeconfig(users[source])
    proxy.token = "first-secret"
    token.write_text("first-secret\n")
    proxied.start()
    proxy.token = "second-secret"
    token.write_text("second-secret\n")
    kubelet.run()
    kube.create(ray_cluster())
    wait_until_ready(kube, 1)
    assert 401 in {exchange.status for exchange in proxy.exchanges}
    assert "-secret" not in proxied.log()


def test_a_leader_paused_past_its_lease_writes_nothing_and_exits(
    kube, kubelet, proxy, proxied, new_operator
):
    flags = ("--enable-leader-election", f"--leader-election-namespace={kube.namespace}")
    kubelet.run()
    proxied.start(*flags)
    kube.create(ray_cluster())
    wait_until_ready(kube, 1)
    os.kill(proxied.pid, signal.SIGSTOP)
    new_operator().start(*flags)
    scale(kube, 3)
    wait_until_ready(kube, 3)
    scale(kube, 5)
    proxy.exchanges.clear()
    os.kill(proxied.pid, signal.SIGCONT)
    assert proxied.wait_for_exit() != 0
    wait_until_ready(kube, 5)
    assert [e for e in proxy.exchanges if e.method != "GET" and "/leases" not in e.path] == []
    assert pods_created(kube) == 6


def test_a_namespace_can_be_deleted_with_everything_in_it(kube, kubelet, operator):
    kubelet.run()
    fault_tolerant = {"gcsFaultToleranceOptions": {"redisAddress": "redis:6379"}}
    kube.create(ray_cluster(**fault_tolerant))
    kube.create(ray_job("job"))
    kube.create(ray_service("service", {"applications": [{"import_path": "a:b"}]}, cluster_spec()))
    kube.wait(lambda: len(kube.pods(WORKERS)) == 3)
    kube.delete("namespace", kube.namespace)
    kube.wait_gone("namespace", kube.namespace, timeout=90)
    assert "crashed" not in operator.log()


def wait_for_a_compaction(kube):
    version = kube.api.send("GET", kube.path("pods")).json()["metadata"]["resourceVersion"]

    def compacted():
        try:
            exactly = {"resourceVersion": version, "resourceVersionMatch": "Exact"}
            kube.api.send("GET", kube.path("pods"), **exactly)
        except ApiError as error:
            return error.status == 410

    kube.wait(compacted)


def test_changes_missed_across_a_compaction_and_a_restart_are_found_by_listing(tmp_path):
    # Pods are watched straight from etcd, so that only a compaction can expire their watch.
    flags = ["--watch-cache-sizes=pods#0", "--etcd-compaction-interval=1s"]
    with control_plane(flags=flags) as plane:
        kube = Kube.in_new_namespace(Api(plane.cluster), patience_seconds=60)
        with fault_proxy(kube.api, tmp_path) as proxy:
            operator = Operator(proxy.kubeconfig(), kube.namespace, tmp_path / "operator.log")
            kube.alarms.append(operator.raise_if_crashed)
            try:
                operator.start()
                kube.create(ray_cluster(workers=2))
                kube.wait(lambda: len(kube.pods()) == 3)
                kubelet = Kubelet(kube)
                for pod in kube.pods():
                    kubelet.ready(pod)
                wait_until_ready(kube, 2)
                for exchange in proxy.exchanges:
                    exchange.silent = True
                kube.delete("pod", kube.pods(WORKERS)[0], now=True)
                scale(kube, 3)
                wait_for_a_compaction(kube)
                # For the other kinds, a new server's history begins at its start.
                plane.stop_api_server()
                plane.start_api_server()
                kube.wait(lambda: len(kube.pods(WORKERS)) == 3)
                for kind in ("/pods", "/rayclusters"):
                    assert any(e.expired for e in proxy.seen("GET", kind, watch=True))
                assert pods_created(kube) == 4
            finally:
                operator.kill()
