import subprocess
import sys

PROGRAM = """
import sys
from raycontroller.kube.loaders import loaders

imported = []
sys.addaudithook(lambda event, arguments: event == "import" and imported.append(arguments[0]))
loaders().Configuration()
assert "kubernetes_asyncio.config" in imported
assert "kubernetes_asyncio.client.models" not in imported

from kubernetes_asyncio.client import V1Pod
"""


def test_the_generated_client_is_left_out_and_others_can_still_import_it():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
