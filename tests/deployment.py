"""Copies of this clone to deploy from, as they are or as a later version, and a config to deploy."""

import os
import re
import shutil
import signal
import subprocess

from recurra_host.wheels.project import ROOT

CONFIG = """\
[sources.air]
type = "command"
command = ["bin/read air"]
interval = "1s"
"""

# What a later version's `recurra run` does instead.
CRASHES = """
def run(args):
    for entry in os.scandir(args.state):
        os.remove(entry)
    raise ValueError("this version is broken")
"""
FORGETS = """
def run(args, run=run):
    for entry in os.scandir(args.state):
        os.remove(entry)
    run(args)
"""


def write_config(folder, name="room", text=CONFIG):
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin/read air").write_text("""#!/bin/sh\necho '{"co2": 612}'\n""")
    (folder / "bin/read air").chmod(0o755)
    (folder / f"{name}.toml").write_text(text)
    return folder / f"{name}.toml"


class Clone:
    def __init__(self, folder, *arguments, **variables):
        self.folder, self.arguments, self.variables = folder, arguments, variables
        for name in ("agent", "host_tools"):
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
        for name in ("deploy.sh", "setup.py", "pyproject.toml", "README.md"):
            shutil.copy2(ROOT / name, folder)

    def become(self, version, run=""):
        project = self.folder / "pyproject.toml"
        project.write_text(re.sub(r'(?m)^version = ".*"', f'version = "{version}"', project.read_text()))
        (self.folder / "agent/recurra/cli/run.py").write_text((ROOT / "agent/recurra/cli/run.py").read_text() + run)

    def start(self, *arguments, **variables):
        return subprocess.Popen(
            [self.folder / "deploy.sh", *self.arguments, *arguments],
            env=os.environ | self.variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        )

    def deploy(self, *arguments, status=0, **variables):
        with self.start(*arguments, **variables) as process:
            print(said := process.stdout.read())
        assert "Traceback" not in said
        assert process.returncode == status
        return said

    def kill_on_trial(self, *arguments):
        """Kills deploy.sh and its children as the new version starts."""
        with self.start(*arguments) as process:
            assert any("starting recurra-" in line for line in process.stdout)
            os.killpg(process.pid, signal.SIGKILL)
