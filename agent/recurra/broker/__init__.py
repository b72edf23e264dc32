"""The way to an MQTT broker. An agent without one imports none of it."""

from typing import TYPE_CHECKING

from recurra.config import Config

if TYPE_CHECKING:
    from recurra.broker.connection import Broker


def make_broker(config: Config, visitor: bool = False) -> "Broker | None":
    """A visitor never takes the agent's client id, which would throw a running agent off the broker."""
    if config.mqtt is None:
        return None
    from recurra.broker.connection import Broker
    from recurra.broker.identity import lasting_id, visitor_id

    home = config.state or config.file
    if visitor or not (config.mqtt.client_id or home):
        return Broker(config.mqtt, visitor_id(), lasting=False)
    has_labels = any(getattr(source, "label_topic", None) for source in config.sources.values())
    return Broker(config.mqtt, config.mqtt.client_id or lasting_id(home or ""), lasting=has_labels)
