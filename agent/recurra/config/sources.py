"""The keys of `[sources.NAME]`: those that all types share, then each type's own."""

from recurra.config import values as check
from recurra.config.section import ConfigError, Section, checked, optional, required, setting, table, table_of

STATISTICS = ("mean", "deviation", "min", "max", "slope")
MAX_WINDOW_SAMPLES = 16384
MAX_CHANNELS = 32


class WindowConfig(Section):
    rate = required(check.number(0.001, 100_000))
    length = required(check.duration())
    step = setting(check.duration(), 0.0)
    channels = setting(check.list_of(check.name, 1, MAX_CHANNELS), ())
    features = setting(check.list_of(check.choice(*STATISTICS)), STATISTICS)
    correlations = setting(check.list_of(check.list_of(check.name, 2, 2), most=64), ())
    bands = setting(check.list_of(check.list_of(check.number(0, 50_000), 2, 2), most=32), ())

    @property
    def samples(self) -> int:
        return round(self.rate * self.length)

    @property
    def step_samples(self) -> int:
        return max(1, round(self.rate * self.step))

    def validate(self) -> None:
        self.step = self.step or self.length
        if not 2 <= self.samples <= MAX_WINDOW_SAMPLES:
            raise ConfigError(f"holds {self.samples} samples; it must hold from 2 to {MAX_WINDOW_SAMPLES}", "length")
        for low, high in self.bands:
            if not low < high <= self.rate / 2:
                raise ConfigError(f"[{low:g}, {high:g}] must rise, and end by half the rate", "bands")
            if (high - low) * self.samples < self.rate:
                finest = self.rate / self.samples
                raise ConfigError(f"[{low:g}, {high:g}] is finer than this window resolves ({finest:g} Hz)", "bands")
        for pair in self.correlations:
            if self.channels and not set(pair) <= set(self.channels):
                raise ConfigError(f"{list(pair)} must name two of the channels", "correlations")
        if not (self.features or self.correlations or self.bands):
            raise ConfigError("asks for no features, correlations or bands")


class SourceConfig(Section):
    live = True  # It cannot be made to wait, so its readings are shed when the learner falls behind.

    type = required(check.name)
    max_age = setting(check.duration_or_never, 0.0)
    prefix = optional(check.text)
    fields = optional(table_of(check.name))
    merge = setting(check.flag, False)
    id = setting(check.text, "id")
    label = setting(check.text, "label")
    hold_label = setting(check.flag, False)
    label_last = optional(check.duration())
    window = optional(WindowConfig.read)

    def period(self) -> float:
        """Seconds between readings where the agent sets the pace, else 0."""
        return self.window.step if self.window else getattr(self, "interval", None) or 0.0

    def validate(self) -> None:
        self.max_age = self.max_age or max(600.0, 3 * self.period())
        if self.max_age < self.period():
            raise ConfigError(f"is shorter than the {self.period():g} s between readings", "max_age")
        if self.fields is not None and self.prefix is not None:
            raise ConfigError("has no effect, since `fields` gives the whole names", "prefix")
        interval = getattr(self, "interval", None)
        if self.window and interval and abs(self.window.rate * interval - 1) > 0.05:
            raise ConfigError(f"must match the interval, which gives {1 / interval:g} a second", "window", "rate")


class LinesConfig(SourceConfig):
    live = False

    format = setting(check.choice("json", "csv"), "json")
    columns = setting(check.list_of(check.name, 1), ())
    delimiter = setting(check.choice(",", ";", "\t", " ", "|"), ",")

    def validate(self) -> None:
        super().validate()
        if self.columns and self.format != "csv":
            raise ConfigError('needs format = "csv"', "columns")
        if len(set(self.columns)) < len(self.columns):
            raise ConfigError("names a column twice", "columns")


class FileConfig(LinesConfig):
    path = required(check.path)
    from_start = setting(check.flag, False)


class CommandConfig(LinesConfig):
    command = required(check.command)
    interval = optional(check.duration("10ms"))
    timeout = setting(check.duration_or_never, 0.0)

    def validate(self) -> None:
        super().validate()
        self.timeout = self.timeout or (30.0 if self.interval else 600.0)


class SerialConfig(LinesConfig):
    live = True

    port = required(check.path)
    baud = setting(check.integer(50, 12_000_000), 115200)
    timeout = setting(check.duration_or_never, 600.0)

    def validate(self) -> None:
        super().validate()
        if self.format == "csv" and not self.columns:
            raise ConfigError("is required for CSV, since a port may be opened after its header has passed", "columns")


class BoardConfig(SourceConfig):
    port = optional(check.path)
    baud = setting(check.integer(50, 12_000_000), 115200)
    listen = optional(check.address())
    key_file = optional(check.path)
    summary_size = setting(check.size("1KiB", "8KiB"), 4 << 10)
    summary_interval = setting(check.duration("1s"), 600.0)

    def validate(self) -> None:
        super().validate()
        if bool(self.port) == bool(self.listen):
            raise ConfigError("needs either `port` for USB, or `listen` for UDP")
        if bool(self.key_file) != bool(self.listen):
            raise ConfigError("is required with `listen`" if self.listen else "has no effect on USB", "key_file")


class MqttSourceConfig(SourceConfig):
    topics = setting(check.list_of(check.topic_filter), ())
    label_topic = optional(check.topic)
    merge = setting(check.flag, True)

    def validate(self) -> None:
        super().validate()
        if not self.topics and not self.label_topic:
            raise ConfigError("needs `topics` or a `label_topic`")


class PolledConfig(SourceConfig):
    interval = setting(check.duration(), 10.0)


class KernelConfig(PolledConfig):
    device = required(check.name)
    root = setting(check.path, "/sys")


class TermuxConfig(SourceConfig):
    sensors = required(check.list_of(check.name, 1, 16))
    interval = setting(check.duration(), 1.0)
    timeout = setting(check.duration_or_never, 30.0)


TYPES: dict[str, type[SourceConfig]] = {
    "stdin": LinesConfig,
    "file": FileConfig,
    "command": CommandConfig,
    "serial": SerialConfig,
    "board": BoardConfig,
    "mqtt": MqttSourceConfig,
    "iio": KernelConfig,
    "hwmon": KernelConfig,
    "w1": KernelConfig,
    "termux": TermuxConfig,
    "system": PolledConfig,
}


def read_source(value: object) -> SourceConfig:
    keys = table(value)
    if "type" not in keys:
        raise ConfigError(f"is required; one of: {', '.join(TYPES)}", "type")
    return TYPES[checked("type", check.choice(*TYPES), keys["type"])].read(keys)
