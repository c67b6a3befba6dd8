"""What runs inside the built-in node's namespaces. Only `node` may start it.

Every mount and address made here is private to those namespaces, so nothing is ever undone.
"""

import json
import math
import signal
import socket
import sys
from contextlib import ExitStack
from pathlib import Path

from e2e.local import relay
from e2e.local.cluster import CRDS
from e2e.local.control_plane import NODE_ADDRESS, SERVICE_RANGE, ControlPlane, write_yaml
from e2e.local.images import PAUSE_IMAGE
from e2e.local.node import CGROUP, CNI_PLUGINS, cgroup_hierarchies, containerd_command
from e2e.local.processes import run
from e2e.local.tools import tool

# Manifests written for real machines ask for more cores than a laptop has, and hardly use them.
ADVERTISED_CORES = 64

_NAME = "local"
# The kubelet would set these for the whole machine, so it is given copies.
_KERNEL_SETTINGS = [
    *("vm/overcommit_memory", "vm/panic_on_oom", "kernel/panic", "kernel/panic_on_oops"),
    *("kernel/keys/root_maxkeys", "kernel/keys/root_maxbytes"),
]


def _mount_empty(path: Path) -> None:
    path.mkdir(exist_ok=True)
    run("mount", "-t", "tmpfs", "tmpfs", path)


def _isolate(directory: Path) -> None:
    for command in [
        "link set lo up",
        "link add cni0 type bridge",
        f"address add {NODE_ADDRESS}/24 dev cni0",
        "link set cni0 up",
        f"route add {SERVICE_RANGE} dev cni0",
    ]:
        run("ip", *command.split())
    for path in ["/run", "/var/log", "/var/lib/kubelet", "/var/lib/cni"]:
        _mount_empty(Path(path))
    for setting in _KERNEL_SETTINGS:
        real, copy = Path("/proc/sys", setting), directory / setting.replace("/", ".")
        copy.write_text(real.read_text())
        run("mount", "--bind", copy, real)
    for hierarchy in cgroup_hierarchies():
        (hierarchy / CGROUP).mkdir(exist_ok=True)
    run("mount", "--make-rshared", "/")


def _advertise_cores() -> None:
    """Show the kubelet many NUMA nodes, each with all the real cores: it adds them up."""
    nodes = Path("/sys/devices/system/node")
    if not nodes.exists():
        return
    cores = list(nodes.parent.glob("cpu/cpu[0-9]*"))
    _mount_empty(nodes)
    for index in range(math.ceil(ADVERTISED_CORES / len(cores))):
        (nodes / f"node{index}").mkdir()
        for core in cores:
            (nodes / f"node{index}" / core.name).symlink_to(core)


def _configure(directory: Path, kubeconfig: Path) -> None:
    bridge = {
        "type": "bridge",
        "bridge": "cni0",
        "isDefaultGateway": True,
        "hairpinMode": True,
        "ipam": {"type": "host-local", "subnet": f"{NODE_ADDRESS.removesuffix('1')}0/24"},
    }
    (directory / "cni").mkdir()
    (directory / "cni/10.conflist").write_text(
        json.dumps({"cniVersion": "0.4.0", "name": _NAME, "plugins": [bridge]})
    )
    (directory / "containerd.toml").write_text(f"""\
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "docker.io/{PAUSE_IMAGE}"
restrict_oom_score_adj = true
cni = {{bin_dir = "{CNI_PLUGINS}", conf_dir = "{directory}/cni"}}
""")
    (directory / "Corefile").write_text(f"""\
.:53 {{
  bind {NODE_ADDRESS}
  kubernetes cluster.local {{
    kubeconfig {kubeconfig} local
    ttl 1
  }}
}}
""")
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "containerRuntimeEndpoint": f"unix://{directory}/containerd.sock",
        "cgroupDriver": "cgroupfs",
        "cgroupRoot": f"/{CGROUP}",
        "failSwapOn": False,
        "clusterDNS": [NODE_ADDRESS],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {},
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
    }
    write_yaml(directory / "kubelet.yaml", kubelet)


def _is_ready(plane: ControlPlane) -> bool:
    node = json.loads(plane.answers(f"/api/v1/nodes/{_NAME}") or "{}")
    conditions = node.get("status", {}).get("conditions", [])
    return any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)


def boot(directory: Path, door: socket.socket) -> None:
    _isolate(directory)
    _advertise_cores()
    # With the same port on both sides of the door, one kubeconfig serves inside and outside.
    port = door.getsockname()[1]
    flags = [
        f"--advertise-address={NODE_ADDRESS}",
        # Only the node lifecycle controller, which is off, would lift that plugin's taint.
        "--disable-admission-plugins=TaintNodesByCondition",
    ]
    with ExitStack() as stack:
        stack.enter_context(relay.serving(door, relay.forward(port)))
        plane = ControlPlane(directory, stack, port, flags)
        _configure(directory, plane.system_kubeconfig)
        containerd, *containerd_flags = containerd_command(directory)
        plane.launch(Path(containerd), *containerd_flags)
        plane.start(CRDS)
        kubeconfig, name = f"--kubeconfig={plane.system_kubeconfig}", f"--hostname-override={_NAME}"
        plane.launch(tool("kube-scheduler"), kubeconfig, "--leader-elect=false", "--secure-port=0")
        plane.launch(
            tool("kube-proxy"),
            *(kubeconfig, name, "--proxy-mode=nftables", "--conntrack-max-per-core=0"),
        )
        plane.launch(tool("coredns"), "-conf=Corefile")
        kubelet = plane.launch(
            tool("kubelet"), kubeconfig, name, "--config=kubelet.yaml", f"--node-ip={NODE_ADDRESS}"
        )
        kubelet.until(lambda: _is_ready(plane))
        (directory / "ready").touch()
        signal.pause()


if __name__ == "__main__":
    boot(Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2])))
