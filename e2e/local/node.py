"""The built-in node: a real one-node Kubernetes for machines without a container engine.

It needs root on Linux. It runs in network, mount and PID namespaces of its own (`node_boot`), so
the kernel takes its processes, mounts and addresses away when its owner ends, however that
happens. It has no route out and forwards no DNS: what Ray sends by itself goes nowhere. The one way
in is a loopback port that leads to its API server.
"""

import fcntl
import os
import shutil
import signal
import socket
import sys
import zlib
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from e2e.local import control_plane, images
from e2e.local.cache import CACHE, REPOSITORY, cached, step
from e2e.local.cluster import Cluster
from e2e.local.processes import Daemon, SetupError, run
from e2e.local.tools import require_debian_packages, tool

CGROUP = "raycontroller"
CNI_PLUGINS = "/usr/lib/cni"

_DEBIAN_PACKAGES = {
    "containerd": "containerd",
    "runc": "runc",
    "containernetworking-plugins": f"{CNI_PLUGINS}/bridge",
    "debootstrap": "debootstrap",
    "iproute2": "ip",
    "iptables": "iptables",
    "nftables": "nft",
}
# The first process of a PID namespace inherits its orphans. A shell that waits reaps them.
_NAMESPACES = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
_INIT = ["sh", "-c", '"$@" & wait $!', "init"]


class Node(Cluster):
    def load_image(self, archive: Path) -> None:
        """Add an image in the format of `docker save` or `images.write_archive`."""
        _import(self.directory, archive)


def prepare() -> Path:
    """Install and build all that the node needs. Returns containerd's store of unpacked images."""
    if sys.platform != "linux" or os.geteuid() != 0:
        raise SetupError("running Ray Pods needs Docker, or else root on Linux: install Docker")
    require_debian_packages(_DEBIAN_PACKAGES)
    for program in [*control_plane.PROGRAMS, "coredns"]:
        tool(program)
    layers = {tag: build() for tag, (_, build) in images.IMAGES.items()}

    def unpack(entry: Path) -> None:
        (entry / "containerd.toml").write_text(
            'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n'
        )
        with Daemon(containerd_command(entry), entry / "containerd.log") as containerd:
            containerd.until((entry / "containerd.sock").exists)
            for tag, (command, _) in images.IMAGES.items():
                images.write_archive(entry / "image.tar", tag, layers[tag], Cmd=command)
                _import(entry, entry / "image.tar")
        (entry / "image.tar").unlink()

    name = f"{zlib.crc32(repr(layers).encode()):08x}"  # Short: a socket's path has 104 bytes.
    return cached(f"stores/{name}", "Unpacking the images", unpack) / "containerd"


def containerd_command(directory: Path) -> list[str]:
    return [
        *("containerd", f"--config={directory}/containerd.toml"),
        *(f"--root={directory}/containerd", f"--state={directory}/containerd-state"),
        f"--address={directory}/containerd.sock",
    ]


def _import(directory: Path, archive: Path) -> None:
    address = f"--address={directory}/containerd.sock"
    run("ctr", address, "--namespace=k8s.io", "images", "import", archive)


def _copy_store(store: Path, copy: Path) -> None:
    """Copy by hard links. containerd changes no file in place but its databases."""
    run("cp", "--archive", "--link", store, copy)
    for database in store.glob("*/*.db"):
        link = copy / database.relative_to(store)
        link.unlink()
        shutil.copy(database, link)


def cgroup_hierarchies() -> list[Path]:
    mounts = (line.split() for line in Path("/proc/mounts").read_text().splitlines())
    return [Path(path) for _, path, kind, *_ in mounts if kind in ("cgroup", "cgroup2")]


def _clear(directory: Path) -> None:
    """Remove what outlives the namespaces: files, and empty control groups."""
    run("rm", "-rf", directory)
    for hierarchy in cgroup_hierarchies():
        for group, _, _ in os.walk(hierarchy / CGROUP, topdown=False):
            with suppress(OSError):
                os.rmdir(group)


def _kill_namespaces(unshare: Daemon) -> None:
    """End the first process, and with it all others. `unshare` exits once they are gone."""
    pid = unshare.process.pid
    if unshare.process.poll() is None:
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)
        unshare.process.wait()


@contextmanager
def node() -> Generator[Node]:
    """A new built-in node. A machine has at most one."""
    store = prepare()
    directory = CACHE / "node"
    with ExitStack() as stack:
        try:
            lock = stack.enter_context((CACHE / "node.lock").open("w"))
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise SetupError("the built-in node is in use: wait for that run to end") from None
        with step("Starting Kubernetes"):
            _clear(directory)
            stack.callback(_clear, directory)
            directory.mkdir(mode=0o700)
            _copy_store(store, directory / "containerd")
            with socket.create_server(("127.0.0.1", 0)) as door:
                boot = [sys.executable, "-m", "e2e.local.node_boot", directory, str(door.fileno())]
                unshare = Daemon(
                    [*_NAMESPACES, *_INIT, *boot],
                    directory / "node.log",
                    cwd=REPOSITORY,
                    pass_fds=[door.fileno()],
                )
            stack.enter_context(unshare)
            stack.callback(_kill_namespaces, unshare)
            unshare.until((directory / "ready").exists)
        yield Node(directory)
