"""Builds this checkout's Dockerfile, and loads the image into a cluster.

Docker builds it for kind. The built-in node has no registry to pull a base from, so buildah builds
it on the node's own Debian, plus conda-forge's Python and the wheels that the build asks for.
"""

import hashlib
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from e2e.local import images
from e2e.local.cache import CACHE, REPOSITORY, cached, step
from e2e.local.cluster import Cluster
from e2e.local.kind import Kind
from e2e.local.node import Node
from e2e.local.processes import run
from e2e.local.tools import PYTHON, require_debian_packages

_INPUTS = ["Dockerfile", "pyproject.toml", "requirements.txt", "raycontroller/**/*.*"]
# In a mount namespace of its own, so that no mount outlives it, whatever interrupts it.
_BUILDAH = [
    *("unshare", "--mount", "buildah"),
    *(f"--root={CACHE}/buildah", f"--runroot={CACHE}/buildah-state"),
]


def install(cluster: Cluster) -> str:
    """The image's name, which changes with its sources."""
    assert isinstance(cluster, Kind | Node), "a bare control plane runs no Pods"
    version = _digest(_INPUTS)
    tag = f"docker.io/library/raycontroller:{version}"
    loaded = cluster.directory / f"raycontroller-{version}.loaded"
    if not loaded.exists():
        with step("Building the operator's image"), TemporaryDirectory() as scratch:
            archive = Path(scratch, "image.tar")
            (_with_docker if isinstance(cluster, Kind) else _with_buildah)(tag, archive)
            cluster.load_image(archive)
        loaded.touch()
    return tag


def _digest(patterns: list[str]) -> str:
    files = sorted(file for pattern in patterns for file in REPOSITORY.glob(pattern))
    content = b"".join(file.read_bytes() for file in files if file.suffix != ".pyc")
    return hashlib.sha256(content).hexdigest()[:12]


def _with_docker(tag: str, archive: Path) -> None:
    run("docker", "build", f"--tag={tag}", REPOSITORY)
    run("docker", "save", f"--output={archive}", tag)


def _with_buildah(tag: str, archive: Path) -> None:
    require_debian_packages({"buildah": "buildah"})
    base = f"localhost/python-base:{PYTHON}-{_digest(['requirements.txt'])}"
    cached(f"bases/{base.rpartition(':')[2]}", "Making a base image", lambda at: _base(base, at))
    options = ["--isolation=chroot", "--pull-never", "--format=docker", f"--build-arg=BASE={base}"]
    run(*_BUILDAH, "build", *options, f"--tag={tag}", REPOSITORY)
    run(*_BUILDAH, "push", tag, f"docker-archive:{archive}:{tag}")
    run(*_BUILDAH, "rmi", tag)


def _base(tag: str, entry: Path) -> None:
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    with TemporaryDirectory(dir=entry) as name:
        scratch = Path(name)
        root, layer, archive = scratch / "root", scratch / "layer.tar", scratch / "image.tar"
        images.add_tool("python", root)
        run(root / "usr/local/bin/python", "-I", "-m", "ensurepip")
        run(
            *(sys.executable, "-m", "pip", "download", "--only-binary=:all:"),
            *(f"--python-version={PYTHON}", f"--dest={root}/wheels"),
            *(f"--requirement={REPOSITORY}/requirements.txt", *project["build-system"]["requires"]),
        )
        (root / "etc").mkdir()
        (root / "etc/pip.conf").write_text("[global]\nno-index = true\nfind-links = /wheels\n")
        run("tar", "--directory", root, "--create", "--file", layer, ".")
        images.write_archive(archive, tag, [layer])
        run(*_BUILDAH, "pull", f"docker-archive:{archive}")
