"""A Pod's side of mutual TLS: the certificate's files, and a wait until they name its address."""

import shlex

from raycontroller.api import labels
from raycontroller.api.cluster import RayCluster
from raycontroller.api.meta import Json
from raycontroller.api.views import Pod
from raycontroller.cluster.pod.draft import (
    Draft,
    default_env,
    field_variable,
    fixed_resources,
    variable,
)

INIT_CONTAINER = "wait-for-tls-ip-san"
_VOLUME = "ray-tls"
_DIRECTORY = "/etc/ray/tls"
_VARIABLES = (
    variable("RAY_USE_TLS", "1"),
    variable("RAY_TLS_SERVER_CERT", f"{_DIRECTORY}/tls.crt"),
    variable("RAY_TLS_SERVER_KEY", f"{_DIRECTORY}/tls.key"),
    variable("RAY_TLS_CA_CERT", f"{_DIRECTORY}/ca.crt"),
)
# A handshake with itself, in memory, proves all that Ray will need of the three files. It is in
# Python because a Ray image need not hold `openssl`.
_WAIT = """\
import contextlib, os, signal, ssl, sys, time

signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
os.chdir(sys.argv[1])
told = None
while True:
    try:
        client, server = map(ssl.SSLContext, (ssl.PROTOCOL_TLS_CLIENT, ssl.PROTOCOL_TLS_SERVER))
        client.load_verify_locations("ca.crt")
        server.load_cert_chain("tls.crt", "tls.key")
        up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
        caller = client.wrap_bio(down, up, server_hostname=os.environ["POD_IP"])
        for end in (caller, server.wrap_bio(up, down, server_side=True)) * 3:
            with contextlib.suppress(ssl.SSLWantReadError):
                end.do_handshake()
        break
    except OSError as error:
        if told != str(error):
            told = str(error)
            print("Waiting for a certificate:", told, flush=True)
        time.sleep(0.5)
"""


def is_enabled(cluster: RayCluster) -> bool:
    options = cluster.spec.tls_options
    return bool(options and options.enabled)


def is_used_by(pod: Pod) -> bool:
    return any(container.name == INIT_CONTAINER for container in pod.spec.init_containers)


def secret_name(cluster_name: str, node_type: str) -> str:
    return f"ray-{node_type}-secret-{cluster_name}"


def add(draft: Draft, containers: list[Json]) -> None:
    """`containers` are those besides Ray's own that call Ray."""
    if not is_enabled(draft.cluster):
        return
    inherited = ("image", "imagePullPolicy", "securityContext")
    wait = {
        "name": INIT_CONTAINER,
        **{key: draft.ray[key] for key in inherited if key in draft.ray},
        "command": draft.shell,
        "args": [f"exec python -c {shlex.quote(_WAIT)} {_DIRECTORY}"],
        "env": [field_variable("POD_IP", "status.podIP")],
        "resources": fixed_resources("50m", "64Mi"),
    }
    draft.spec["initContainers"] = [wait, *draft.spec.get("initContainers", ())]
    node_type = labels.HEAD if draft.is_head else labels.WORKER
    source = {"secret": {"secretName": secret_name(draft.cluster.metadata.name, node_type)}}
    for container in (wait, draft.ray, *containers):
        draft.mount(container, _VOLUME, _DIRECTORY, source, readOnly=True)
        if container is not wait:
            default_env(container, *_VARIABLES)
