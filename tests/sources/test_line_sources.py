import os
import pty
import subprocess
import sys
import tty

import pytest

from agents import eventually
from device import Device, has_ended, parse, script
from recurra.rows import Label, Rejected
from recurra.sources.feed import Feed
from recurra.sources.inbox import Inbox
from recurra.sources.sampling import sample_sources
from recurra.sources.source import Source, Stopped


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def file_source(path, more=""):
    return f'[sources.s]\ntype = "file"\npath = "{path}"\n{more}'


def command_source(path, more=""):
    return f'[sources.s]\ntype = "command"\ncommand = ["{path}"]\n{more}'


def test_stdin_is_read_to_its_end_with_only_its_own_modules():
    program = """
import select, sys
from recurra.config import Config
from recurra.sources import Inputs
inputs = Inputs(Config(sources={"s": {"type": "stdin"}}), None)
inputs.start()
while not inputs.finished:
    select.select([inputs], [], [])
    for item in inputs.take(0):
        print(type(item).__name__, item[0])
assert not {"paho", "serial", "subprocess", "psutil", "ssl", "numpy"} & set(sys.modules)
"""
    lines = b'{"a": {"b": 1}}\n{"a\n{"id": 1, "label": "x"}\n{"c": 2}'
    output = subprocess.run([sys.executable, "-c", program], input=lines, capture_output=True, check=True, timeout=30)
    assert output.stdout.decode().splitlines() == ["Row {'a.b': 1}", "Rejected s", "Label x", "Row {'c': 2}"]


def test_a_file_is_followed_from_its_last_whole_line(tmp_path):
    log = tmp_path / "log"
    log.write_text('{"n": 0}\n{"n"')
    with Device(file_source(log)) as device:
        append(log, ': 1}\n{"label": "x"}\n')
        row, label = device.take(2)
    assert (row.values, label) == ({"n": 1}, Label("x", source="s"))


def test_a_file_that_appears_then_rotates_then_is_rewritten(tmp_path):
    log, old = tmp_path / "log", tmp_path / "log.1"
    with Device(file_source(log)) as device:
        assert "No such file" in device.failure()
        append(log, '{"n": 1}\n')
        assert device.values() == [{"n": 1}]
        log.rename(old)
        log.touch()
        append(old, '{"n": 2}\n')
        assert device.values() == [{"n": 2}]
        append(old, '{"n": 3}')
        append(log, '{"n": 4}\n')
        assert device.values(2) == [{"n": 3}, {"n": 4}]
        log.write_text('{"n": 5}\n{"n": 6}\n')
        assert device.values(2) == [{"n": 5}, {"n": 6}]
        log.write_text('{"n":7}\n')
        assert device.values() == [{"n": 7}]


def test_a_csv_file_keeps_its_header(tmp_path):
    log = tmp_path / "log"
    log.write_bytes("\ufeffco2; door;label\r\n1;old;\r\n".encode())
    with Device(file_source(log, 'format = "csv"\ndelimiter = ";"')) as device:
        append(log, '612;"half; open";empty\r\nco2;door;label\n7\n;shut;\n')
        labelled, short, partial = device.take(3)
    assert labelled[:3] == ({"co2": "612", "door": "half; open"}, None, "empty")
    assert short == Rejected("s", "the line has 1 cells, but there are 3 columns")
    assert partial.values == {"door": "shut"}


@pytest.mark.parametrize(("header", "advice"), [("1,2", "`columns`"), ("a;b", "`delimiter`"), ("a,a", "twice")])
def test_a_line_that_cannot_be_a_header(tmp_path, header, advice):
    (tmp_path / "log").write_text(header + "\n")
    with Device(file_source(tmp_path / "log", 'format = "csv"\nfrom_start = true')) as device:
        assert advice in device.take()[0].reason


def test_a_file_waits_for_the_learner_and_loses_nothing(tmp_path):
    (tmp_path / "log").write_text("".join(f'{{"n": {n}}}\n' for n in range(10_000)))
    with Device(file_source(tmp_path / "log", "from_start = true")) as device:
        eventually(lambda: device.status()["readings"] > 128)
        assert device.status()["readings"] < 200
        assert [values["n"] for values in device.values(10_000)] == list(range(10_000))
        assert device.status()["shed"] == 0


def test_a_command_that_crashes_is_started_again_without_its_cut_line(tmp_path):
    command = script(tmp_path / "c", r"printf '21.5\n2'; exit 3")
    with Device(command_source(command, 'format = "csv"\ncolumns = ["t"]')) as device:
        assert device.values(2) == [{"t": "21.5"}] * 2
        assert "ended with status 3" in device.failure()


def test_a_command_at_an_interval(tmp_path):
    command = script(tmp_path / "c", """printf '{"pid": %d}' $$""")
    with Device(command_source(command, 'interval = "10ms"')) as device:
        assert len({values["pid"] for values in device.values(3)}) == 3
        assert device.status()["failures"] == 0


def test_a_hung_command_is_killed_with_its_children_and_stalls_nothing(tmp_path):
    command = script(tmp_path / "c", f"sleep 600 & echo $! >> {tmp_path}/pids; wait")
    others = 'timeout = "300ms"\n[sources.t]\ntype = "system"\ninterval = "20ms"'
    with Device(command_source(command, others)) as device:
        assert all("t.memory_free" in values for values in device.values(5))
        assert "nothing came" in device.failure()
    eventually(lambda: all(map(has_ended, (tmp_path / "pids").read_text().split())))


def test_retries_back_off_to_a_limit():
    config, pauses = parse('[sources.s]\ntype = "stdin"'), []

    class Broken(Source):
        def read(self):
            raise RuntimeError("a driver's own error")

        def sleep(self, seconds):
            pauses.append(seconds)
            if len(pauses) == 9:
                raise Stopped

    source = Broken(Feed("s", config, Inbox(["s"])))
    source.start()
    source.join(30)
    source.stop()
    assert pauses == [0.5, 1, 2, 4, 8, 16, 32, 60, 60]


@pytest.mark.parametrize(("may_slow", "expected"), [(True, [1, 5]), (False, [1, 2])])
def test_the_saver_stretches_the_interval(may_slow, expected):
    source, pauses = Source(Feed("s", parse('[sources.s]\ntype = "stdin"'), Inbox(["s"]))), []
    source.sleep = pauses.append
    ticks = source.ticks(1000, may_slow)
    next(ticks), next(ticks)
    source.slowdown = 4
    next(ticks)
    assert [round(pause / 1000) for pause in pauses] == expected


def plug_in(link):
    board, port = pty.openpty()
    tty.setraw(port)
    link.unlink(missing_ok=True)
    link.symlink_to(os.ttyname(port))
    os.close(port)
    return board


def send_until_heard(board, device, line):
    before = device.status()["readings"]
    eventually(lambda: os.write(board, line) and device.status()["readings"] > before)


def test_a_serial_port_through_noise_and_unplugging(tmp_path):
    board = plug_in(tmp_path / "tty")
    text = f'[sources.s]\ntype = "serial"\nport = "{tmp_path}/tty"\nformat = "csv"\ncolumns = ["t", "h"]'
    with Device(text) as device:
        # Each write ends in the middle of a line, so the port is opened in the middle of one.
        send_until_heard(board, device, b"1.5,40\r\n2")
        assert device.values() == [{"t": "21.5", "h": "40"}]
        assert "in use" in sample_sources(parse(text))[0].error
        os.write(board, b"\xff\xfe\n")
        while not isinstance(item := device.take()[0], Rejected):
            assert item.values == {"t": "21.5", "h": "40"}
        os.close(board)
        assert device.failure()
        board = plug_in(tmp_path / "tty")
        send_until_heard(board, device, b"7,8\n")
        assert device.values() == [{"t": "7", "h": "8"}]
    os.close(board)


def test_a_fast_serial_signal_gives_one_joined_row_a_window(tmp_path):
    command = script(tmp_path / "c", """echo '{"rpm": 900}'; sleep 600""")
    board = plug_in(tmp_path / "tty")
    serial = f'[sources.v]\ntype = "serial"\nport = "{tmp_path}/tty"\nwindow = {{ rate = 1000, length = "100ms" }}'
    with Device(command_source(command, serial)) as device:
        eventually(lambda: device.status()["readings"])
        eventually(lambda: os.write(board, b"?\n") and device.status("v")["rejected"])
        os.write(board, b"".join(b'{"x": %d}\n' % n for n in range(200)))
        rows = []
        while len(rows) < 2:
            rows += [item.values for item in device.take() if not isinstance(item, Rejected)]
    os.close(board)
    assert [(row["s.rpm"], row["v.x.mean"], row["v.x.slope"]) for row in rows] == [
        (900, 49.5, 1000),
        (900, 149.5, 1000),
    ]


def test_check_shows_a_reading_or_the_reason_for_none(tmp_path):
    (tmp_path / "log").write_text('{"n": 1}\n{"n": 2}\n')
    text = file_source(tmp_path / "log")
    text += f'[sources.misspelt]\ntype = "file"\npath = "{tmp_path}/log"\nfields = {{ m = "m" }}\n'
    text += f'[sources.absent]\ntype = "command"\ncommand = ["{tmp_path}/nothing"]\n'
    text += '[sources.silent]\ntype = "command"\ncommand = ["sleep", "600"]\n'
    found, misspelt, absent, silent = sample_sources(parse(text), timeout=1)
    assert found == ("s", {"s.n": 2}, None)
    assert misspelt.error.endswith("these came: n")
    assert "No such file" in absent.error
    assert silent.error == "no reading came in time"
