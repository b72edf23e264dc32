"""The agent as a device in Home Assistant, over MQTT."""

from recurra.device.home_assistant.device import HomeAssistant

__all__ = ["HomeAssistant"]
