"""Programs that local clusters need, installed on first use.

Those from conda-forge go to the cache and need no root. Only the built-in node needs Debian's.
"""

import asyncio
import os
import shutil
from pathlib import Path

lazy import rattler  # Slow to import, and needed on the first run only.

from e2e.local.cache import REPOSITORY, cached, step
from e2e.local.processes import SetupError, run

KUBERNETES = "1.34"
PYTHON = (REPOSITORY / ".python-version").read_text().strip()

# The conda-forge package of each program. One that is not listed has a package of its own name.
_PACKAGES = {
    "kube-apiserver": f"kubernetes-server={KUBERNETES}",
    "kube-controller-manager": f"kubernetes-server={KUBERNETES}",
    "kube-scheduler": f"kubernetes-server={KUBERNETES}",
    "kube-proxy": f"kubernetes-server={KUBERNETES}",
    "kubelet": f"kubernetes-server={KUBERNETES}",
    "kubectl": f"kubernetes-client={KUBERNETES}",
    "kind": "kubernetes-kind",
    "helm": "kubernetes-helm",
    "python": f"python={PYTHON}",
    "redis-server": "redis-server=8",
}


def tool(name: str) -> Path:
    """The path of a program from conda-forge."""
    package = _PACKAGES.get(name, name)
    prefix = cached(
        f"tools/{package.replace('=', '-')}",
        f"Installing {package} from conda-forge",
        lambda prefix: asyncio.run(_install(package, prefix)),
    )
    return prefix / "bin" / name


async def _install(package: str, prefix: Path) -> None:
    try:
        records = await rattler.solve(
            ["conda-forge"], [package], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(records, prefix, show_progress=False)
    except Exception as error:  # rattler's errors share no narrower base.
        raise SetupError(f"cannot install {package} from conda-forge: {error}") from error


def require_debian_packages(files: dict[str, str]) -> None:
    """Install each package whose program or file is absent. One already there is never replaced."""
    missing = [package for package, file in files.items() if not shutil.which(file)]
    if not missing:
        return
    if not shutil.which("apt-get"):
        raise SetupError(f"install Docker, or else these Debian packages: {' '.join(missing)}")
    with step(f"Installing {', '.join(missing)}"):
        run("apt-get", "update")
        run(
            *("apt-get", "install", "--yes", "--no-install-recommends", *missing),
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )
