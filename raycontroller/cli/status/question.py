"""Which objects the user asks about."""

from dataclasses import dataclass
from typing import Self

import click

from raycontroller.api import sources
from raycontroller.kube.objects import Document
from raycontroller.runtime.source import Source

KINDS = (sources.RAY_CRON_JOBS, sources.RAY_JOBS, sources.RAY_SERVICES, sources.RAY_CLUSTERS)
"""Owners first."""


@dataclass(frozen=True, slots=True)
class Question:
    namespace: str | None
    """Empty for all of them, and None for the context's."""
    kind: Source[Document] | None = None
    name: str = ""

    @classmethod
    def parse(cls, what: str | None, namespace: str | None) -> Self:
        if not what:
            return cls(namespace)
        word, _, name = what.partition("/")
        short = word.lower().removesuffix(".ray.io").removeprefix("ray").removesuffix("s")
        for kind in KINDS:
            if kind.resource.kind.lower() == f"ray{short}":
                return cls(namespace, kind, name)
        kinds = ", ".join(kind.resource.kind.lower() for kind in KINDS)
        raise click.UsageError(f"{word!r} is not a kind. Give KIND or KIND/NAME, of: {kinds}.")
