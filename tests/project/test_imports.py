"""import-linter reads only Python. Here it gets a copy of the tree in which each Cython file is its imports alone."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
IMPORT = re.compile(r"^\s*((?:from [\w.]+ )?)c?import (\([^)]*\)|[\w., *]+)", re.MULTILINE)


def write_imports(cython, module):
    with module.open("a") as file:
        file.writelines(f"{start}import {names}\n" for start, names in IMPORT.findall(cython))


@pytest.fixture
def tree(tmp_path):
    for package in ("agent/recurra", "host_tools/recurra_host"):
        shutil.copytree(ROOT / package, tmp_path / Path(package).name, ignore=shutil.ignore_patterns("*.so", "*.pyc"))
    for path in [*tmp_path.rglob("*.pyx"), *tmp_path.rglob("*.pxd")]:
        write_imports(path.read_text(), path.with_suffix(".py"))
    return tmp_path


def lint(tree):
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache", "--config", ROOT / ".importlinter"]
    return subprocess.run(command, cwd=tree, capture_output=True, text=True)


def test_cython_keeps_to_the_contracts(tree):
    done = lint(tree)
    assert done.returncode == 0, done.stdout


def test_each_way_of_breaking_them_is_seen(tree):
    faults = {
        "core/base/arena": "from recurra.core.experts.forest cimport (\n    Forest,\n)",
        "core/streams/windows": "cimport recurra.core.reading.labels as labels",
        "core/model": "def late():\n    from recurra import Classifier",
        "formats/scan": "cimport numpy",
        "core/stray": "",
    }
    for module, fault in faults.items():
        write_imports(fault, tree / f"recurra/{module}.py")
    done = lint(tree)
    assert done.returncode == 1
    for module in faults:
        assert f"recurra.{module.replace('/', '.')}" in done.stdout
