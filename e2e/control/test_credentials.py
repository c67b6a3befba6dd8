"""Client certificates and expiry, against a TLS server of our own on loopback."""

import asyncio
import json
import ssl
from base64 import b64encode, urlsafe_b64encode
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from aiohttp import web

from e2e.local.control_plane import write_kubeconfig
from e2e.local.processes import run
from e2e.local.tools import tool
from raycontroller.kube import credentials
from raycontroller.kube.client import Client
from raycontroller.kube.credentials import Credentials
from raycontroller.kube.errors import BadCredentials, Unreachable
from raycontroller.kube.http import HttpTransport
from raycontroller.kube.transport import Request

PLUGIN_API = "client.authentication.k8s.io/v1"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """A self-signed certificate and its key, in one file, for each name."""
    directory = tmp_path_factory.mktemp("keys")
    for name in ("server", "first", "second"):
        run(
            *(tool("openssl"), "req", "-x509", "-newkey", "ed25519", "-noenc"),
            *("-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:api.test,IP:127.0.0.1"),
            *("-keyout", "key", "-out", "certificate"),
            cwd=directory,
        )
        pair = (directory / "certificate").read_text() + (directory / "key").read_text()
        (directory / name).write_text(pair)
    return directory


@pytest.fixture
async def connect(keys, tmp_path):
    """Takes a kubeconfig's user, and gives a function that asks the server who we are."""

    async def whoami(request):
        certificate = request.transport.get_extra_info("peercert")
        name = certificate["subject"][0][0][1] if certificate else request.headers["Authorization"]
        return web.Response(text=name)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "server")
    tls.verify_mode = ssl.CERT_OPTIONAL
    for name in ("first", "second"):
        tls.load_verify_locations(keys / name)
    runner = web.ServerRunner(web.Server(whoami))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    transports = []

    def connect(user, authority="server"):
        cluster = {
            "server": f"https://127.0.0.1:{runner.addresses[0][1]}",
            "certificate-authority": str(keys / authority),
            "tls-server-name": "api.test",
        }
        file = write_kubeconfig(tmp_path / "kubeconfig", cluster, user)
        transports.append(HttpTransport(Credentials(str(file)), "test"))
        client = Client(transports[-1])
        return lambda: client.call(Request("GET", "/"))

    yield connect
    for transport in transports:
        await transport.__aexit__()
    await runner.cleanup()


def plugin(*command):
    return {"exec": {"apiVersion": PLUGIN_API, "command": command[0], "args": list(command[1:])}}


async def becomes(ask, expected):
    async with asyncio.timeout(30):
        while await ask() != expected:  # noqa: ASYNC110 (only time brings it about)
            await asyncio.sleep(0.05)
    return True


async def test_a_certificate_in_the_kubeconfig_is_presented(connect, keys):
    pair = b64encode((keys / "first").read_bytes()).decode()
    assert await connect({"client-certificate-data": pair, "client-key-data": pair})() == b"first"


async def test_a_rotated_certificate_file_is_taken_up(connect, keys, tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "REREAD_SECONDS", 0)
    file = tmp_path / "client"
    file.write_bytes((keys / "first").read_bytes())
    ask = connect({"client-certificate": str(file), "client-key": str(file)})
    assert await ask() == b"first"
    file.write_bytes((keys / "second").read_bytes())
    assert await becomes(ask, b"second")


async def test_a_plugin_is_run_again_before_its_token_expires(connect, tmp_path):
    def issue(token):
        expiry = (datetime.now(UTC) + timedelta(seconds=20)).strftime("%Y-%m-%dT%H:%M:%SZ")
        status = {"token": token, "expirationTimestamp": expiry}
        answer = {"apiVersion": PLUGIN_API, "kind": "ExecCredential", "status": status}
        (tmp_path / "answer").write_text(json.dumps(answer))

    issue("old")
    ask = connect(plugin("cat", str(tmp_path / "answer")))
    assert await ask() == b"Bearer old"
    issue("new")
    assert await becomes(ask, b"Bearer new")


async def test_a_server_that_the_kubeconfig_does_not_trust_gets_no_token(connect):
    with pytest.raises(Unreachable, match="certificate verify failed"):
        await connect({"token": "sesame"}, authority="first")()


@pytest.mark.parametrize(
    "broken", [{"as": "admin"}, {"exec": {"args": []}}, {"token": "a\nsesame"}]
)
async def test_an_unusable_user_gets_one_line_without_its_secrets(connect, broken):
    with pytest.raises(BadCredentials) as error:
        await connect({"token": "sesame"} | broken)()
    assert "sesame" not in str(error.value)
    assert "\n" not in str(error.value)


def id_token(seconds_left):
    claims = {"exp": datetime.now(UTC).timestamp() + seconds_left, "name": "???>>>"}
    return f"head.{urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.signature"


@pytest.fixture
async def issuer(keys, tmp_path, monkeypatch):
    """Takes each refresh token once. Its `file` is a kubeconfig whose ID token has expired."""
    monkeypatch.setenv("no_proxy", "*")
    state = SimpleNamespace(issued=[], seconds_left=0, file=tmp_path / "kubeconfig")

    async def answer(request):
        if request.method == "GET":
            return web.json_response({"token_endpoint": f"{url}/token"})
        if (await request.post())["refresh_token"] != f"refresh-{len(state.issued)}":
            return web.Response(status=400)
        state.issued.append(id_token(state.seconds_left))
        rotated = f"refresh-{len(state.issued)}"
        return web.json_response({"id_token": state.issued[-1], "refresh_token": rotated})

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(keys / "server")
    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    url = f"https://127.0.0.1:{runner.addresses[0][1]}"
    config = {
        "idp-issuer-url": url,
        "idp-certificate-authority": str(keys / "server"),
        "client-id": "kubectl",
        "id-token": id_token(-1),
        "refresh-token": "refresh-0",
    }
    user = {"auth-provider": {"name": "oidc", "config": config}}
    write_kubeconfig(state.file, {"server": "http://127.0.0.1"}, user).chmod(0o600)
    yield state
    await runner.cleanup()


async def test_a_rotated_refresh_token_is_left_in_the_file_for_the_next_program(issuer):
    issuer.file.write_text(f"# Mine\n{issuer.file.read_text()}")
    for issuer.seconds_left in (0, 3600, 3600):
        access = await Credentials(str(issuer.file)).current()
        assert access.headers == {"Authorization": f"Bearer {issuer.issued[-1]}"}
    assert len(issuer.issued) == 2
    assert issuer.file.read_text().startswith("# Mine\n")
    assert issuer.file.stat().st_mode & 0o777 == 0o600
    assert list(issuer.file.parent.iterdir()) == [issuer.file]


async def test_a_rotated_refresh_token_is_remembered_if_the_file_cannot_take_it(
    issuer, monkeypatch
):
    monkeypatch.setattr(credentials, "RETRY_SECONDS", 0)
    issuer.file.with_suffix(".lock").touch()
    ours = Credentials(str(issuer.file))
    await ours.replace(await ours.replace(await ours.current()))
    assert len(issuer.issued) == 3
    assert "refresh-0" in issuer.file.read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("idp-certificate-authority", "unread", "certificate verify failed"),
        ("refresh-0", "refresh-spent", "answered 400; log in again"),
    ],
)
async def test_an_untrusted_or_unwilling_issuer_is_named_as_the_cause(issuer, old, new, cause):
    issuer.file.write_text(issuer.file.read_text().replace(old, new))
    with pytest.raises(BadCredentials, match=cause):
        await Credentials(str(issuer.file)).current()
    assert not issuer.issued
