"""Each shipped config, end to end. Only addresses and the pace of time are changed."""

import json
import math
import os
import pty
import random
import signal
import sys
import threading
import time
import tty
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from agents import Running, eventually, recurra
from device import script

EXAMPLES = Path(__file__).parents[2] / "examples"


def adapted(name, folder, changes, strategy='[strategy]\nfixed = "full"'):
    text = (EXAMPLES / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    (folder / name).write_text(f"{text}\n{strategy}\n")
    return folder / name


def more_rows(agent, count):
    goal = agent.status()["rows"] + count
    eventually(lambda: agent.status()["rows"] >= goal)


def last_is(heard, text):
    return eventually(lambda: heard and heard[-1][1] == text)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_it_is_valid_as_shipped(path):
    assert "is valid" in recurra("check", path, "--no-sources").stdout


def test_room(tmp_path, mosquitto):
    changes = {"1883": str(mosquitto.port), '"30s"': '"20ms"', '"1m"': '"50ms"', '"20m"': '"300ms"'}
    config = adapted("room.toml", tmp_path, changes)

    def room_is(co2, light, motion):
        sensors = {"co2": co2, "illuminance": light, "temperature": "21.5", "humidity": "unavailable"}
        readings = [(f"homeassistant/sensor/office_{name}/state", value) for name, value in sensors.items()]
        mosquitto.publish(*readings, ("homeassistant/binary_sensor/office_motion/state", motion), retain=True)

    room_is("430", "5", "off")
    assert "co2 = 430" in recurra("check", config, "--wait", "1s").stdout
    state = tmp_path / "room.state"
    with mosquitto.listening("recurra/office/state") as heard:
        with Running(state, "--config", config) as agent:
            more_rows(agent, 20)
            recurra("label", "empty", "--last", "1h", "--config", config)
            room_is("950", "400", "on")
            more_rows(agent, 40)
            mosquitto.publish(("recurra/office/label", "occupied"), retain=True)
            last_is(heard, "occupied")
            learned = agent.status()["labels"]["learned"]
            assert "source buttons" in recurra("status").stdout
            room_is("440", "8", "off")
            last_is(heard, "empty")
            agent.stop(signal.SIGKILL)
        room_is("900", "380", "on")
        with Running(state, "--config", config) as agent:
            last_is(heard, "occupied")
            assert agent.status()["labels"]["learned"] == learned  # the retained label was not learned again
            assert agent.stop()[0] == 0


@contextmanager
def vibrating_pump(pump):
    """A board on a pseudo-terminal, sending several times faster than a real one. Gives its port."""
    board, port = pty.openpty()
    tty.setraw(port)
    os.set_blocking(board, False)
    done, noise = threading.Event(), random.Random(0).gauss

    def send():
        while not done.wait(0.02):
            hertz, current = {"idle": (0, 0.2), "running": (25, 4), "fault": (170, 4)}[pump["state"]]
            samples = (math.sin(2 * math.pi * hertz * tick / 500) + noise(0, 0.1) for tick in range(100))
            with suppress(BlockingIOError):
                os.write(
                    board, "".join(f"{x:.2f},{x / 2:.2f},9.8,{current + noise(0, 0.1):.2f}\n" for x in samples).encode()
                )

    sender = threading.Thread(target=send)
    sender.start()
    try:
        yield os.ttyname(port)
    finally:
        done.set()
        sender.join()
        os.close(board)
        os.close(port)


def test_pump(tmp_path, mosquitto):
    pump, alerts = {"state": "idle"}, tmp_path / "alerts"
    alert = script(tmp_path / "alert", f'echo "$RECURRA_PREDICTION" >> {alerts}')
    with vibrating_pump(pump) as port, mosquitto.listening("recurra/pump7/state") as heard:
        changes = {"1883": str(mosquitto.port), "/dev/ttyACM0": port, '"3s"': '"0s"', '"logger"': f'"{alert}"'}
        mosquitto.publish(("plant/pump7/load", "high"), retain=True)
        with Running(tmp_path / "state", "--config", adapted("pump.toml", tmp_path, changes)) as agent:
            eventually(lambda: agent.status()["sources"]["plant"]["readings"])
            for state in ("idle", "running", "fault", "running"):
                mosquitto.publish(("plant/pump7/mode", ""))
                pump["state"] = state
                more_rows(agent, 2)
                start = time.time()
                if state != "fault":
                    mosquitto.publish(("plant/pump7/mode", state))
                more_rows(agent, 10)
                if state == "fault":
                    note = "--from", start, "--to", time.time()
            recurra("label", "fault", *note)
            mosquitto.publish(("plant/pump7/mode", ""))
            for state in ("idle", "fault"):
                pump["state"] = state
                last_is(heard, state)
            eventually(lambda: alerts.read_text().split()[-1] == "fault")
            assert {"x.band_120_250", "x.current.correlation", "load"} <= recurra("labels").messages[-1].keys()


FAKE_SENSOR = """
import json, math, random, sys, time
for tick in range(10**9 * (sys.argv[2] != "-c")):
    if tick % 50 == 0:
        time.sleep(0.02)
        swing = 3 * (open(sys.argv[1]).read() == "walking")
    values = [swing * math.sin(tick / 4) + random.gauss(0, 0.1) for _ in range(3)]
    print(json.dumps({"K6 Accelerometer": {"values": values}, "K6 Gyroscope": {"values": values}}, indent=2))
"""


def test_phone(tmp_path, monkeypatch):
    doing, battery = tmp_path / "doing", tmp_path / "battery"

    def replace(path, text):
        (tmp_path / "new").write_text(text)
        (tmp_path / "new").replace(path)

    def charge(percent):
        replace(battery, json.dumps({"percentage": percent, "plugged": "UNPLUGGED"}))

    (tmp_path / "sensor.py").write_text(FAKE_SENSOR)
    script(tmp_path / "termux-sensor", f'exec {sys.executable} {tmp_path}/sensor.py {doing} "$@"')
    script(tmp_path / "termux-battery-status", f"cat {battery}")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    replace(doing, "sitting")
    charge(90)
    changes = {'"3s"': '"0s"', 'between = "23:00-06:00"': "battery_below = 30"}
    config = adapted("phone.toml", tmp_path, changes, '[strategy]\ninterval = "100ms"\nhold = "100ms"')
    with Running(tmp_path / "state", "--config", config) as agent:
        for activity in ("sitting", "walking"):
            replace(doing, activity)
            more_rows(agent, 8)
            recurra("label", activity, "--start")
            more_rows(agent, 20)
            recurra("label", "--stop")
        for activity in ("sitting", "walking", "sitting"):
            replace(doing, activity)
            more_rows(agent, 8)
            assert agent.status()["prediction"] == activity
        charge(3)
        eventually(lambda: agent.status()["strategy"]["strategy"] == "survival")
        assert "survival" in recurra("label", "sitting").stdout
        assert agent.status()["labels"]["waiting"] == 1
        charge(90)
        eventually(lambda: agent.status()["labels"]["waiting"] == 0)
        status, log = agent.stop()
    assert status == 0
    assert "strategy: survival: " in log
