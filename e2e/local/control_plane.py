"""etcd, the API server and the controller manager, on free loopback ports and without root.

No Pod runs here. What the API server would send to a Pod's address goes to loopback instead (see
`relay.loopback_address`), so a test can answer for a Pod, and nothing leaves the machine.
"""

import secrets
import socket
import ssl
import urllib.request
from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from e2e.local import relay
from e2e.local.cluster import CRDS, Cluster
from e2e.local.processes import Daemon, free_port, run
from e2e.local.tools import tool

SERVICE_RANGE = "10.96.0.0/16"
NODE_ADDRESS = "10.244.0.1"
PROGRAMS = ["openssl", "etcd", "kube-apiserver", "kube-controller-manager", "kubectl"]

_NAMES = f"IP:127.0.0.1,IP:{NODE_ADDRESS},IP:10.96.0.1,DNS:localhost,DNS:kubernetes.default.svc"
# A node whose kubelet is a stand-in, or short of CPU, must keep its Pods.
_CONTROLLERS = "*,-node-lifecycle-controller"
_WRITES = ["create", "update", "patch", "delete", "deletecollection"]
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": ["kubernetes", "system:apiserver"]},
        {"level": "Metadata", "verbs": _WRITES},
    ],
}


def write_yaml(file: Path, document: object) -> Path:
    file.write_text(yaml.safe_dump(document))
    return file


def write_kubeconfig(file: Path, cluster: object, user: object) -> Path:
    """With one context, named `local`."""
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "local", "user": user}],
        "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
        "current-context": "local",
    }
    return write_yaml(file, document)


class ControlPlane:
    """The programs of one control plane, which keep their files in `directory`."""

    def __init__(self, directory: Path, daemons: ExitStack, port: int, flags: Sequence[str]):
        self.cluster = Cluster(directory)
        self.port = port
        self.system_kubeconfig = directory / "system.kubeconfig"
        self._directory = directory
        self._daemons = daemons
        self._etcd = f"http://127.0.0.1:{free_port()}"
        self._flags = flags

    def start(self, crds: Path | None, controllers: str = _CONTROLLERS) -> None:
        self._write_credentials()
        write_yaml(self._directory / "audit.yaml", _AUDIT_POLICY)
        self.launch(
            tool("etcd"),
            *("--data-dir=etcd", "--unsafe-no-fsync", f"--listen-client-urls={self._etcd}"),
            *(f"--advertise-client-urls={self._etcd}", "--listen-peer-urls=http://127.0.0.1:0"),
        )
        self.start_api_server()
        if crds:
            # The garbage collector looks for new kinds at its start, and then only every 30 s.
            self.cluster.install_crds(crds)
        manager = self.launch(
            tool("kube-controller-manager"),
            *(f"--kubeconfig={self.system_kubeconfig}", "--leader-elect=false", "--secure-port=0"),
            *("--service-account-private-key-file=key.pem", "--root-ca-file=certificate.pem"),
            f"--controllers={controllers}",
            *("--kube-api-qps=500", "--kube-api-burst=1000"),
        )
        manager.until(lambda: self.answers("/api/v1/namespaces/default/serviceaccounts/default"))

    def start_api_server(self) -> None:
        """Start it, on the same port and data as before if it was stopped, and wait for it."""
        self._api_server = self.launch(
            tool("kube-apiserver"),
            *(f"--etcd-servers={self._etcd}", f"--secure-port={self.port}"),
            *("--tls-cert-file=certificate.pem", "--tls-private-key-file=key.pem"),
            *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC"),
            *("--service-account-key-file=key.pem", "--service-account-signing-key-file=key.pem"),
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-cluster-ip-range={SERVICE_RANGE}",
            "--kubelet-preferred-address-types=InternalIP",
            *("--audit-policy-file=audit.yaml", f"--audit-log-path={self.cluster.audit_log}"),
            "--audit-log-maxsize=100000",  # MB. Readers keep offsets, so it must never rotate.
            *self._flags,
        )
        self._api_server.until(lambda: self.answers("/readyz"))

    def stop_api_server(self) -> None:
        """Kill it, which breaks every connection."""
        self._api_server.kill()

    def launch(self, program: Path, *flags: str) -> Daemon:
        """Start a program that is to end with the control plane."""
        log = self._directory / f"{program.name}.log"
        return self._daemons.enter_context(Daemon([program, *flags], log, cwd=self._directory))

    def answers(self, path: str) -> bytes | None:
        """The body of a successful GET, else None."""
        trust = ssl.create_default_context(cafile=self._directory / "certificate.pem")
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
        )
        opener.addheaders = [("Authorization", f"Bearer {self._token}")]
        try:
            with opener.open(f"https://127.0.0.1:{self.port}{path}", timeout=5) as response:
                return response.read()
        except OSError:
            return None

    def _write_credentials(self) -> None:
        run(
            *(tool("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "365"),
            *("-subj", "/CN=local", "-addext", f"subjectAltName={_NAMES}"),
            *("-addext", "keyUsage=digitalSignature,keyEncipherment,keyCertSign"),
            *("-keyout", "key.pem", "-out", "certificate.pem"),
            cwd=self._directory,
        )
        self._token, system_token = secrets.token_hex(), secrets.token_hex()
        (self._directory / "tokens.csv").write_text(
            f"{self._token},admin,1,system:masters\n{system_token},kubernetes,2,system:masters\n"
        )
        self._write_kubeconfig(self.cluster.kubeconfig, self._token)
        self._write_kubeconfig(self.system_kubeconfig, system_token)

    def _write_kubeconfig(self, file: Path, token: str) -> None:
        server = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self._directory / "certificate.pem"),
        }
        write_kubeconfig(file, server, {"token": token})


@contextmanager
def control_plane(
    crds: Path | None = CRDS, flags: Sequence[str] = (), controllers: str = _CONTROLLERS
) -> Generator[ControlPlane]:
    """A new control plane that serves `crds`. `flags` are added to the API server's."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(TemporaryDirectory(prefix="control-plane-")))
        tunnel = socket.socket(socket.AF_UNIX)
        tunnel.bind(str(directory / "pods.sock"))
        stack.enter_context(relay.serving(tunnel, relay.tunnel_to_loopback))
        connection = {
            "proxyProtocol": "HTTPConnect",
            "transport": {"uds": {"udsName": tunnel.getsockname()}},
        }
        egress = {
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [{"name": "cluster", "connection": connection}],
        }
        own_flags = [
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
            "--endpoint-reconciler-type=none",
            f"--egress-selector-config-file={write_yaml(directory / 'egress.yaml', egress)}",
        ]
        plane = ControlPlane(directory, stack, free_port(), [*own_flags, *flags])
        plane.start(crds, controllers)
        yield plane
