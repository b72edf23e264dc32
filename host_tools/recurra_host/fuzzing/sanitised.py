"""Fuzzes the summary and state decoders with atheris, on a copy of the core built with AddressSanitizer.

Run it in a source tree. It needs clang and the `fuzz` extra.
"""

import argparse
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

COVERAGE = "-fsanitize-coverage=inline-8bit-counters,pc-table"


def build(folder: Path) -> None:
    """Times are kept in the copy, so that a second build compiles only what changed."""
    shutil.copytree("agent", folder / "agent", ignore=shutil.ignore_patterns("*.so"), dirs_exist_ok=True)
    shutil.copy2("setup.py", folder)
    compiler = {"CC": f"clang {COVERAGE}", "LDSHARED": "clang -shared", "RECURRA_SANITISERS": "address"}
    subprocess.run(
        [sys.executable, "setup.py", "--quiet", "build_ext", "--build-lib", "agent", "--parallel", "1"],
        cwd=folder,
        env=os.environ | compiler,
        check=True,
    )


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("recurra-host fuzz", description=__doc__)
    parser.add_argument("decoder", choices=("summary", "state"))
    parser.add_argument("folder", type=Path, help="for the sanitised build, the corpus and any failing input")
    parser.add_argument("--runs", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-build", action="store_true", help="use the build that is in the folder")
    args = parser.parse_args(argv)
    atheris = find_spec("atheris")
    if not (atheris and atheris.origin and shutil.which("clang") and (args.no_build or Path("setup.py").exists())):
        raise SystemExit("run this in the source tree, with clang installed, after: pip install -e '.[fuzz]'")
    folder, packages = args.folder.resolve(), Path(atheris.origin).parent.parent
    if not args.no_build:
        build(folder)
    corpus = folder / f"{args.decoder}-corpus"
    corpus.mkdir(exist_ok=True)
    environment = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(folder / "agent"), str(packages)]),
        "PYTHONMALLOC": "malloc",  # so that every Python object has guards
        "LD_PRELOAD": str(packages / "asan_with_fuzzer.so"),
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0:quarantine_size_mb=16",
    }
    options = [f"-runs={args.runs}", f"-seed={args.seed}", "-max_len=96", "-len_control=0", "-timeout=60"]
    command = [sys.executable, "-m", "recurra_host.fuzzing.targets", args.decoder, str(corpus), *options]
    os.chdir(folder)
    os.execve(sys.executable, command, environment)
