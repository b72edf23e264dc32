"""The agent's one TOML file: read strictly, with every default beside its key."""

from recurra.config.agent import Config, load_config
from recurra.config.section import ConfigError
from recurra.config.values import parse_duration

__all__ = ["Config", "ConfigError", "load_config", "parse_duration"]
