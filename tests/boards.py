"""The firmware on the real MicroPython interpreter, wired to a real agent by a pty or by UDP on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
import tty
from contextlib import ExitStack
from pathlib import Path

from agents import Running, eventually, free_port
from device import program

ROOT = Path(__file__).parents[1]
FIRMWARE = ROOT / "firmware"
KEY = "a key that only these tests know, at all"


def micropython():
    installed = ROOT / "build/micropython/bin/micropython"
    return [str(installed) if installed.exists() else program("micropython"), "-X", "heapsize=96k"]


def run_script(folder, script):
    """Runs a script beside the firmware, with a `machine` that has no pins. Returns the lines that it prints."""
    start = f"import sys\nsys.path.insert(0, {str(FIRMWARE)!r})\nclass Machine:\n    Pin = ADC = None\n"
    (folder / "script.py").write_text(f"{start}sys.modules['machine'] = Machine\n{script}")
    done = subprocess.run([*micropython(), "script.py"], cwd=folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout.splitlines()


class Bench(ExitStack):
    """A board and its agent, either of which can be switched on and off."""

    def __init__(self, folder, link, settings, source="", preamble=""):
        super().__init__()
        self.command = [*micropython(), str(ROOT / "tests/firmware/on_board.py")]
        self.folder, self.flash = folder, folder / "flash"
        shutil.copytree(FIRMWARE, self.flash)
        self.wire, port = os.openpty()
        tty.setraw(port)
        self.callback(os.close, self.wire)
        self.callback(os.close, port)
        keys = f'port = "{os.ttyname(port)}"'
        if link == "udp":
            number = free_port(socket.SOCK_DGRAM)
            (self.flash / "board.key").write_text(KEY + "\n")
            keys = f'listen = "127.0.0.1:{number}"\nkey_file = "flash/board.key"'
            settings += f', agent=("127.0.0.1", {number})'
        config = f"from recurra_node.settings import Settings\n{preamble}\nsettings = Settings({settings})\n"
        (self.flash / "config.py").write_text(config)
        (folder / "agent.toml").write_text(f'[sources.s]\ntype = "board"\n{keys}\n{source}\n')
        self._inputs = {"version": 0}
        self._write_inputs()

    def start_agent(self):
        self.agent = self.enter_context(Running(self.folder / "state", "--config", self.folder / "agent.toml"))

    def start_board(self):
        errors = self.enter_context((self.folder / "board.log").open("a"))
        self.board = subprocess.Popen(self.command, cwd=self.flash, stdin=self.wire, stdout=self.wire, stderr=errors)
        self.callback(self.cut_power, self.board)

    def cut_power(self, board=None):
        (board or self.board).kill()
        (board or self.board).wait()

    def until(self, condition):
        def check():
            assert self.board.poll() in (None, -9), (self.folder / "board.log").read_text()
            return condition()

        return eventually(check)

    def source(self):
        return self.agent.status()["sources"]["s"]

    def set(self, pin, level):
        self._inputs |= {str(pin): level, "version": self._inputs["version"] + 1}
        self._write_inputs()
        self.until(lambda: self._read("seen") == self._inputs["version"])

    def press(self, pin):
        self.set(pin, 0)
        self.set(pin, 1)
        time.sleep(0.1)  # a quicker second press would be a bounce

    def pin(self, name):
        return self._read(f"pin.{name}")

    def _read(self, name):
        return int((self.flash / name).read_text()) if (self.flash / name).exists() else None

    def _write_inputs(self):
        (self.flash / "inputs.new").write_text(json.dumps(self._inputs))
        (self.flash / "inputs.new").rename(self.flash / "inputs.json")
