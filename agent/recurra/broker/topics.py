"""The topics on which the agent answers. Its sources must know them too, so as never to learn from them."""

from recurra.config.agent import MqttOutputConfig

LEAVES = ("state", "prediction", "event", "availability", "details")


def output_topics(config: MqttOutputConfig | None) -> dict[str, str]:
    """By their last level."""
    return {leaf: f"{config.topic.rstrip('/')}/{leaf}" for leaf in LEAVES} if config else {}
