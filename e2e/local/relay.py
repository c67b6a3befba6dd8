"""TCP relays, served by a thread so that synchronous code can own them."""

import asyncio
import socket
import threading
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import contextmanager, suppress
from ipaddress import IPv4Address

type Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

_CHUNK_BYTES = 256 * 1024


def closing(handler: Handler) -> Handler:
    """`handler`, with its connection closed afterwards. One that breaks is no error."""

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, EOFError, asyncio.CancelledError):
            await handler(reader, writer)
        writer.close()

    return handle


@contextmanager
def on_a_thread(
    serve: Callable[[asyncio.Event], Coroutine[None, None, None]],
) -> Generator[asyncio.AbstractEventLoop]:
    """Run `serve` on a loop of its own. Leaving the block sets its event, and waits for its end."""
    loop, stop = asyncio.new_event_loop(), asyncio.Event()

    def main() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve(stop))

    thread = threading.Thread(target=main, daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


@contextmanager
def serving(listener: socket.socket, handler: Handler) -> Generator[asyncio.AbstractEventLoop]:
    """Give each connection to `handler`. Leaving the block closes them all, and the listener."""

    async def serve(stop: asyncio.Event) -> None:
        server = await asyncio.start_server(
            closing(handler), sock=listener, backlog=socket.SOMAXCONN
        )
        await stop.wait()
        server.close()

    with on_a_thread(serve) as loop:
        yield loop


def forward(port: int, delay_seconds: float = 0) -> Handler:
    """Relay to a loopback port. A round trip takes `delay_seconds` longer; throughput is kept."""

    async def handler(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await _join(
            reader, writer, *await asyncio.open_connection("127.0.0.1", port), delay_seconds
        )

    return handler


def loopback_address(pod_ip: str) -> str:
    """Where a bare control plane sends what is meant for a Pod: 10.1.2.3 becomes 127.1.2.3."""
    return str(IPv4Address(b"\x7f" + IPv4Address(pod_ip).packed[1:]))


async def tunnel_to_loopback(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """An HTTP CONNECT proxy that takes every address for its `loopback_address`."""
    _, target, *_ = (await reader.readuntil(b"\r\n\r\n")).decode().split()
    ip, _, port = target.rpartition(":")
    try:
        upstream = await asyncio.open_connection(loopback_address(ip), int(port))
    except OSError, ValueError:
        writer.write(b"HTTP/1.1 502 Connection refused\r\nContent-Length: 0\r\n\r\n")
        return
    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
    await _join(reader, writer, *upstream, 0)


async def _join(
    near_reader: asyncio.StreamReader,
    near_writer: asyncio.StreamWriter,
    far_reader: asyncio.StreamReader,
    far_writer: asyncio.StreamWriter,
    delay_seconds: float,
) -> None:
    near_socket = near_writer.get_extra_info("socket")
    if near_socket.family == socket.AF_INET:
        # asyncio does this itself only for listeners that it made.
        near_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        await asyncio.gather(
            _copy(near_reader, far_writer, delay_seconds), _copy(far_reader, near_writer, 0)
        )
    finally:
        far_writer.close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, delay: float) -> None:
    loop = asyncio.get_running_loop()
    previous: asyncio.Task[None] | None = None

    async def write_later(chunk: bytes, after: asyncio.Task[None] | None) -> None:
        await asyncio.sleep(delay)
        if after:
            await after  # Timers due in the same instant fire in no fixed order.
        if not writer.is_closing():
            writer.write(chunk)

    with suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            if delay:
                previous = loop.create_task(write_later(chunk, previous))
            else:
                writer.write(chunk)
            await writer.drain()
    if previous:
        await previous
    writer.close()
