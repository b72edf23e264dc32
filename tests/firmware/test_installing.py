"""`recurra-host board`, through the real mpremote, to MicroPython's REPL on a pty."""

import os
import subprocess
import tty

import pytest

from boards import FIRMWARE, micropython
from recurra_host.board import main


def test_it_installs_twice_and_keeps_what_was_on_the_board(tmp_path):
    flash, key = tmp_path / "flash", tmp_path / "key"
    flash.mkdir()
    (flash / "main.py").write_text("someone's own")
    (flash / "labels.bin").write_text("waiting")
    for example, options in ("room.py", []), ("pump.py", ["--key-file", str(key)]):
        wire, port = os.openpty()
        tty.setraw(port)
        with subprocess.Popen(micropython(), cwd=flash, stdin=wire, stdout=wire, stderr=wire) as board:
            try:
                main([str(FIRMWARE / "examples" / example), "--port", os.ttyname(port), *options])
            finally:
                board.kill()
                os.close(wire)
                os.close(port)
        assert (flash / "config.py").read_text() == (FIRMWARE / "examples" / example).read_text()
    for source in [FIRMWARE / "main.py", *FIRMWARE.glob("recurra_node/*.py")]:
        assert (flash / source.relative_to(FIRMWARE)).read_bytes() == source.read_bytes()
    assert (flash / "board.key").read_text() == key.read_text()
    assert key.stat().st_mode & 0o077 == 0
    assert (flash / "main.py.before").read_text() == "someone's own"
    assert (flash / "labels.bin").read_text() == "waiting"


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("settings = Settings(rate=1", "line 1"),
        ("budget = '2MiB'", "not a board's config"),
        ("settings = Settings(agent=('192.0.2.1', 7071))", "needs --key-file"),
        ("settings = Settings(rate=1)", "mpremote failed"),
    ],
)
def test_mistakes_get_a_message(tmp_path, config, message):
    (tmp_path / "config.py").write_text(config)
    with pytest.raises((ValueError, OSError), match=message):
        main([str(tmp_path / "config.py"), "--port", str(tmp_path / "no port")])
