"""One venv for each build. It never changes once complete, so the one before is always there to go back to."""

import os
import shlex
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .machine import Json, Machine, remove, run, say
from .packages import install_packages

PARALLEL_COMPILERS = 4  # a phone's memory runs out before its cores do


def make_venv(machine: Machine, software: Json, bundle: Path) -> Path:
    folder: Path = machine.venvs / software["id"]
    if (folder / "complete").exists():
        return folder
    install_packages(machine, software["packages"])
    say(f"installing recurra {software['version']} in {folder}")
    remove(folder)
    # Debian leaves ensurepip out, so pip comes with the bundle, and runs from its wheel.
    venv.create(folder, system_site_packages=bool(software["packages"]), symlinks=True)
    wheels = set(bundle.glob("wheels/*.whl"))
    (pip_wheel,) = bundle.glob("wheels/pip-*.whl")
    pip = folder / "bin/python", "-I", pip_wheel / "pip", "install", "--disable-pip-version-check", "--no-cache-dir"
    offline = "--isolated", "--no-index", "--no-deps", "--ignore-installed"
    run(*pip, *offline, *sorted(wheels - {pip_wheel}), failure="pip could not install the wheels")
    if software["online"]:
        say(f"installing {', '.join(software['online'])} with pip; the device needs the internet")
        run(*pip, *software["online"], failure=f"pip could not fetch {', '.join(software['online'])}")
    if software["compile"]:
        say(f"compiling {len(software['compile'])} modules")
        (site,) = folder.glob("lib/python*/site-packages")
        with ThreadPoolExecutor(min(PARALLEL_COMPILERS, os.cpu_count() or 1)) as pool:
            list(pool.map(lambda module: _compile(bundle, site, *module), software["compile"]))
    os.sync()
    (folder / "complete").touch()
    return folder


def _compile(bundle: Path, site: Path, module: str, flags: list[str]) -> None:
    """Android resolves no symbol from the program that loads a library, so there LIBPYTHON names Python's own."""
    setting = sysconfig.get_config_var
    run(
        *shlex.split(os.environ.get("CC", "cc")),
        *("-shared", "-fPIC", "-DNDEBUG", *flags, f"-I{sysconfig.get_path('include')}", f"{bundle}/code/{module}.c"),
        *("-o", f"{site}/{module}{setting('EXT_SUFFIX')}"),
        *(f"-L{setting('LIBDIR')}", *shlex.split(setting("LIBPYTHON") or ""), "-lm"),
        failure=f"compiling {module} failed",
    )
