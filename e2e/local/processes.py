"""Child processes, and waiting for what they do.

On Linux a daemon is killed when the *thread* that started it ends, even by SIGKILL. So start
daemons from the main thread.
"""

import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

POLL_SECONDS = 0.1
# Far beyond what a start takes on two busy cores: reaching it means that the start has failed.
START_SECONDS = 180
_DIE_WITH_PARENT = ["setpriv", "--pdeathsig", "KILL"] if sys.platform == "linux" else []


class SetupError(Exception):
    """Something that a local cluster needs is missing or failed. The message says which."""


def run(*command: str | Path, **options: Any) -> str:
    """Run a command to its end and return its output."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        said = tail(done.stderr or done.stdout)
        raise SetupError(f"{Path(command[0]).name} exited with {done.returncode}: {said}")
    return done.stdout


def tail(text: str, lines: int = 20) -> str:
    return "\n".join(text.splitlines()[-lines:])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Daemon:
    """A running program whose output is appended to `log`. Leaving its `with` block kills it."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        *,
        env: Mapping[str, str] | None = None,
        cwd: Path | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.log = log
        with log.open("ab") as output:
            # In a session of its own, Ctrl-C reaches only us, and we clean up in order.
            self.process = subprocess.Popen(
                [*_DIE_WITH_PARENT, *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                pass_fds=pass_fds,
                start_new_session=True,
            )

    def __enter__(self) -> Daemon:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def until[T](self, check: Callable[[], T]) -> T:
        """Repeat `check` until its answer is true, for as long as the program lives."""
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            if answer := check():
                return answer
            time.sleep(POLL_SECONDS)
        said = tail(self.log.read_text(errors="replace"))
        raise SetupError(f"{self.log.stem} did not start. Its log ends:\n{said}")
