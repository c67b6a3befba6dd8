"""`make demo`: runs an example RayJob on a local Kubernetes, and removes it all afterwards."""

import signal
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from e2e.harness.api import Api, Json
from e2e.harness.kube import Kube, name_of
from e2e.harness.operator import Operator
from e2e.harness.report import describe
from e2e.local import kept
from e2e.local.cache import REPOSITORY, step
from e2e.local.processes import SetupError, tail

EXAMPLE = Path("manifests/examples/job.yaml")

# A laptop that is short of memory may need minutes for what takes others seconds.
_PATIENCE_SECONDS = 300


def _has_ended(job: Json) -> bool:
    return job["status"]["jobDeploymentStatus"] in ("Complete", "Failed", "ValidationFailed")


def run_example(kube: Kube) -> bool:
    """Show the example's Pods, log and verdict. Returns whether it succeeded."""

    def show(*arguments: str) -> None:
        print(f"\n$ kubectl {' '.join(arguments)}\n{kube.kubectl(*arguments)}", end="", flush=True)

    [job] = [each for each in kube.apply_file(REPOSITORY / EXAMPLE) if each["kind"] == "RayJob"]
    with step(f"Starting the Ray cluster of {EXAMPLE}"):
        kube.wait_for("rayjob", job, lambda job: _has_ended(job) or job["status"]["jobStatus"])
    show("get", "pods")
    job = kube.wait_for("rayjob", job, _has_ended)
    show("logs", "--follow", f"job/{name_of(job)}")
    show("get", "rayjobs")
    print()
    return job["status"].get("jobStatus") == "SUCCEEDED"


def main() -> None:
    with ExitStack() as stack:
        cluster = stack.enter_context(kept.cluster("ray"))
        kube = Kube.in_new_namespace(Api(cluster), _PATIENCE_SECONDS)
        stack.callback(kube.remove_namespace)
        log = Path(stack.enter_context(TemporaryDirectory()), "operator.log")
        operator = Operator(cluster.kubeconfig, kube.namespace, log)
        stack.callback(operator.kill)
        kube.alarms.append(operator.raise_if_crashed)
        with step("Starting python -m raycontroller"):
            operator.start()
        try:
            failure = None if run_example(kube) else "it did not succeed"
        except (TimeoutError, SetupError) as error:
            failure = str(error)
        if failure:
            raise SetupError(f"{EXAMPLE}: {failure}\n{describe(kube)}\n{tail(operator.log())}")
        with step("Cleaning up"):
            stack.close()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except SetupError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted, and cleaned up.")
