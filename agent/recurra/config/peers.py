"""The keys of `[peers]`, and of its two ways to sync."""

from recurra.classifier import MAX_PEER_NAME
from recurra.config import values as check
from recurra.config.section import ConfigError, Section, optional, required, setting

DEFAULT_PORT = 7465
MAX_ADDRESSES = 256

Address = tuple[str, int]


def peer_name(value: object) -> str:
    name = check.name(value)
    if not name.isprintable() or len(name.encode()) > MAX_PEER_NAME:
        raise ValueError(f"must be printable, and at most {MAX_PEER_NAME} bytes long")
    return name


class LanConfig(Section):
    listen = setting(check.address(DEFAULT_PORT), ("0.0.0.0", DEFAULT_PORT))
    addresses = setting(check.list_of(check.address(DEFAULT_PORT), most=MAX_ADDRESSES), ())
    mdns = setting(check.flag, False)


class FleetConfig(Section):
    topic = setting(check.topic, "recurra/fleet")


class PeersConfig(Section):
    key_file = required(check.path)
    name = optional(peer_name)
    interval = setting(check.duration("100ms", "7d"), 900.0)
    max_fetched = setting(check.integer(0, 16), 8)
    share = setting(check.flag, True)
    summary_size = setting(check.size("1KiB", "64KiB"), 16 << 10)
    lan = optional(LanConfig.read)
    mqtt = optional(FleetConfig.read)

    def validate(self) -> None:
        if not (self.lan or self.mqtt):
            raise ConfigError("needs a way to sync: add [peers.lan], [peers.mqtt] or both")
