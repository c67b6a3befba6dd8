"""A one-node kind cluster, for machines where a Docker engine answers.

Unlike the built-in node it uses the public images and has a route out. After a SIGKILL its
container stays until the next run, or `kind delete cluster --name raycontroller`.
"""

import shutil
import subprocess
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from e2e.local.cache import step
from e2e.local.cluster import Cluster
from e2e.local.images import IMAGES, PAUSE_IMAGE
from e2e.local.processes import run
from e2e.local.tools import tool

_NAME = "--name=raycontroller"


class Kind(Cluster):
    def load_image(self, archive: Path) -> None:
        """Add an image in the format of `docker save`."""
        run(tool("kind"), "load", "image-archive", _NAME, archive)


def docker_answers() -> bool:
    if not shutil.which("docker"):
        return False
    return subprocess.run(["docker", "info"], capture_output=True, check=False).returncode == 0


@contextmanager
def kind() -> Generator[Kind]:
    program = tool("kind")
    with TemporaryDirectory(prefix="kind-") as directory:
        cluster = Kind(Path(directory))
        target = (_NAME, f"--kubeconfig={cluster.kubeconfig}")
        run(program, "delete", "cluster", *target)
        try:
            with step("Starting Kubernetes with kind"):
                run(program, "create", "cluster", *target, "--wait=5m")
            cluster.install_crds()
            # Docker keeps what it pulls between runs; the node does not.
            for image in sorted(IMAGES.keys() - {PAUSE_IMAGE}):
                with step(f"Loading {image}"):
                    run("docker", "pull", image)
                    run(program, "load", "docker-image", _NAME, image)
            yield cluster
        finally:
            run(program, "delete", "cluster", *target)
