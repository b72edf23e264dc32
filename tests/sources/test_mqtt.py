import subprocess
import time

import pytest

from agents import eventually
from device import Device, Mosquitto, parse, program
from recurra.config import ConfigError
from recurra.rows import Label, Rejected
from recurra.sources.sampling import sample_sources

ROOM = '[sources.s]\ntype = "mqtt"\ntopics = ["room/#"]\nlabel_topic = "room/label"\n'


def test_plain_and_nested_payloads_under_a_wildcard(mosquitto):
    with Device(mosquitto.table + ROOM + '[outputs.mqtt]\ntopic = "room/agent"') as device:
        device.wait_for_subscription()
        mosquitto.publish(
            ("room/co2", " 612\n"),
            ("room/door", '"on"'),
            ("room/agent/state", "occupied"),
            ("room/accel", "[1, 2]"),
            ("room/air", '{\n "t": {"c": 21.5},\n "label": "empty"}'),
            ("room/camera", b"\xff\xd8"),
            ("room/air", '{"t": '),
            ("room/big", "1" * 70_000),
        )
        *_, row, camera, cut, big = device.take(7)
    expected = {"room/co2": "612", "room/door": "on", "room/accel.0": 1, "room/accel.1": 2, "room/air.t.c": 21.5}
    assert (row.values, row.label) == (expected, "empty")
    assert camera == Rejected("s", "room/camera: the payload is not UTF-8 text")
    assert "cut off" in cut.reason
    assert "64 KiB" in big.reason


def test_a_quiet_topic_goes_missing(mosquitto):
    fields = 'fields = { co2 = "room/co2", door = "room/door" }\nmax_age = "100ms"'
    with Device(mosquitto.table + ROOM + fields) as device:
        device.wait_for_subscription()
        mosquitto.publish(("room/other", "1"), ("room/door", "on"))
        (first,) = device.take()
        eventually(lambda: time.monotonic() > first.at + 0.1)
        mosquitto.publish(("room/co2", "612"))
        assert [first.values, *device.values()] == [{"door": "on"}, {"co2": "612"}]


def test_each_form_of_label_arrives_once(mosquitto):
    with Device(mosquitto.table + ROOM + 'label_last = "5m"') as device:
        device.wait_for_subscription()
        payloads = ["in use", "in use last 20m", '{"label": 0, "id": 17}', "unavailable", '{"label": 1, "lst": "1m"}']
        mosquitto.publish(*[("room/label", payload) for payload in payloads], ("room/co2", "1"))
        *labels, misspelt, row = device.take(5)
    assert [label[:3] for label in labels] == [("in use", None, (300, 0)), ("in use", None, (1200, 0)), (0, 17, None)]
    assert "lst" in misspelt.reason
    assert row.values == {"room/co2": "1"}


def test_after_a_restart_retained_readings_fill_one_row_and_labels_are_not_repeated(mosquitto, tmp_path):
    text = f'state = "{tmp_path}"\n{mosquitto.table}{ROOM}'
    with Device(text) as device:
        device.wait_for_subscription()
        retained = [("room/co2", "612"), ("room/air", '{"t": 20, "label": "empty"}'), ("room/label", "occupied")]
        mosquitto.publish(*retained, retain=True)
        assert device.take(3)[2] == Label("occupied", source="s")
        device.inputs.acknowledge()
    with Device(text) as device:
        eventually(lambda: device.status()["readings"] == 2)
        assert device.take()[0][:3] == ({"room/co2": "612", "room/air.t": 20}, None, None)
        mosquitto.publish(("room/co2", "613"))
        assert device.values()[0]["room/co2"] == "613"


def test_the_broker_keeps_labels_until_they_are_acknowledged(mosquitto, tmp_path):
    text = f'state = "{tmp_path}"\n{mosquitto.table}{ROOM}'
    with Device(text) as device:
        device.wait_for_subscription()
        mosquitto.publish(("room/label", '{"label": "unsaved", "id": 1}'))
        assert device.take()[0].value == "unsaved"
    mosquitto.publish(("room/co2", "1"), ("room/label", "away last 20m"), ("room/label", "away last 0.001ms"))
    with Device(text) as device:
        unsaved, span, unplaced = device.take(3)
    assert unsaved == Label("unsaved", id=1, source="s")
    assert span.ago[0] == 1200
    assert span.ago[1] > 0
    assert "its rows are not known" in unplaced.reason


def test_a_controller_topic_labels_every_row(mosquitto):
    mosquitto.publish(("room/label", "running"), retain=True)
    with Device(mosquitto.table + ROOM + "hold_label = true") as device:
        eventually(lambda: device.status()["readings"])
        mosquitto.publish(("room/a", "1"), ("room/a", "2"), ("room/label", "idle"), ("room/a", "3"))
        assert [row.label for row in device.take(3)] == ["running", "running", "idle"]


def test_a_flood_on_one_topic_sheds_neither_a_quiet_topic_nor_a_label(mosquitto):
    with Device(mosquitto.table + ROOM) as device:
        device.wait_for_subscription()
        flood = [("room/fast", f"{n:05000}") for n in range(500)]
        mosquitto.publish(("room/door", "open"), ("room/label", "busy"), *flood)
        eventually(lambda: device.status()["readings"] == 502)
        door, label = device.take(2)
        assert (door.values, label.value) == ({"room/door": "open"}, "busy")
        assert (device.status()["shed"] > 200, device.status()["shed_labels"]) == (True, 0)


def test_the_broker_starts_late_stops_and_returns(tmp_path):
    mosquitto = Mosquitto(tmp_path)
    with Device(mosquitto.table + ROOM + '[outputs.mqtt]\ntopic = "out"') as device:
        assert "cannot be reached: Connection refused" in device.failure()
        for state in ("first", "second"):
            for _ in range(3000):
                device.outputs.answer({"prediction": state})
            status = device.outputs.status()["mqtt"]
            assert status["dropped"] > 1000
            assert status["queued"] < 1300
            with mosquitto:
                device.wait_for_subscription()
                mosquitto.publish(("room/a", state))
                assert device.values() == [{"room/a": state}]
                with mosquitto.listening("out/#") as heard:
                    expected = {("out/state", state), ("out/availability", "online")}
                    eventually(lambda: expected <= set(heard))  # noqa: B023
            eventually(lambda: not device.broker.connected)


def test_a_reconnection_does_not_make_a_retained_reading_fresh(tmp_path):
    mosquitto = Mosquitto(tmp_path, f"allow_anonymous true\npersistence true\npersistence_location {tmp_path}/")
    with mosquitto, Device(mosquitto.table + ROOM) as device:
        mosquitto.publish(("room/old", "1"), retain=True)
        device.take()
        mosquitto.stop()
        eventually(lambda: not device.broker.connected)
        mosquitto.start()
        device.wait_for_subscription()
        mosquitto.publish(("room/new", "2"))
        assert "room/new" in device.values()[0]
        assert device.status()["readings"] == 2


def test_check_does_not_disturb_a_running_agent(mosquitto):
    mosquitto.publish(("room/a", "1"), ("room/b", "2"), retain=True)
    text = f'{mosquitto.table}client_id = "agent"\n{ROOM}[sources.labels]\ntype = "mqtt"\nlabel_topic = "l"'
    with Device(text) as device:
        device.wait_for_subscription()
        assert sample_sources(parse(text)) == [("s", {"room/a": "1", "room/b": "2"}, None), ("labels", None, None)]
        assert device.status()["failures"] == 0


def test_a_password(tmp_path, capfd):
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", tmp_path / "users", "pi", "right-horse"], check=True)
    with Mosquitto(tmp_path, f"password_file {tmp_path}/users") as mosquitto:
        with Device(f'{mosquitto.table}username = "pi"\npassword = "wrong-horse"\n{ROOM}') as device:
            assert device.failure().endswith("refused the connection: Not authorized")
        with Device(f'{mosquitto.table}username = "pi"\npassword = "right-horse"\n{ROOM}') as device:
            device.wait_for_subscription()
    assert "horse" not in capfd.readouterr().err


def certificate(folder, name, address):
    command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return f"{folder}/{name}"


def test_tls_checks_the_broker_and_can_show_a_certificate(tmp_path):
    server, client = certificate(tmp_path, "server", "127.0.0.1"), certificate(tmp_path, "client", "127.0.0.2")
    settings = "allow_anonymous true\nrequire_certificate true\ncertfile {0}.pem\nkeyfile {0}.key\ncafile {1}.pem"
    identity = f'cert_file = "{client}.pem"\nkey_file = "{client}.key"\n{ROOM}'
    with Mosquitto(tmp_path, settings.format(server, client)) as mosquitto:
        with Device(f'{mosquitto.table}ca_file = "{server}.pem"\n{identity}') as device:
            device.wait_for_subscription()
            payloads = [str(n) * 3000 * (n % 8) + "." for n in range(10)]  # some span several TLS records
            for payload in payloads:
                device.broker.publish("room/a", payload, retain=False)
            assert [values["room/a"] for values in device.values(10)] == payloads
        with Device(mosquitto.table + identity) as device:
            assert "certificate verify failed" in device.failure()
        with Device(mosquitto.table + ROOM) as device:
            assert "does it expect TLS" in device.failure()
        with pytest.raises(ConfigError, match=r"mqtt\.ca_file"):
            Device(f'{mosquitto.table}ca_file = "{tmp_path}/absent.pem"')
    with (
        Mosquitto(tmp_path, settings.format(client, client)) as misnamed,
        Device(f'{misnamed.table}ca_file = "{client}.pem"\n{identity}') as device,
    ):
        assert "mismatch" in device.failure()


def test_a_window_over_a_topic(mosquitto):
    with Device(mosquitto.table + ROOM + 'window = { rate = 2, length = "5s", features = ["mean"] }') as device:
        device.wait_for_subscription()
        mosquitto.publish(*[("room/v", f'{{"x": {n}}}') for n in range(20)])
        assert device.values(2) == [{"room/v.x.mean": 4.5}, {"room/v.x.mean": 14.5}]
