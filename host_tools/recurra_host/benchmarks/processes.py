"""Fresh processes, in a Python that starts as a device's does."""

import atexit
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import recurra
import recurra_host

Command = Sequence[str | Path]


@cache
def python() -> str:
    """An empty virtual environment that sees this one's packages, but runs none of its .pth files.

    Those of a development checkout double the time of `python -c pass`, and would flatter every ratio to it.
    """
    folder = tempfile.mkdtemp(prefix="recurra-bench-")
    atexit.register(shutil.rmtree, folder)
    venv.create(folder, symlinks=True)
    ours = [str(Path(package.__path__[0]).parent) for package in (recurra, recurra_host)]
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "bench.pth").write_text("\n".join(ours + [path for path in sys.path if path.endswith("-packages")]))
    return os.path.join(folder, "bin", "python")


def environment(folder: Path) -> dict[str, str]:
    """Bytecode is cached, as it is after an install. The user's own commands do not find an agent in `folder`."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return {**kept, "XDG_STATE_HOME": str(folder), "PYTHONHASHSEED": "0"}


def recurra_command(*arguments: str | Path) -> Command:
    return [python(), "-m", "recurra", *arguments]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def output_of(command: Command, folder: Path, piped: Path | None = None) -> bytes:
    """Runs it in `folder` to its end, with the file `piped` coming down a pipe."""
    with (
        subprocess.Popen(["cat", piped or os.devnull], stdout=subprocess.PIPE) as feeder,
        tempfile.TemporaryFile() as errors,
    ):
        done = subprocess.run(
            command, stdin=feeder.stdout, stdout=subprocess.PIPE, stderr=errors, cwd=folder, env=environment(folder)
        )
        if done.returncode:
            errors.seek(0)
            raise OSError(f"`{' '.join(map(str, command))}` failed: {errors.read()[-1000:].decode(errors='replace')}")
    return done.stdout


def seconds_to_first_line(command: Command, folder: Path, question: bytes = b"") -> float:
    """From before the process is made until its first line of output or, with none, its end.

    That line must answer the `question`, if there is one.
    """
    pipe, variables = subprocess.PIPE, environment(folder)
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=variables) as process:
        assert process.stdin and process.stdout
        os.write(process.stdin.fileno(), question)
        line = process.stdout.readline()
        seconds = time.perf_counter() - start
        errors = process.communicate()[1]
    if process.returncode:
        raise OSError(f"`{' '.join(map(str, command))}` failed: {errors[-1000:].decode(errors='replace')}")
    if question and b'"prediction"' not in line:
        raise OSError(f"the first line of `{' '.join(map(str, command))}` was no answer: {line!r}")
    return seconds


def peak_memory(pid: int) -> float:
    """The most that a process has had resident, in megabytes."""
    return peak_memory_in(Path(f"/proc/{pid}/status").read_text())


def peak_memory_in(status: str) -> float:
    return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def cpu_seconds(pid: int) -> float:
    import psutil

    return float(sum(psutil.Process(pid).cpu_times()[:4]))
