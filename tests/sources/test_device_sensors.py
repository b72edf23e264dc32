import json
import os

import pytest

from agents import eventually
from device import Device, script, write_tree
from recurra.config.sources import KernelConfig
from recurra.sources.kernel import open_device
from recurra.sources.system import open_system


def reader(root, kind, device):
    return open_device(KernelConfig(type=kind, device=device, root=str(root)))


def test_iio_scales_by_channel_or_by_type(tmp_path):
    write_tree(tmp_path / "bus/iio/devices/iio:device0", {"name": "other", "in_temp_input": 1})
    files = {"name": "imu", "in_accel_x_raw": 100, "in_accel_y_raw": -50, "in_accel_scale": 0.5, "in_accel_y_scale": 2}
    files |= {"in_temp_raw": 10, "in_temp_offset": 5, "in_temp_scale": 100, "in_voltage0_raw": 4, "in_voltage_scale": 3}
    files |= {"in_voltage0-voltage1_raw": 4, "in_voltage-voltage_scale": 7, "out_voltage0_raw": 1}
    files |= {"in_pressure_input": 101.3, "in_pressure_raw": 9, "in_pressure_scale": 9}
    write_tree(tmp_path / "bus/iio/devices/iio:device1", files)
    expected = {"accel_x": 50, "accel_y": -100, "temp": 1500, "voltage0": 12, "voltage0-voltage1": 28}
    assert reader(tmp_path, "iio", "imu")() == expected | {"pressure": 101.3}


def test_hwmon_gives_whole_units_and_skips_a_channel_that_fails(tmp_path):
    files = {"name": "ina219", "temp1_input": 45500, "in0_input": 5100, "fan1_input": 900, "power1_input": 2500000}
    write_tree(tmp_path / "class/hwmon/hwmon3", files | {"temp1_max": 80000, "curr1_input": ""})
    (tmp_path / "class/hwmon/hwmon3/temp2_input").mkdir()
    assert reader(tmp_path, "hwmon", "ina219")() == {"temp1": 45.5, "in0": 5.1, "fan1": 900, "power1": 2.5}


def test_a_wrong_or_shared_name_lists_the_devices(tmp_path):
    write_tree(tmp_path / "class/hwmon", {"hwmon0/name": "nvme", "hwmon1/name": "nvme", "hwmon1/temp1_input": 1000})
    with pytest.raises(OSError, match="it has nvme"):
        reader(tmp_path, "hwmon", "cpu")
    with pytest.raises(OSError, match="one of hwmon0, hwmon1"):
        reader(tmp_path, "hwmon", "nvme")
    assert reader(tmp_path, "hwmon", "hwmon1")() == {"temp1": 1}


def w1_answer(millidegrees, verdict="YES", pad="72 01 4b 46 7f ff 0e 10 57"):
    return f"{pad} : crc=57 {verdict}\n{pad} t={millidegrees}"


def test_one_wire_refuses_stale_and_power_on_values(tmp_path):
    def read(answer):
        write_tree(tmp_path, {"bus/w1/devices/28-01/w1_slave": answer})
        return sensor()["temperature"]

    (tmp_path / "bus/w1/devices/28-01").mkdir(parents=True)
    sensor = reader(tmp_path, "w1", "28-01")
    assert read(w1_answer(-1250)) == -1.25
    for bad in (w1_answer(23125, "NO"), w1_answer(85000), w1_answer(127937), w1_answer(0, pad="00 00 00"), ""):
        with pytest.raises(OSError, match="the sensor"):
            read(bad)
    assert [read(w1_answer(84500)), read(w1_answer(85000))] == [84.5, 85]


def test_a_sensor_that_blocks_stalls_no_other_and_a_late_one_is_found(tmp_path):
    stuck = tmp_path / "bus/w1/devices/28-01/w1_slave"
    stuck.parent.mkdir(parents=True)
    os.mkfifo(stuck)
    source = '[sources.{}]\ntype = "{}"\ndevice = "{}"\nroot = "{}"\ninterval = "10ms"\n'.format
    with Device(source("w", "w1", "28-01", tmp_path) + source("s", "hwmon", "cpu", tmp_path)) as device:
        assert "no device named 'cpu'" in device.failure()
        write_tree(tmp_path / "class/hwmon/hwmon0", {"temp1_input": 50000, "name": "cpu"})
        assert device.values(3) == [{"s.temp1": 50}] * 3
        stuck.write_text("")


def test_the_system_source_skips_its_first_cpu_figure():
    read = open_system()
    first, second = read(), read()
    assert "cpu" not in first
    assert 0 <= second["cpu"] <= 100
    assert 0 < second["memory_free"] <= 100


@pytest.fixture
def termux(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    body = f'echo "$*" >> {tmp_path}/calls; [ "$1" = -c ] && exit; while cat {tmp_path}/output; do sleep 0.02; done'
    script(tmp_path / "termux-sensor", body)
    return '[sources.s]\ntype = "termux"\nsensors = ["accel", "light"]\ninterval = "20ms"'


def test_termux_objects_span_lines_and_the_saver_slows_the_sensor(tmp_path, termux):
    sensors = {"BMI160 Linear Acceleration": {"values": [0, 0, 0]}, "BMI160 Accelerometer": {"values": [0.5, -9.7, 1]}}
    (tmp_path / "output").write_text("{}\n" + json.dumps(sensors | {"TMD Light": {"values": [40]}}, indent=2) + "\n")
    with Device(termux) as device:
        assert device.values(2) == [{"accel.x": 0.5, "accel.y": -9.7, "accel.z": 1, "light": 40}] * 2
        device.inputs.slow_down(4)
        eventually(lambda: "-d 80" in (tmp_path / "calls").read_text())
    assert (tmp_path / "calls").read_text().splitlines() == ["-s accel,light -d 20", "-c", "-s accel,light -d 80", "-c"]


def test_termux_says_that_no_sensor_matches(tmp_path, termux):
    (tmp_path / "output").write_text("No valid sensors were registered!\n")
    with Device(termux) as device:
        assert device.failure() == "termux-sensor said: No valid sensors were registered!"
