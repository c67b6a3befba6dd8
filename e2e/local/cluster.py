"""What a test may know of a local cluster, whichever kind it is."""

import os
from dataclasses import dataclass
from pathlib import Path

from e2e.local.cache import REPOSITORY
from e2e.local.processes import run
from e2e.local.tools import tool

CRDS = REPOSITORY / "manifests/crds"


@dataclass(frozen=True)
class Cluster:
    """A running Kubernetes. Only its API server can be reached: no Pod or Service address can."""

    directory: Path

    @property
    def kubeconfig(self) -> Path:
        """An administrator's credentials."""
        return self.directory / "kubeconfig"

    @property
    def audit_log(self) -> Path:
        """A JSON line for each write that Kubernetes did not make itself. kind keeps none."""
        return self.directory / "audit.log"

    def environment(self) -> dict[str, str]:
        """Our environment, changed so that `kubectl` exists and reaches this cluster."""
        path = os.pathsep.join([str(tool("kubectl").parent), os.environ["PATH"]])
        return os.environ | {"KUBECONFIG": str(self.kubeconfig), "PATH": path}

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return run(tool("kubectl"), "--kubeconfig", self.kubeconfig, *arguments, input=stdin)

    def install_crds(self, crds: Path = CRDS) -> None:
        """Apply a directory of CRDs, unless these very ones were the last applied."""
        text = "\n---\n".join(
            file.read_text() for file in sorted(crds.glob("*.yaml")) if file.stem != "kustomization"
        )
        applied = self.directory / "crds.yaml"
        if text == (applied.read_text() if applied.exists() else ""):
            return
        self.kubectl("apply", "--server-side", "--force-conflicts", "--filename=-", stdin=text)
        self.kubectl("wait", "--for=condition=Established", "--filename=-", stdin=text)
        applied.write_text(text)
