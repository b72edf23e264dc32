"""What the tests of sources, outputs and strategies share: a stand-in for the main loop, and a real broker."""

import getpass
import os
import select
import shutil
import socket
import subprocess
import threading
import time
import tomllib
from contextlib import contextmanager

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from agents import eventually, free_port
from recurra.broker import make_broker
from recurra.config import Config
from recurra.outputs import Outputs
from recurra.rows import Row
from recurra.sources import Inputs

PATIENCE = 30


def parse(text):
    return Config.read(tomllib.loads(text))


def program(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")


def has_ended(pid):
    import psutil

    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Device:
    """The parts that a config describes, wired as the agent wires them."""

    def __init__(self, text):
        self.config = parse(f"outputs.stdout = false\n{text}")
        self.broker = make_broker(self.config)
        self.inputs = Inputs(self.config, self.broker)
        self.outputs = Outputs(self.config, self.broker)
        self._items = []

    def __enter__(self):
        self.inputs.start()
        if self.broker:
            self.broker.start()
        return self

    def __exit__(self, *_):
        self.inputs.close()
        self.outputs.close()
        if self.broker:
            self.broker.close()

    def take(self, count=1):
        deadline = time.monotonic() + PATIENCE
        while len(self._items) < count:
            now = time.monotonic()
            assert now < deadline, f"only {self._items[-5:]} came; {self.inputs.status()}"
            select.select([self.inputs], [], [], max(0, min(self.inputs.deadline, deadline) - now))
            self._items += self.inputs.take(time.monotonic())
        taken, self._items = self._items[:count], self._items[count:]
        return taken

    def values(self, count=1):
        items = self.take(count)
        assert all(isinstance(item, Row) for item in items), items
        return [item.values for item in items]

    def status(self, source="s"):
        return self.inputs.status()[source]

    def failure(self, source="s"):
        errors = []
        eventually(lambda: errors.append(self.status(source)["error"]) or errors[-1])
        return errors[-1]

    def wait_for_subscription(self):
        eventually(lambda: self.broker.subscribed)


class Mosquitto:
    """A real broker on a loopback port. It is made stopped; `with` or `start` runs it."""

    def __init__(self, folder, settings="allow_anonymous true"):
        self.port = free_port()
        self.table = f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\n'
        self._config = folder / "mosquitto.conf"
        self._config.write_text(f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\n{settings}\n")
        self._process = None

    def start(self):
        self._process = subprocess.Popen([program("mosquitto"), "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(self._is_listening)
        return self

    def stop(self, *_):
        if self._process:
            self._process.terminate()
            self._process.wait()

    __enter__, __exit__ = start, stop

    def _is_listening(self):
        assert self._process.poll() is None, "mosquitto did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    @contextmanager
    def _client(self):
        client = Client(CallbackAPIVersion.VERSION2)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        try:
            yield client
        finally:
            client.disconnect()
            client.loop_stop()

    def publish(self, *messages, retain=False):
        with self._client() as client:
            for topic, payload in messages:
                client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(PATIENCE)

    @contextmanager
    def listening(self, topic):
        """Gives a list that fills with (topic, text)."""
        heard, ready = [], threading.Event()
        with self._client() as client:
            client.on_message = lambda _c, _d, message: heard.append((message.topic, message.payload.decode()))
            client.on_subscribe = lambda *_: ready.set()
            client.subscribe(topic)
            assert ready.wait(PATIENCE)
            yield heard
