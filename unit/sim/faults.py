"""Faults between the operator and everything else, each set off by one of the operator's writes.

Writes are counted from 1, across restarts. Commands to Ray count; events, which are best effort,
do not.
"""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from raycontroller.kube.errors import Unreachable
from raycontroller.kube.transport import Request, Response
from unit.sim import clock
from unit.sim.connection import Connection, Forward, Watch, address_of, refusal

LATE = "the operator, late"
"""The actor of a write that lands after its sender has given up on it."""
LAG_WINDOW_SECONDS = 40.0


class Kind(StrEnum):
    CRASH = auto()
    """The write lands, and the operator is killed before it hears so. It is away for `seconds`."""
    REFUSED = auto()
    """403, as from a quota."""
    FAILED = auto()
    """500, and nothing happened."""
    LOST = auto()
    """It lands, and the connection breaks."""
    LATE = auto()
    """The connection breaks, and it lands `seconds` later."""
    LAG = auto()
    """For a while, the watches of `plural` run `seconds` behind."""
    RELIST = auto()
    """The watches of `plural` miss everything for `seconds`, and then find history compacted."""
    OUTAGE = auto()
    """For `seconds` after this write, no request is answered, and every watch is cut."""
    DEAF = auto()
    """For `seconds` after this write, every request to Ray hangs."""
    BLOCKED = auto()
    """403, for this write and every one like it for `seconds`, as from a webhook."""


WRITE_FAULTS = (Kind.CRASH, Kind.REFUSED, Kind.FAILED, Kind.LOST, Kind.LATE)
WATCH_FAULTS = (Kind.LAG, Kind.RELIST)
MIXED_FAULTS = (*WRITE_FAULTS, *WATCH_FAULTS, Kind.OUTAGE, Kind.DEAF)


@dataclass(frozen=True)
class Fault:
    kind: Kind
    write: int
    seconds: float = 3.0
    plural: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.plural} at write {self.write} ({self.seconds:g} s)"


class Injector:
    def __init__(
        self,
        faults: Iterable[Fault],
        tasks: asyncio.TaskGroup,
        crash: Callable[[float], None],
        note: Callable[[str], None],
    ) -> None:
        self.pending = list(faults)
        self.writes = 0
        self.calm_at = 0.0
        """When the last fault so far ends."""
        self.blocked = 0
        """How many writes ran into a block."""
        self._blocks: dict[tuple[str, str], float] = {}
        self._tasks = tasks
        self._crash = crash
        self._note = note
        self._ends = dict.fromkeys((Kind.OUTAGE, Kind.DEAF), 0.0)
        self._lags: dict[str, tuple[float, float]] = {}

    @property
    def deaf_until(self) -> float:
        return self._ends[Kind.DEAF]

    def attach(self, connection: Connection) -> None:
        async def intercept(request: Request, forward: Forward) -> Response:
            if clock.seconds() < self._ends[Kind.OUTAGE]:
                await asyncio.sleep(connection.latency_seconds)
                raise Unreachable("injected outage")
            if clock.seconds() < self._ends[Kind.DEAF] and "/proxy/" in request.path:
                if request.method != "GET":  # It can hang for longer than what passes for rest.
                    self.calm_at = max(self.calm_at, clock.seconds() + request.seconds)
                await asyncio.Future()
            if request.method == "GET" or address_of(request.path).plural == "events":
                return await forward(request)
            return await self._write(connection, request)

        connection.intercept = intercept
        connection.lag = self._lag

    async def _write(self, connection: Connection, request: Request) -> Response:
        self.writes += 1
        number, due = self.writes, [f for f in self.pending if f.write == self.writes]
        what = f"write {number}: {request.method} {request.path.partition('/default/')[2]}"
        for fault in due:
            self.pending.remove(fault)
            self._note(f"FAULT {fault}; {what}")
            self.calm_at = max(self.calm_at, clock.seconds() + fault.seconds)
            if fault.kind is Kind.LAG:
                self._lags[fault.plural] = fault.seconds, clock.seconds() + LAG_WINDOW_SECONDS
            elif fault.kind is Kind.RELIST:
                self._miss_events(connection, fault)
            elif fault.kind is Kind.BLOCKED:
                self._blocks[request.method, request.path] = clock.seconds() + fault.seconds
            elif fault.kind in self._ends:
                self._ends[fault.kind] = clock.seconds() + fault.seconds
                for watch in connection.watches if fault.kind is Kind.OUTAGE else ():
                    watch.disconnect()
        if clock.seconds() < self._blocks.get((request.method, request.path), 0):
            self.blocked += 1
            self._note(f"blocked: {what}")
            await asyncio.sleep(connection.latency_seconds)
            return refusal(403, "Forbidden")
        fault = next((fault for fault in due if fault.kind in WRITE_FAULTS), None)
        match fault and fault.kind:
            case Kind.REFUSED:
                return refusal(403, "Forbidden")
            case Kind.FAILED:
                return refusal(500, "InternalError")
            case Kind.LATE:
                self._tasks.create_task(self._land_late(connection, request, fault.seconds))
                raise Unreachable("injected")
        response = await connection.forward(request)
        if response.status >= 300 or "/proxy/" in request.path:
            self._note(f"{what} -> {response.status} {response.body[:200].decode()}")
        match fault and fault.kind:
            case Kind.LOST:
                raise Unreachable("injected")
            case Kind.CRASH:
                self._crash(fault.seconds)
                await asyncio.Future()
        return response

    async def _land_late(self, connection: Connection, request: Request, seconds: float) -> None:
        await asyncio.sleep(seconds)
        late = Connection(connection.server, LATE)
        late.proxy = connection.proxy
        response = await late.forward(request)
        self._note(f"lands late: {request.method} {request.path} -> {response.status}")

    def _lag(self, watch: Watch) -> float:
        seconds, until = self._lags.get(watch.resource.plural, (0.0, 0.0))
        return seconds if clock.seconds() < until else 0.0

    def _miss_events(self, connection: Connection, fault: Fault) -> None:
        watches = [watch for watch in connection.watches if watch.resource.plural == fault.plural]
        for watch in watches:
            watch.silent = True

        def reconnect() -> None:
            connection.server.compact()
            for watch in watches:
                watch.disconnect()

        asyncio.get_running_loop().call_later(fault.seconds, reconnect)
