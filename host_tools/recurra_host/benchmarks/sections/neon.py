"""Whether the aarch64 build's hot loops use NEON.

The wheel's libraries have no symbols, so this reads the assembly from the same compiler, sources and flags.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from recurra_host.benchmarks.options import Options, Unavailable
from recurra_host.benchmarks.results import Table
from recurra_host.wheels.compiler import compile_modules
from recurra_host.wheels.project import BuildError, read_project

HOT_MODULES = {"neighbours", "grower", "splits", "discriminant", "linear", "forest", "scales"}

# Arithmetic on two lanes or more. Moves, loads and stores do not count: a plain copy of a struct has those too.
_VECTOR = re.compile(r"\t(?!mov|dup|ins|ld|st|ext\t|zip|uzp|trn|rev)\w+\t.*\bv\d+\.(?:8|16|4|2)[bhsd]")
_SCALAR_FLOAT = re.compile(r"\tf(?!mov)\w+\t[sd]\d")
_FUNCTION = re.compile(r"^__pyx_f_(\w+):(.*?)^\.Lfunc_end", re.MULTILINE | re.DOTALL)
_BLOCK = re.compile(r"^(?:\.LBB\w+|// %bb\.\d+):", re.MULTILINE)


class Loops(NamedTuple):
    """The instructions inside a function's loops, those of inlined functions included."""

    instructions: int
    vector: int
    scalar_float: int


def count_loops(assembly: str) -> dict[str, Loops]:
    """By the C name of each Cython function that has a loop. LLVM's comments mark the blocks of loops."""
    found = {}
    for name, body in _FUNCTION.findall(assembly):
        counts: Counter[str] = Counter()
        for block in _BLOCK.split(body):
            for line in re.findall(r"^\t\w.*", block, re.MULTILINE) if re.search(r"//.* Loop", block) else ():
                counts.update(all=1, vector=bool(_VECTOR.match(line)), scalar=bool(_SCALAR_FLOAT.match(line)))
        if counts:
            found[name] = Loops(counts["all"], int(counts["vector"]), int(counts["scalar"]))
    return found


def hot_loops() -> dict[str, Loops]:
    """By names such as `linear.Linear_learn`."""
    modules = [module for module in read_project().modules if module.path.rpartition("/")[2] in HOT_MODULES]
    compiled = compile_modules([module._replace(flags=[*module.flags, "-S"]) for module in modules], "aarch64")
    found = {}
    for module, assembly in zip(modules, compiled.values(), strict=True):
        parts = module.path.split("/")
        prefix = "".join(f"{len(part)}{part}_" for part in parts)  # as Cython spells the module's path
        for name, loops in count_loops(assembly.decode()).items():
            found[f"{parts[-1]}.{name.removeprefix(prefix).lstrip('0123456789')}"] = loops
    return found


def measure(options: Options) -> Iterator[Table]:
    try:
        found = hot_loops()
    except BuildError as error:
        raise Unavailable(str(error)) from None
    rows = [(name, *loops, "yes" if loops.vector else "no") for name, loops in found.items()]
    columns = ["Function", "Instructions in loops", "Vector arithmetic", "Scalar floating point", "NEON"]
    yield Table("Loops in the aarch64 build", columns, rows, "Counted in the code, not as it runs.")
