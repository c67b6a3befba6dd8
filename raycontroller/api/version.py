"""Ray's version numbers, as `rayVersion` and image tags give them."""

import re

_VERSION = re.compile(r"v?([0-9]{1,6})\.([0-9]{1,6})(?:\.([0-9]{1,6}))?(?![0-9])")


def ray_version(text: str | None) -> tuple[int, int, int] | None:
    """The numbers that the text starts with: `2.52.0-py311` gives (2, 52, 0); `nightly`, None."""
    match = _VERSION.match((text or "").strip())
    return (int(match[1]), int(match[2]), int(match[3] or 0)) if match else None
