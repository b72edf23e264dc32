"""Other programs: started without a shell, and never left behind or waited for without limit."""

import atexit
import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

MAX_OUTPUT_BYTES = 1 << 16
GRACE = 1.0  # Seconds between the request to end and the kill.

_running: set[subprocess.Popen[bytes]] = set()


@contextmanager
def running(
    command: Sequence[str], stdin: int = subprocess.DEVNULL, env: Mapping[str, str] | None = None
) -> Iterator[tuple[subprocess.Popen[bytes], int]]:
    """Gives the process and its output's descriptor. If it is still running on the way out, it is ended."""
    process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, env=env, start_new_session=True)
    assert process.stdout
    _running.add(process)
    try:
        yield process, process.stdout.fileno()
    finally:
        process.stdout.close()
        if process.returncode is None:
            _end_group(process)
        _running.discard(process)


@atexit.register
def _end_all() -> None:
    """The threads that wait on these die with the agent, but the programs would not."""
    for process in _running.copy():
        _end_group(process)


def _end_group(process: subprocess.Popen[bytes]) -> None:
    """The whole group, since a hung helper is often a script's child."""
    for request in (signal.SIGTERM, signal.SIGKILL):
        with suppress(OSError):
            os.killpg(process.pid, request)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE)


def finish(process: subprocess.Popen[bytes], program: str, timeout: float) -> None:
    """Waits for the process, and raises OSError unless it ends well in time."""
    try:
        status = process.wait(None if timeout == math.inf else timeout)
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"{program} did not finish in time") from None
    if status:
        raise OSError(f"{program} ended with {'status' if status > 0 else 'signal'} {abs(status)}")


def run(command: Sequence[str], timeout: float, given: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    """Returns the start of a program's output. `given` is its input, and must fit a pipe's buffer."""
    deadline = time.monotonic() + timeout
    output = b""
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb", buffering=0) as pipe:
            os.set_blocking(writer, False)
            pipe.write(given)
        with running(command, reader, env) as (process, descriptor):
            while (left := deadline - time.monotonic()) > 0:
                # A child left in the background may hold the pipe open after the program itself has ended.
                if select.select([descriptor], [], [], min(left, 0.5))[0]:
                    if not (chunk := os.read(descriptor, MAX_OUTPUT_BYTES)):
                        break
                    output += chunk[: MAX_OUTPUT_BYTES - len(output)]
                elif process.poll() is not None:
                    break
            finish(process, command[0], max(0.0, deadline - time.monotonic()))
    return output
