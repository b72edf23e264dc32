import os
import subprocess
import sys

import pytest

NEW_CLIENT = """
import sys
from recurra.broker.client import new_client
from recurra.config.agent import MqttConfig

new_client(MqttConfig(host="127.0.0.1"), "id")
assert "_hashlib" not in sys.modules
import dns.resolver
"""


@pytest.mark.parametrize("has_socks", [False, True])
def test_the_packages_that_paho_looks_for_may_be_installed(tmp_path, has_socks):
    (tmp_path / "dns").mkdir()
    (tmp_path / "dns/__init__.py").touch()
    (tmp_path / "dns/resolver.py").write_text("import hashlib\nhashlib.sha1")  # as dnspython does on import
    if has_socks:
        (tmp_path / "socks.py").touch()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run([sys.executable, "-c", NEW_CLIENT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
