"""Real Ray under mutual TLS, with certificates from a stand-in for cert-manager."""

from e2e.harness import ray
from e2e.harness.extensions import CertManager, serve
from e2e.harness.kube import is_true, name_of
from e2e.harness.manifests import ray_cluster
from raycontroller.cluster.concerns.certificates import CERTIFICATE, ISSUER

# Checks the head's certificate against the authority and the Pod's address, and offers none.
STRANGER = """
import socket, ssl
context = ssl.create_default_context(cafile=os.environ["RAY_TLS_CA_CERT"])
context.verify_flags = ssl.VERIFY_DEFAULT
context.set_alpn_protocols(["h2"])
host = ray.util.get_node_ip_address()
link = context.wrap_socket(socket.create_connection((host, 6379), 30), server_hostname=host)
try:
    print("answered" if link.recv(1) else "refused")
except (ssl.SSLError, ConnectionError):
    print("refused")
"""


def test_nodes_work_together_and_a_caller_without_a_certificate_is_refused(
    kube, new_operator, tmp_path
):
    serve(kube, ISSUER, CERTIFICATE)
    new_operator().start()
    signer = CertManager(kube, tmp_path)
    kube.apply(ray_cluster(tlsOptions={"enabled": True}))
    kube.wait(lambda: not signer.issue() and is_true(kube.get("raycluster", "small"), "Ready"))
    assert [ray.run_task(kube)] == [name_of(pod) for pod in ray.workers(kube)]
    assert ray.drive(kube, STRANGER) == "refused"
