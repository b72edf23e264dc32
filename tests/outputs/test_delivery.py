import json
import os
import subprocess
import sys
import threading

from agents import eventually
from device import Device, Mosquitto, has_ended, parse, script
from recurra.outputs import Outputs


def command_output(path, more=""):
    return Device(f'[outputs.command]\ncommand = ["{path}"]\n{more}')


def test_the_command_runs_on_each_change_and_labels_stay_text(tmp_path, capfd):
    body = f'echo noise; printf "%s|%s|%s|" "$RECURRA_PREVIOUS" "$RECURRA_PREDICTION" "$#" >> {tmp_path}/log'
    odd = f"$(touch {tmp_path}/ran); 'x'"
    with command_output(script(tmp_path / "c", f"{body}; cat >> {tmp_path}/log")) as device:
        for prediction in (None, odd, odd, False, 0, None):
            device.outputs.answer({"prediction": prediction, "confidence": 0.5})
        eventually(lambda: (tmp_path / "log").exists() and (tmp_path / "log").read_text().count("\n") == 4)
    runs = [line.split("|") for line in (tmp_path / "log").read_text().splitlines()]
    assert [run[:3] for run in runs] == [
        ["unknown", odd, "0"],
        [odd, "false", "0"],
        ["false", "0", "0"],
        ["0", "unknown", "0"],
    ]
    assert json.loads(runs[1][3]) == {"prediction": False, "previous": odd, "confidence": 0.5}
    assert not (tmp_path / "ran").exists()
    assert capfd.readouterr().out == ""


def test_a_blocked_command_drops_old_changes_and_ends_on_the_present_state(tmp_path):
    body = f"until [ -e {tmp_path}/go ]; do sleep 0.01; done; touch {tmp_path}/saw$RECURRA_PREDICTION"
    with command_output(script(tmp_path / "c", body)) as device:
        for state in range(1000):
            device.outputs.answer({"prediction": state})
        status = device.outputs.status()["command"]
        assert status["queued"] <= 12
        assert status["dropped"] >= 987
        (tmp_path / "go").touch()
        eventually((tmp_path / "saw999").exists)


def test_a_hung_command_is_killed_and_reported(tmp_path):
    with command_output(script(tmp_path / "c", f"echo $$ > {tmp_path}/pid; sleep 600"), 'timeout = "500ms"') as device:
        device.outputs.answer({"prediction": "a"})
        eventually(lambda: device.outputs.status()["command"]["error"])
        assert "did not finish in time" in device.outputs.status()["command"]["error"]
    assert has_ended((tmp_path / "pid").read_text())


def test_with_a_live_source_an_unread_stdout_drops_answers_before_events():
    reader, writer = os.pipe()
    outputs = Outputs(parse('[sources.s]\ntype = "system"'), None, stdout=writer)
    for n in range(20_000):
        outputs.write(b'{"event": "concept_new"}\n' if n == 10_000 else b'{"id": %d, "prediction": "a"}\n' % n)
    assert outputs.status()["stdout"]["dropped"] > 10_000
    with open(reader) as pipe:
        lines = [json.loads(line) for line in iter(pipe.readline, '{"id": 19999, "prediction": "a"}\n')]
    assert {"event": "concept_new"} in lines
    outputs.close()
    os.close(writer)


def test_with_only_pipes_and_files_stdout_drops_nothing():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    outputs = Outputs(parse('[sources.s]\ntype = "stdin"'), None, stdout=writer)
    threading.Thread(target=lambda: (outputs.write(b"line\n" * 500_000), os.close(writer))).start()
    with open(reader, "rb") as pipe:
        assert pipe.read() == b"line\n" * 500_000


def test_mqtt_carries_states_answers_events_and_availability(tmp_path):
    with Mosquitto(tmp_path) as mosquitto, mosquitto.listening("out/#") as heard:
        with Device(mosquitto.table + '[outputs.mqtt]\ntopic = "out"\nevery_row = false') as device:
            eventually(lambda: len(heard) == 2)
            for prediction in ("a/#", "a/#", None):
                device.outputs.answer({"prediction": prediction})
            device.outputs.event({"event": "concept_new"})
        eventually(lambda: len(heard) == 8)
    assert heard == [
        ("out/state", "unknown"),
        ("out/availability", "online"),
        ("out/state", "a/#"),
        ("out/prediction", '{"prediction": "a/#"}'),
        ("out/state", "unknown"),
        ("out/prediction", '{"prediction": null}'),
        ("out/event", '{"event": "concept_new"}'),
        ("out/availability", "offline"),
    ]


def test_the_broker_says_offline_for_an_agent_that_was_killed(tmp_path):
    with Mosquitto(tmp_path) as mosquitto, mosquitto.listening("out/availability") as heard:
        text = mosquitto.table + '[outputs.mqtt]\ntopic = "out"'
        code = f"from device import Device\nwith Device({text!r}): input()"
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, env=env) as agent:
            eventually(lambda: heard)
            agent.kill()
        eventually(lambda: len(heard) == 2)
    assert [payload for _, payload in heard] == ["online", "offline"]
