"""The clone that is built: what setup.py and pyproject.toml say of it, and the cache of what was built before."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[3]

_ASK_METADATA = """
import setuptools, sys
project = setuptools.Distribution()
project.parse_config_files()
sys.stdout.reconfigure(encoding="utf-8")
project.metadata.write_pkg_file(sys.stdout)
"""
# Running setup.py translates the modules that changed to C, in the same place as `make build` does.
_ASK_MODULES = """
import json, setuptools
from distutils.core import run_setup
modules = run_setup("setup.py", stop_after="init").ext_modules
print(json.dumps([(module.name, module.sources[0], module.extra_compile_args) for module in modules]))
"""
_CYTHON = {".pyx", ".pxd", ".pxi"}
_NOT_SHIPPED = _CYTHON | {".so", ".pyc", ".c"}


class BuildError(Exception):
    """The message names the cause."""


class Module(NamedTuple):
    path: str  # within the wheel, without a suffix
    code: bytes  # C, the same for every CPU
    flags: list[str]


class Project(NamedTuple):
    version: str
    metadata: str
    files: dict[str, bytes]
    modules: list[Module]


def declared() -> dict[str, Any]:
    """The [project] table."""
    if not (ROOT / "setup.py").exists():
        raise BuildError("this builds from the sources, so run it from a clone of Recurra")
    return dict(tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"])


@cache
def read_project() -> Project:
    release = declared()["version"]
    if not all(map(find_spec, ("Cython", "setuptools", "ziglang"))):
        raise BuildError("the build tools are missing: pip install '.[deploy]'")
    paths = [path for path in sorted((ROOT / "agent" / "recurra").rglob("[!.]*")) if path.is_file()]
    files = _read(path for path in paths if path.suffix not in _NOT_SHIPPED)
    modules = _translate(_read(path for path in paths if path.suffix in _CYTHON))
    return Project(release, run("reading pyproject.toml", sys.executable, "-c", _ASK_METADATA), files, modules)


def _read(paths: Iterable[Path]) -> dict[str, bytes]:
    return {path.relative_to(ROOT / "agent").as_posix(): path.read_bytes() for path in paths}


def _translate(sources: dict[str, bytes]) -> list[Module]:
    folder = cached("code", sources, (ROOT / "setup.py").read_bytes(), version("Cython"))
    if not folder.exists():
        print("translating the core to C", file=sys.stderr)
        with filling(folder) as scratch:
            listing = run("translating to C", sys.executable, "-c", _ASK_MODULES).splitlines()[-1]
            (scratch / "modules.json").write_text(listing)
            for name, code, _ in json.loads(listing):
                shutil.copy(ROOT / code, scratch / name)
    modules = json.loads((folder / "modules.json").read_text())
    return [Module(name.replace(".", "/"), (folder / name).read_bytes(), flags) for name, _, flags in modules]


def run(purpose: str, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise BuildError(f"{purpose} failed:\n{done.stderr[-3000:].strip()}")
    return done.stdout


def digest(*parts: object) -> str:
    hashes = (hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]


def cached(kind: str, *inputs: object) -> Path:
    """The folder for what is made from these inputs. If it exists, it is complete."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "recurra" / kind / digest(*inputs)


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A scratch folder, which takes a cached folder's place if the block succeeds."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        (content := Path(scratch, "content")).mkdir()
        yield content
        try:
            content.rename(folder)
        except OSError:
            if not folder.exists():  # otherwise another build was quicker
                raise
