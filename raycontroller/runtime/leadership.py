"""What the runtime needs from a way of choosing the one process that writes."""

from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Protocol


class Leadership(Protocol):
    def held(self) -> AbstractAsyncContextManager[None]:
        """Waits to lead, and lets go after the block. On losing the lead, cancels it and raises."""

    async def confirm(self) -> None:
        """Returns only while it is safe to write. Awaited before every write."""


class Unopposed:
    """For a process that is known to be the only one."""

    def held(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    async def confirm(self) -> None:
        return
