"""Turns a fast signal's samples into one reading a window."""

from collections.abc import Collection
from math import isnan

from recurra.config.sources import MAX_CHANNELS, STATISTICS, WindowConfig
from recurra.core.reading.labels import label_key
from recurra.core.streams.sliding import Window, is_number
from recurra.formats.name_words import has_hint
from recurra.formats.screen import Screen
from recurra.rows.items import Values

MAX_OTHER_FIELDS = 256


class Windows:
    """Windows are counted in samples, so a file gives the same features as the live signal did."""

    def __init__(self, config: WindowConfig, not_channels: Collection[str]) -> None:
        self.slowdown = 1  # Stretches the step only: a slower rate would change what the features mean.
        self._config = config
        self._not_channels = not_channels
        self._screen = Screen([*not_channels, *filter(has_hint, config.channels)], by_name_only=True)
        self._size = config.samples
        self._step = config.step_samples
        self._use(config.channels)
        self._others: Values = {}

    def _use(self, channels: Collection[str]) -> None:
        self._channels = dict.fromkeys(channels)
        self._window = Window(channels, self._size, self._config.rate)
        self.restart()

    def restart(self) -> None:
        """After a gap, which no window may straddle."""
        self._window.clear()
        self._seen = 0
        self._last_window = -1
        self._label: object = None
        self._label_seen = self._other_label_seen = -1

    def add(self, sample: Values, label: object = None) -> tuple[Values, object] | None:
        """Returns the features and label of the window that this sample completes, if it completes one."""
        self._screen.apply(sample)
        if not sample.keys() <= self._channels.keys():
            self._sort_fields(sample)
        if not self._window.add(sample):
            if not self._seen:
                raise ValueError(f"the reading has none of the window's channels, only {', '.join(sample)[:200]}")
            return None
        if label is not None:
            if self._label is not None and label_key(label) != label_key(self._label):
                self._other_label_seen = self._label_seen
            self._label, self._label_seen = label, self._seen
        self._seen += 1
        if self._seen < self._size:
            return None
        if self._last_window >= 0 and self._seen - self._last_window < self._step * self.slowdown:
            return None
        self._last_window = self._seen
        start = self._seen - self._size
        # A window that straddles two labels is an example of neither.
        return self._features(), self._label if self._other_label_seen < start <= self._label_seen else None

    def _sort_fields(self, sample: Values) -> None:
        """A new number becomes a channel, unless the channels are listed. Any other field passes on its last value."""
        for name, value in sample.items():
            if name in self._channels:
                continue
            may_join = not self._config.channels and len(self._channels) < MAX_CHANNELS
            if may_join and name not in self._not_channels and is_number(value):
                self._others.pop(name, None)
                self._use([*self._channels, name])
            elif len(self._others) < MAX_OTHER_FIELDS or name in self._others:
                self._others[name] = value

    def _features(self) -> Values:
        config, window = self._config, self._window
        numbers: dict[str, float] = {}
        for channel in self._channels:
            statistics = dict(zip(STATISTICS, window.statistics(channel), strict=True))
            for feature in config.features:
                numbers[f"{channel}.{feature}"] = statistics[feature]
            if config.bands:
                for (low, high), energy in zip(config.bands, window.band_energies(channel, config.bands), strict=True):
                    numbers[f"{channel}.band_{low:g}_{high:g}"] = energy
        for first, second in config.correlations:
            if first in self._channels and second in self._channels:
                numbers[f"{first}.{second}.correlation"] = window.correlation(first, second)
        others, self._others = self._others, {}
        return others | {name: number for name, number in numbers.items() if not isnan(number)}
