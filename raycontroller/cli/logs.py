"""Where log lines go and how they look. No traceback shows local variables: they hold tokens."""

import logging
import logging.handlers
import sys
from pathlib import Path
from typing import Any

import click
import structlog
from structlog.typing import EventDict, Processor

from raycontroller.cli.config import Encoder, Options

FILE_BYTES, FILES_KEPT = 500 * 2**20, 10
"""As KubeRay, since people have sized volumes by it."""


def configure(options: Options) -> None:
    terminal = sys.stdout.isatty()
    encoder = options.log_stdout_encoder or ("console" if terminal or options.dry_run else "json")
    sinks = [(_renderer(encoder, colors=terminal), logging.StreamHandler(sys.stdout))]
    if options.log_file:
        sinks.append((_renderer(options.log_file_encoder, colors=False), _file(options.log_file)))

    def emit(logger: Any, level: str, line: EventDict) -> EventDict:
        for render, handler in sinks:
            handler.handle(logging.makeLogRecord({"msg": render(logger, level, dict(line))}))
        raise structlog.DropEvent

    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            emit,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(options.log_level),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_Libraries()], force=True)


class _Libraries(logging.Handler):
    """Brings the warnings of asyncio and aiohttp into the same stream, in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        # uvloop trips over its own closed socket when a request is cancelled just after its TLS
        # handshake, as happens at every stop. Nothing waits for that connection any more.
        if record.exc_info and str(record.exc_info[1]).endswith("the handler is closed"):
            return
        structlog.get_logger().log(
            record.levelno, record.getMessage(), logger=record.name, exc_info=record.exc_info
        )


def _renderer(encoder: Encoder, *, colors: bool) -> Processor:
    if encoder == "console":
        plain = structlog.dev.plain_traceback
        return structlog.dev.ConsoleRenderer(colors=colors, exception_formatter=plain)
    as_json = structlog.processors.JSONRenderer()

    def render(logger: Any, level: str, line: EventDict) -> str | bytes:
        # The keys that KubeRay's lines have, so that people's log pipelines keep working.
        head = {"level": line.pop("level"), "ts": line.pop("timestamp"), "msg": line.pop("event")}
        return as_json(logger, level, head | dict(line))

    return render


def _file(path: str) -> logging.StreamHandler[Any]:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return logging.handlers.RotatingFileHandler(
            path, maxBytes=FILE_BYTES, backupCount=FILES_KEPT, encoding="utf-8"
        )
    except OSError as error:
        raise click.ClickException(f"cannot write the log to {path}: {error.strerror}") from None
