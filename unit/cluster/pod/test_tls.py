"""The wait for a certificate, run as its container would run it."""

import shlex
import shutil
import subprocess
import sys

from e2e.harness.certificates import issue
from unit.cluster.pod.building import worker


def test_the_wait_ends_only_when_the_certificate_lists_the_very_address(tmp_path):
    authority = issue(tmp_path / "authority")
    mounted = issue(tmp_path / "mounted", ["IP:10.0.0.12"], authority)
    shutil.copy(authority / "tls.crt", mounted / "ca.crt")
    wait = worker(tlsOptions={"enabled": True})["spec"]["initContainers"][0]
    _, _, *arguments, _ = shlex.split(wait["args"][0])
    command = [sys.executable, *arguments, mounted]
    with subprocess.Popen(command, env={"POD_IP": "10.0.0.1"}, stdout=subprocess.PIPE) as process:
        try:
            assert b"not valid for '10.0.0.1'" in process.stdout.readline()
            issue(mounted, ["IP:10.0.0.12", "IP:10.0.0.1"], authority)
            assert process.wait(30) == 0
        finally:
            process.kill()
