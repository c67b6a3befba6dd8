import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

REPOSITORY = Path(__file__).parents[1]


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(REPOSITORY)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    module, function = project["scripts"]["raycontroller"].split(":")

    def run(*arguments):
        command = [sys.executable, "-c", f"import {module}; {module}.{function}()", *arguments]
        env = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    assert run("crds").stdout.count("kind: CustomResourceDefinition") == 4
    # By the time that it looks for the file, the operator has imported all of itself.
    [line] = run("--kubeconfig=absent").stderr.splitlines()
    assert "cannot use kubeconfig absent" in line
