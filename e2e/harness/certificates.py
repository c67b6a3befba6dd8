"""Keys and certificates for tests, made by `openssl`."""

import subprocess
from collections.abc import Sequence
from pathlib import Path


def issue(directory: Path, names: Sequence[str] = (), signer: Path | None = None) -> Path:
    """Writes `tls.crt` and `tls.key`. Names are as `IP:127.0.0.1`; without a signer it is a CA."""
    directory.mkdir(parents=True, exist_ok=True)
    command: list[str | Path] = [
        *("openssl", "req", "-x509", "-days", "1", "-subj", f"/CN={directory.name}", "-nodes"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"),
        *("-out", directory / "tls.crt", "-keyout", directory / "tls.key"),
    ]
    if names:
        command += ["-addext", f"subjectAltName={','.join(names)}"]
    if signer:
        command += ["-CA", signer / "tls.crt", "-CAkey", signer / "tls.key"]
        command += ["-addext", "basicConstraints=critical,CA:FALSE"]
    subprocess.run(command, check=True, capture_output=True)
    return directory
