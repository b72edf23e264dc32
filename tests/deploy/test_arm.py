"""The wheels that devices get, in Debian's ARM Pythons under qemu-user."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from emulation import ARM, SLOW, arm_python, need, slow
from recurra.core.learners.options import LEARNERS
from recurra_host.deploy.software import PLATFORMS
from recurra_host.wheels.compiler import CPUS
from recurra_host.wheels.project import ROOT, read_project
from recurra_host.wheels.wheel import build_wheel

WITH_PYTEST = "python3.11,python3-msgpack,python3-psutil,python3-numpy,python3-pytest"
# Millions of rows each, too slow under an emulator; the first would also measure its memory.
NOT_EMULATED = "three_million_rows or steady_noise_makes_few_false_concepts"
NOT_EMULATED += " or the_agent_runs_with_it"  # it starts a process, which qemu-user alone cannot


def unpack(cpu, folder):
    if not (folder / cpu).exists():
        zipfile.ZipFile(build_wheel(read_project(), cpu)).extractall(folder / cpu)
    return folder / cpu


def run_on(cpu, folder, *arguments, python=None, **options):
    if cpu == "x86_64" and os.uname().machine != cpu:
        pytest.skip("needs an x86-64 machine")
    python = python or (arm_python(cpu) if cpu in ARM else [sys.executable])
    path = os.pathsep.join(map(str, [unpack(cpu, folder), ROOT / "tests", ROOT / "host_tools"]))
    variables = os.environ | {"PYTHONPATH": path, "RECURRA_STREAMS": ""}  # the real streams are too long to emulate
    done = subprocess.run([*python, *arguments], env=variables, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_states_and_summaries_move_between_cpus(tmp_path):
    script, length = Path(__file__).with_name("exchange.py"), "3000" if SLOW else "400"
    for cpu in CPUS:
        run_on(cpu, tmp_path, script, "write", cpu, tmp_path, length)
    results = {cpu: json.loads(run_on(cpu, tmp_path, script, "read", cpu, tmp_path, length)) for cpu in CPUS}
    pairs = []
    for made in results.values():
        assert len(made) == (len(LEARNERS) + 1) * len(CPUS)
        for name, predictions in made.items():
            expected = results["x86_64"]["x86_64" + Path(name).suffix]
            assert {"hi", "lo"} <= set(predictions)
            agree = [ours == theirs for ours, theirs in zip(predictions, expected, strict=True)]
            assert sum(agree) >= 0.999 * len(agree), name
            pairs += agree
    print(f"{sum(pairs)} of {len(pairs)} predictions agree")


@pytest.mark.parametrize("cpu", ARM)
def test_the_agent_answers_and_resumes(cpu, tmp_path):
    def answer(*rows):
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        said = run_on(cpu, tmp_path, "-m", "recurra", "run", "--state", tmp_path / "state", input=lines)
        return json.loads(said.splitlines()[-1])

    answer(*[{"co2": 400, "label": "leer"}, {"co2": 900, "label": "büro"}] * 20)
    resumed = answer({"id": 2**40, "co2": 880})
    assert (resumed["id"], resumed["prediction"]) == (2**40, "büro")


@pytest.mark.parametrize("cpu", ARM)
def test_a_device_names_its_own_cpu(cpu, tmp_path):
    ask = "from device.machine import interpreter; print(interpreter()['platform'])"
    assert PLATFORMS[run_on(cpu, tmp_path, "-B", "-c", ask, cwd=ROOT / "host_tools/recurra_host/deploy").strip()] == cpu


def test_the_stable_abi_brings_in_no_heavy_module(tmp_path):
    loaded = run_on("x86_64", tmp_path, "-S", "-c", "import recurra.classifier, sys; print(*sys.modules)").split()
    assert "recurra.core.model" in loaded
    assert "inspect" not in loaded


def test_the_32_bit_wheel_asks_no_more_than_a_pi_zero_has(tmp_path):
    need("readelf")
    libraries = list(unpack("armhf", tmp_path).rglob("*.so"))
    tags = subprocess.check_output(["readelf", "--arch-specific", *libraries], text=True)
    assert tags.count("Tag_CPU_arch: v6") == tags.count("Tag_FP_arch: VFPv2") == len(libraries) > 0
    assert "NEON" not in tags


@slow
@pytest.mark.parametrize("cpu", CPUS)
def test_the_cores_own_tests(cpu, tmp_path):
    python = arm_python(cpu, WITH_PYTEST) if cpu in ARM else None
    tests = "tests/learner", "tests/rows/test_window_features.py"
    options = "-q", "-p", "no:cacheprovider", "-k", f"not ({NOT_EMULATED})" if python else ""
    print(run_on(cpu, tmp_path, "-m", "pytest", *options, *tests, python=python, cwd=ROOT))
