"""What a cluster's annotations say of the Serve configs that it was sent."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

from raycontroller.dashboard.serve import Report
from raycontroller.service.config import MAX_PACKED_BYTES, ServeConfig, unpack

_CONFIG = "raycontroller/serve-config"
_ACCEPTED = "raycontroller/serve-config-accepted"
_REFUSED = "raycontroller/serve-config-refused"
_PRIOR = "raycontroller/prior-serve-config"
_GOOD = "raycontroller/last-good-serve-config"
_FAILED = "raycontroller/failed-serve-config"


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    config: ServeConfig | None = None
    """The last that may have been sent."""
    accepted: bool = False
    refused: bool = False
    prior: ServeConfig | None = None
    """Until `config` is accepted: the last that was, if that has not been seen running."""
    good: ServeConfig | None = None
    """The last that was seen running."""
    failed: str = ""
    """The digest of one that was given up for `good`, a space, and why."""

    @classmethod
    def read(cls, annotations: Mapping[str, str]) -> Self:
        config = unpack(annotations.get(_CONFIG, ""))
        return cls(
            config=config,
            accepted=config is not None and annotations.get(_ACCEPTED) == config.digest,
            refused=config is not None and annotations.get(_REFUSED) == config.digest,
            prior=unpack(annotations.get(_PRIOR, "")),
            good=unpack(annotations.get(_GOOD, "")),
            failed=annotations.get(_FAILED, ""),
        )

    def annotations(self) -> dict[str, str | None]:
        return {
            _CONFIG: self.config.packed if self.config else None,
            _ACCEPTED: self.config.digest if self.config and self.accepted else None,
            _REFUSED: self.config.digest if self.config and self.refused else None,
            _PRIOR: self.prior.packed if self.prior else None,
            _GOOD: self.good.packed if self.good else None,
            _FAILED: self.failed or None,
        }

    @property
    def taken(self) -> ServeConfig | None:
        """The latest that Serve is known to have accepted."""
        return self.config if self.accepted else self.prior or self.good

    def before_sending(self, config: ServeConfig) -> Self:
        if config == self.config:
            return self
        prior = self.taken
        size = sum(len(each.packed) for each in (config, prior, self.good) if each)
        if self.good in (prior, config) or size > 2 * MAX_PACKED_BYTES:
            prior = None
        return replace(self, config=config, accepted=False, refused=False, prior=prior)

    def having_accepted(self, config: ServeConfig | None) -> Self:
        return replace(self, config=config, accepted=True, refused=False, prior=None)

    def holds(self, config: ServeConfig, report: Report) -> bool:
        return config.is_in(report, accepted=self.accepted and config == self.config)

    def why_given_up(self, config: ServeConfig) -> str | None:
        digest, _, why = self.failed.partition(" ")
        return why if digest == config.digest else None
