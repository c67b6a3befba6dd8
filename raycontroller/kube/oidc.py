"""A kubeconfig's `oidc` auth-provider: its ID token, renewed when it is about to expire.

An issuer may take each refresh token only once, and kubectl shares ours. So the new tokens replace
the old ones in the file, as kubectl's do. kubernetes-asyncio's own renewal is not used: it drops
them, and does not verify the issuer's certificate.
"""

import json
import os
import shutil
import ssl
import tempfile
import time
from base64 import b64decode, b64encode, urlsafe_b64decode
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

import aiohttp
import structlog
import yaml

log = structlog.get_logger()


class Oidc:
    def __init__(self, margin_seconds: float) -> None:
        self._margin_seconds = margin_seconds
        # The newest tokens, by the refresh token in the file, which may not have taken them.
        self._newest: dict[str, dict[str, str]] = {}

    async def id_token(self, config: Mapping[str, str], file: Path) -> str:
        """`config` is the provider's, as it now stands in `file`."""
        stored = config.get("refresh-token", "")
        held = {**config, **self._newest.get(stored, {})}
        if _seconds_left(held.get("id-token", "")) > self._margin_seconds:
            return held["id-token"]
        tokens = await _renew(held, file.parent)
        self._newest = {stored: tokens, tokens["refresh-token"]: tokens}
        try:
            _replace(file, {config[key]: new for key, new in tokens.items() if config.get(key)})
        except OSError as error:
            log.warning("the new OIDC tokens are kept only in memory", error=str(error))
        return tokens["id-token"]


def _seconds_left(token: str) -> float:
    try:
        claims = json.loads(urlsafe_b64decode(token.split(".")[1] + "=="))
        return float(claims.get("exp", "inf")) - time.time()
    except IndexError, ValueError:
        return 0


async def _renew(config: Mapping[str, str], directory: Path) -> dict[str, str]:
    for key in ("refresh-token", "client-id", "idp-issuer-url"):
        if not config.get(key):
            raise ValueError(f"it has no valid OIDC token and no {key}; log in again")
    authority = config.get("idp-certificate-authority")
    tls = ssl.create_default_context(
        cafile=directory / authority if authority else None,
        cadata=b64decode(config.get("idp-certificate-authority-data", "")).decode() or None,
    )
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # As for the API server.
    form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
    headers = {"Accept": "application/json"}
    if secret := config.get("client-secret"):
        pair = f"{quote_plus(config['client-id'])}:{quote_plus(secret)}"
        headers["Authorization"] = f"Basic {b64encode(pair.encode()).decode()}"
    else:
        form["client_id"] = config["client-id"]
    discovery = f"{config['idp-issuer-url'].rstrip('/')}/.well-known/openid-configuration"
    try:
        async with aiohttp.ClientSession(raise_for_status=True, trust_env=True) as session:
            async with session.get(discovery, ssl=tls) as reply:
                endpoint = (await reply.json())["token_endpoint"]
            async with session.post(endpoint, data=form, headers=headers, ssl=tls) as reply:
                answer = await reply.json()
        refresh_token = answer.get("refresh_token") or config["refresh-token"]
        return {"id-token": answer["id_token"], "refresh-token": refresh_token}
    except aiohttp.ClientResponseError as error:
        raise ValueError(f"its OIDC issuer answered {error.status}; log in again") from None
    except KeyError as error:
        raise ValueError(f"its OIDC issuer gave no {error}; log in again") from None


def _replace(file: Path, values: Mapping[str, str]) -> None:
    """At one stroke and under kubectl's lock. All else in the file stays as it is."""
    lock, file = Path(f"{file}.lock"), file.resolve()
    lock.touch(exist_ok=False)
    try:
        text = file.read_bytes().decode()
        tokens: list[Any] = [t for t in yaml.scan(text) if isinstance(t, yaml.ScalarToken)]
        for token in reversed(tokens):
            if token.value in values:
                start = token.start_mark.index
                end = start + len(text[start : token.end_mark.index].rstrip())
                text = text[:start] + json.dumps(values[token.value]) + text[end:]
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            draft = Path(scratch, file.name)
            draft.write_bytes(text.encode())
            shutil.copymode(file, draft)
            os.chown(draft, file.stat().st_uid, -1)
            draft.replace(file)
    finally:
        lock.unlink()
