"""Cross-compiles with zig against Python's stable ABI, so one build a CPU serves every Python from 3.11 on."""

import inspect
import os
import re
import shutil
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from recurra_host.wheels.project import BuildError, Module, cached, filling, run


class Cpu(NamedTuple):
    target: str
    model: str
    platforms: tuple[str, ...]


CPUS = {
    "x86_64": Cpu("x86_64-linux-gnu.2.17", "baseline", ("manylinux2014_x86_64",)),
    "aarch64": Cpu("aarch64-linux-gnu.2.17", "baseline", ("manylinux2014_aarch64",)),
    # The Pi Zero's ARMv6, which every later Pi runs too.
    "armhf": Cpu("arm-linux-gnueabihf.2.17", "arm1176jzf_s", ("linux_armv6l", "linux_armv7l", "linux_armv8l")),
}

_FLAGS = ["-shared", "-fPIC", "-s", "-Wl,--gc-sections", "-DNDEBUG"]
_FLAGS += ["-DPy_LIMITED_API=0x030B0000", "-Werror=implicit-function-declaration"]

# The workstation's own pyconfig.h describes the workstation. This one holds for any Linux.
_PYCONFIG = """
#define _GNU_SOURCE 1
#define HAVE_ERRNO_H 1
#define HAVE_SSIZE_T 1
#define HAVE_STDDEF_H 1
#define HAVE_SYS_TYPES_H 1
#define HAVE_UNISTD_H 1
#define HAVE_WCHAR_H 1
#define ALIGNOF_LONG __SIZEOF_LONG__
#define ALIGNOF_SIZE_T __SIZEOF_SIZE_T__
#define SIZEOF_INT __SIZEOF_INT__
#define SIZEOF_LONG __SIZEOF_LONG__
#define SIZEOF_LONG_LONG __SIZEOF_LONG_LONG__
#define SIZEOF_SIZE_T __SIZEOF_SIZE_T__
#define SIZEOF_VOID_P __SIZEOF_POINTER__
#define SIZEOF_WCHAR_T __SIZEOF_WCHAR_T__
"""

_PRELUDE = """
#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* The stable ABI has these only as functions. */
#define PyFloat_AS_DOUBLE PyFloat_AsDouble
#define PyList_GET_ITEM PyList_GetItem
#define PyTuple_GET_ITEM PyTuple_GetItem
#define PyUnicode_AsUTF8(text) PyUnicode_AsUTF8AndSize(text, NULL)

/* Headers from 3.12 on may take these objects for immortal, which under 3.11 they are not. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)
"""


def compile_modules(modules: list[Module], cpu: str) -> dict[str, bytes]:
    """The libraries, by their paths in the wheel."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        libraries = pool.map(partial(_compile, cpu=cpu, headers=_headers()), modules)
        return {f"{module.path}.abi3.so": library for module, library in zip(modules, libraries, strict=True)}


def _compile(module: Module, cpu: str, headers: Path) -> bytes:
    flags = ["-target", CPUS[cpu].target, f"-mcpu={CPUS[cpu].model}", *_FLAGS, *module.flags]
    source = _without_inspect(module.code)
    folder = cached("modules", source, flags, headers.name, version("ziglang"))
    if not folder.exists():
        print(f"compiling {module.path} for {cpu}", file=sys.stderr)
        with filling(folder) as scratch:
            (code := scratch / "module.c").write_bytes(source)
            flags += ["-I", str(headers), "-include", str(headers / "prelude.h"), f"-ffile-prefix-map={scratch}=."]
            compiler = sys.executable, "-m", "ziglang", "cc"
            run(f"compiling {module.path}", *compiler, *flags, code, "-o", scratch / "module.so")
            code.unlink()
    return (folder / "module.so").read_bytes()


def _without_inspect(code: bytes) -> bytes:
    """Under the stable ABI, Cython imports `inspect` for a few constants, which costs the agent over a megabyte.

    They have not changed since Python 3.6, so they are written in.
    """
    names = re.findall(rb'__Pyx_init_co_variable\(inspect, "(\w+)"', code)
    constants = b"".join(b"#define %s %d\n" % (name, getattr(inspect, name.decode())) for name in names)
    fetch = b'inspect = PyImport_ImportModule("inspect");'
    return constants + code.replace(fetch, b"inspect = Py_NewRef(Py_None);", 1) if names else code


def _headers() -> Path:
    folder = cached("headers", sys.version, _PYCONFIG, _PRELUDE)
    if not folder.exists():
        own = Path(sysconfig.get_path("include"))
        if not (own / "Python.h").exists():
            raise BuildError("this Python has no C headers; on Debian or Ubuntu: sudo apt install python3-dev")
        with filling(folder) as scratch:
            shutil.copytree(own, scratch, dirs_exist_ok=True)
            (scratch / "pyconfig.h").write_text(_PYCONFIG)
            (scratch / "prelude.h").write_text(_PRELUDE)
    return folder
