"""Real agent processes, an agent on a hand-turned clock, and the streams to feed them."""

import json
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress

from recurra.pipeline.settings import Settings
from recurra.service.agent import Agent
from recurra.service.client import NotRunning, ask
from recurra.support.clock import SimulatedClock
from synthetic import base

RECURRA = [sys.executable, "-m", "recurra"]
PATIENCE = 60


def base_rows(count, seed=0, flipped=False):
    """`base`, with the short numbers of a log."""
    pairs = base(count, seed, flipped)
    return [({name: round(value, 4) for name, value in row.items()}, label) for row, label in pairs]


def labelled(pairs):
    return [{**row, "label": label} for row, label in pairs]


def as_lines(messages):
    return b"".join((each if isinstance(each, bytes) else json.dumps(each).encode()) + b"\n" for each in messages)


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def recurra(*arguments, send=(), status=0, **options):
    """Runs a command to its end. The result also has `messages` and `answers`, where the output is JSON lines."""
    options.setdefault("stdout", subprocess.PIPE)
    command = [*RECURRA, *map(str, arguments)]
    done = subprocess.run(command, input=as_lines(send), stderr=subprocess.PIPE, timeout=PATIENCE, **options)
    done.stdout, done.stderr = (done.stdout or b"").decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    if done.stdout.startswith(("{", "[")) or not done.stdout:
        done.messages = [strict_json(line) for line in done.stdout.splitlines()]
        done.answers = [message for message in done.messages if "prediction" in message]
    return done


def eventually(condition, seconds=PATIENCE):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.01)
    return result


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(socket.AF_INET, kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Running:
    """`recurra run` in a process of its own, from the moment its socket answers."""

    def __init__(self, state, *arguments, read_answers=True, **options):
        self.state = str(state)
        command = [*RECURRA, "run", "--state", self.state, *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, **pipes, **options)
        self._answers = queue.Queue()
        self._reader = threading.Thread(target=self._read if read_answers else None, daemon=True)
        self._reader.start()
        eventually(self._is_listening)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self._reader.join(PATIENCE)
        with suppress(BrokenPipeError):
            self.process.__exit__(None, None, None)

    def send(self, messages):
        self.process.stdin.write(as_lines(messages))
        self.process.stdin.flush()

    def answer(self):
        return self._answers.get(timeout=PATIENCE)

    def predict(self, rows):
        self.send(rows)
        return [self.answer()["prediction"] for _ in rows]

    def status(self):
        return ask(self.state, {"command": "status"})

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status and the log."""
        self.process.send_signal(how)
        return self.process.wait(PATIENCE), self.process.stderr.read().decode()

    def _is_listening(self):
        assert self.process.poll() is None, self.process.stderr.read().decode()
        with suppress(NotRunning):
            return self.status()

    def _read(self):
        for line in self.process.stdout:
            if line.endswith(b"\n") and "prediction" in (message := strict_json(line)):
                self._answers.put(message)


class Simulated(Agent):
    """An agent in this process, on which time passes only as rows are fed."""

    def __init__(self, folder, clock=None, settings=None, **limits):
        super().__init__(str(folder), settings or Settings(budget="256KiB"), clock=clock or SimulatedClock(), **limits)

    @property
    def model(self):
        return self.pipeline.model

    def wait(self, seconds):
        self.clock.advance(seconds)
        self.wake()
        if self.deadline <= self.clock.now():
            self.tick(self.clock.now())

    def feed(self, messages, seconds_each=1.0):
        for message in messages:
            self.wait(seconds_each)
            self.pipeline.message(dict(message))

    def accuracy(self, pairs):
        """On a copy, so that asking changes nothing."""
        copy = type(self.model).from_bytes(self.model.to_bytes())
        return sum(copy.predict_one(row) == label for row, label in pairs) / len(pairs)

    def crash(self):
        """Lets go of the folder, and of all that was only in memory."""
        self.save_on_exit = False
        self.labels.session = None
        self.history.flush = lambda: None
        self.__exit__()
