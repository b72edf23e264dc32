"""The whole file: its top-level keys, its smaller tables, and the checks that span tables."""

import os

from recurra.classifier import MAX_CONTEXT
from recurra.config import values as check
from recurra.config.peers import PeersConfig
from recurra.config.section import ConfigError, Section, optional, required, setting, table_of
from recurra.config.sources import read_source
from recurra.config.strategy import StrategyConfig
from recurra.core.learners.options import parse_learner

MAX_FILE_BYTES = 1 << 20


class HistoryConfig(Section):
    max_age = setting(check.duration("1s", "365d"), 86400.0)
    max_size = setting(check.size("64KiB", "64GiB"), 64 << 20)


class ControlConfig(Section):
    socket = optional(check.path)
    group = optional(check.name)


class MqttConfig(Section):
    host = required(check.name)
    port = setting(check.integer(1, 65535), 0)
    username = optional(check.name)
    password = optional(check.secret)
    password_file = optional(check.path)
    password_env = optional(check.name)
    tls = optional(check.flag)
    ca_file = optional(check.path)
    cert_file = optional(check.path)
    key_file = optional(check.path)
    client_id = optional(check.name)

    def validate(self) -> None:
        if "/" in self.host or "@" in self.host or self.host.count(":") == 1:
            raise ConfigError("must be a bare name or address; the port and user have keys of their own", "host")
        passwords = [key for key in ("password", "password_file", "password_env") if getattr(self, key)]
        if len(passwords) > 1:
            raise ConfigError(f"give only one of {' and '.join(passwords)}")
        if passwords and not self.username:
            raise ConfigError("is required with a password", "username")
        if self.key_file and not self.cert_file:
            raise ConfigError("is required with a key_file", "cert_file")
        certificates = bool(self.ca_file or self.cert_file)
        if self.tls is False and certificates:
            raise ConfigError("is false, so the certificate files would not be used", "tls")
        if self.tls is None:
            self.tls = certificates or self.port == 8883
        self.port = self.port or (8883 if self.tls else 1883)

    def read_password(self) -> check.Secret | None:
        """Read only on connecting, so that someone who may not read the secret can still run `recurra status`."""
        if self.password_env:
            if self.password_env not in os.environ:
                raise ConfigError("names a variable that is not set", "mqtt", "password_env")
            return check.Secret(os.environ[self.password_env])
        if self.password_file:
            try:
                return check.Secret(_read_text(self.password_file).rstrip("\r\n"))
            except ValueError as error:
                raise ConfigError(str(error), "mqtt", "password_file") from None
        return self.password


class RowsConfig(Section):
    every = optional(check.duration())
    trigger = setting(check.list_of(check.name, 1), ())

    def validate(self) -> None:
        if self.every and self.trigger:
            raise ConfigError("give only one of every and trigger")


class DecisionConfig(Section):
    min_confidence = setting(check.number(0, 1), 0.0)
    debounce = setting(check.duration("0s", "1d"), 0.0)
    costs = optional(table_of(check.number(1e-6, 1e6)))


class AskingConfig(Section):
    per_day = required(check.integer(1, 1000))
    between = optional(check.hours)


class MqttOutputConfig(Section):
    topic = required(check.topic)
    every_row = setting(check.flag, True)
    home_assistant = setting(check.flag, False)
    discovery_prefix = setting(check.topic, "homeassistant")


class CommandOutputConfig(Section):
    command = required(check.command)
    timeout = setting(check.duration(high="1h"), 30.0)


class OutputsConfig(Section):
    stdout = setting(check.flag, True)
    mqtt = optional(MqttOutputConfig.read)
    command = optional(CommandOutputConfig.read)


class Config(Section):
    file: str | None = None  # Where it was loaded from; not a key.

    state = optional(check.path)
    budget = setting(check.size("64KiB", "1GiB"), 2 << 20)
    learner = setting(check.name, "mrec")
    seed = setting(check.integer(0, 2**63 - 1), 0)
    context = setting(check.list_of(check.name, most=MAX_CONTEXT), ())
    text = setting(check.list_of(check.name), ())
    ignore = setting(check.list_of(check.name), ())
    time = optional(check.name)
    time_context = setting(check.flag, False)
    save_interval = setting(check.duration("100ms", "7d"), 900.0)
    history = setting(HistoryConfig.read, HistoryConfig)
    control = setting(ControlConfig.read, ControlConfig)
    mqtt = optional(MqttConfig.read)
    sources = setting(table_of(read_source), dict)
    rows = setting(RowsConfig.read, RowsConfig)
    decision = setting(DecisionConfig.read, DecisionConfig)
    asking = optional(AskingConfig.read)
    outputs = setting(OutputsConfig.read, OutputsConfig)
    strategy = setting(StrategyConfig.read, StrategyConfig)
    peers = optional(PeersConfig.read)

    def __init__(self, /, **values: object) -> None:
        try:
            super().__init__(**values)
        except ConfigError as error:
            # In TOML a key belongs to the table above it, so one added at the end of a file lands in the last table.
            if error.problem.startswith("unknown key") and error.keys[-1] in self.settings():
                advice = "unknown key; it belongs at the top of the file, above the first [table]"
                raise ConfigError(advice, *error.keys) from None
            raise

    def validate(self) -> None:
        try:
            learner, _ = parse_learner(self.learner)
        except ValueError as error:
            raise ConfigError(str(error), "learner") from None
        if learner != "mrec" and (self.peers or self.text):
            raise ConfigError(f"only mrec can {'use [peers]' if self.peers else 'read text'}", "learner")
        types = [source.type for source in self.sources.values()]
        for single in ("stdin", "termux"):
            if types.count(single) > 1:
                raise ConfigError(f"only one source can be of type {single}", "sources")
        if not self.mqtt and ("mqtt" in types or self.outputs.mqtt):
            raise ConfigError("an MQTT source or output needs this table, with the broker's host", "mqtt")
        if not self.mqtt and self.peers and self.peers.mqtt:
            raise ConfigError("[peers.mqtt] needs this table, with the broker's host", "mqtt")
        for name in self.rows.trigger:
            if name not in self.sources:
                raise ConfigError(
                    f"{name!r} is not a source; {check.suggestion(name, self.sources)}", "rows", "trigger"
                )
        if (self.time or self.time_context) and len(self.context) > MAX_CONTEXT - 2:
            problem = f"can have at most {MAX_CONTEXT - 2} names, since the hour and the weekday take two places"
            raise ConfigError(problem, "context")
        self._name_features()

    def _name_features(self) -> None:
        """Gives each source its prefix, so that no source's values overwrite another's."""
        with_readings = {name: source for name, source in self.sources.items() if getattr(source, "topics", True)}
        owners: dict[tuple[str, str], str] = {}
        for name, source in with_readings.items():
            if source.prefix is None:
                source.prefix = f"{name}." if len(with_readings) > 1 and source.fields is None else ""
            claims = [("field", field) for field in source.fields or ()] or [("prefix", source.prefix)]
            for claim in claims:
                if owners.setdefault(claim, name) != name:
                    raise ConfigError(f"{claim[0]} {claim[1]!r} is also that of {owners[claim]!r}", "sources", name)


def _read_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text") from None
    if len(content) > MAX_FILE_BYTES:
        raise ValueError("is larger than 1 MiB")
    return content


def load_config(path: str | os.PathLike[str]) -> Config:
    import tomllib

    try:
        config = Config.read(tomllib.loads(_read_text(os.fspath(path))))
    except ValueError as error:
        raise ConfigError(f"{path}: {error}") from None
    except RecursionError:
        raise ConfigError(f"{path}: is nested too deeply") from None
    config.anchor_paths(os.path.dirname(os.path.abspath(path)))
    config.file = os.path.abspath(path)
    return config
