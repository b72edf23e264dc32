"""Compiles every Cython module of the agent. The package's metadata is in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("agent")

# No -march: a wheel must run on any CPU of its family. No fused multiply-add: every CPU must round alike.
COMPILER_FLAGS = ["-O3", "-g0", "-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off", "-fno-wrapv"]
# Every page of these modules counts against the agent's memory.
COMPILER_FLAGS += ["-fno-asynchronous-unwind-tables", "-ffunction-sections"]
LINKER_FLAGS = ["-Wl,--gc-sections,-z,noseparate-code", "-s"] if sys.platform != "darwin" else []

DIRECTIVES = {
    "language_level": 3,
    "auto_pickle": False,
    "binding": False,
    "boundscheck": False,
    "cdivision": True,
    "initializedcheck": False,
    "wraparound": False,
}

BUILD = Path("build")

# For `make test-sanitised` and the fuzzer: the compiler's checks that it names, and bounds checks on every table.
if sanitisers := os.environ.get("RECURRA_SANITISERS"):
    BUILD /= "sanitised"
    LINKER_FLAGS = [f"-fsanitize={sanitisers}"]
    COMPILER_FLAGS += [*LINKER_FLAGS, "-O1", "-g1", "-fno-sanitize-recover=all", "-fasynchronous-unwind-tables"]
    COMPILER_FLAGS += ["-DRECURRA_GUARDS"]
    DIRECTIVES |= {"boundscheck": True, "initializedcheck": True, "nonecheck": True}

extensions = [
    Extension(
        ".".join(path.relative_to(SOURCE).with_suffix("").parts),
        [str(path)],
        extra_compile_args=COMPILER_FLAGS,
        extra_link_args=LINKER_FLAGS,
    )
    for path in sorted(SOURCE.rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(extensions, build_dir=str(BUILD), include_path=[str(SOURCE)], compiler_directives=DIRECTIVES),
    options={"build": {"build_base": str(BUILD)}, "build_ext": {"parallel": os.cpu_count()}},
)
