"""The results on disk: a directory with one JSON file for each measurement."""

import json
import os
import platform
from dataclasses import asdict
from pathlib import Path

from e2e.bench.trial import AtLeast, Contender, Measurement, Values
from e2e.harness.api import Json


def save(
    directory: Path,
    measurement: Measurement,
    scale: float,
    contender: Contender,
    values: Values,
    *,
    replace: bool,
) -> None:
    """Add one run, or with `replace` start the contender's runs anew. Scales are never mixed."""
    file = directory / f"{measurement.name}.json"
    before = read(directory, measurement.name) or {}
    runs = before["runs"] if before.get("scale") == scale else {}
    run = {
        key: {"value": round(value, 4)} | ({"at_least": True} if isinstance(value, AtLeast) else {})
        for key, value in values.items()
    }
    runs[contender] = [*([] if replace else runs.get(contender, [])), run]
    document = {
        "scale": scale,
        "machine": f"{os.cpu_count()} cores, {platform.machine()}",
        "figures": {key: asdict(figure) for key, figure in measurement.figures.items()},
        "runs": runs,
    }
    directory.mkdir(parents=True, exist_ok=True)
    file.with_suffix(".part").write_text(json.dumps(document, indent=1) + "\n")
    file.with_suffix(".part").replace(file)


def read(directory: Path, name: str) -> Json | None:
    file = directory / f"{name}.json"
    return json.loads(file.read_text()) if file.exists() else None
