import pytest


@pytest.fixture(autouse=True)
def own_agents_only(tmp_path_factory, monkeypatch):
    """A test's commands must find no agent but the test's own, and leave nothing in the user's home."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.delenv("RECURRA_STATE", raising=False)


@pytest.fixture
def mosquitto(tmp_path):
    from device import Mosquitto  # it needs paho, which the emulated CPUs' tests do without

    with Mosquitto(tmp_path) as broker:
        yield broker
