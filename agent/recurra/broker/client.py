"""A paho client, with the config's credentials and certificates."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from recurra.config import ConfigError
from recurra.config.agent import MqttConfig
from recurra.support.log import explain

if TYPE_CHECKING:
    from paho.mqtt.client import Client


@contextmanager
def _without_unused_imports() -> Iterator[None]:
    """Each costs megabytes. paho uses hashlib only for WebSockets, and urllib.request only if PySocks is installed.

    It would also load dnspython, which needs the real hashlib, for SRV records that are never looked up here.
    """
    unused = {"hashlib", "dns"} if find_spec("socks") else {"hashlib", "dns", "urllib.request"}
    blanks = {name: ModuleType(name) for name in unused - sys.modules.keys()}
    sys.modules.update(blanks)
    try:
        yield
    finally:
        for name in blanks:
            del sys.modules[name]


def new_client(config: MqttConfig, client_id: str, **options: Any) -> "Client":
    """It is not yet connected."""
    try:
        with _without_unused_imports():
            from paho.mqtt.client import Client
            from paho.mqtt.enums import CallbackAPIVersion
    except ImportError:
        raise ConfigError("needs paho-mqtt 2: pip install 'recurra[mqtt]'", "mqtt") from None
    client = Client(CallbackAPIVersion.VERSION2, client_id, **options)
    _secure(client, config)
    return client


def _secure(client: "Client", config: MqttConfig) -> None:
    try:
        config.host.encode("idna")
    except UnicodeError:
        raise ConfigError("is not a host name", "mqtt", "host") from None
    if config.username:
        password = config.read_password()
        client.username_pw_set(config.username, password.reveal() if password else None)
    if config.tls:
        import ssl

        key = "ca_file"
        try:
            context = ssl.create_default_context(cafile=config.ca_file)
            key = "cert_file"
            if config.cert_file:
                context.load_cert_chain(config.cert_file, config.key_file, password="")  # Never prompt for one.
        except OSError as error:
            raise ConfigError(f"cannot be used: {explain(error)}", "mqtt", key) from None
        client.tls_set_context(context)
