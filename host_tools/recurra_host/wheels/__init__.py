"""Builds the agent's wheels for x86-64, 64-bit ARM and 32-bit ARM, on any one of them. It needs no root."""

import argparse
import shutil
from pathlib import Path

from recurra_host.wheels.compiler import CPUS
from recurra_host.wheels.project import BuildError, read_project
from recurra_host.wheels.wheel import build_wheel


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host wheels", description=__doc__)
    parser.add_argument("--cpu", action="append", choices=CPUS, help="repeatable (default: all)")
    parser.add_argument("--out", type=Path, default=Path("dist"), metavar="FOLDER", help="default: dist")
    args = parser.parse_args(argv)
    try:
        args.out.mkdir(parents=True, exist_ok=True)
        for cpu in args.cpu or CPUS:
            print(shutil.copy(build_wheel(read_project(), cpu), args.out), flush=True)
    except (BuildError, OSError) as error:
        raise SystemExit(f"recurra-host wheels: {error}") from None
