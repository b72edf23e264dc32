"""Turns a fast signal's samples into one reading a window."""

cimport cython
from libc.math cimport isnan

from recurra.config.sources import MAX_CHANNELS, STATISTICS
from recurra.core.reading.labels import label_key
from recurra.core.streams.sliding import Window, is_number
from recurra.formats.name_words import has_hint
from recurra.formats.screen import Screen

MAX_OTHER_FIELDS = 256


@cython.final
cdef class Windows:
    """Windows are counted in samples, so a file gives the same features as the live signal did."""

    cdef public int slowdown  # stretches the step only: a slower rate would change what the features mean
    cdef object config, not_channels, screen, window
    cdef object add_sample    # the window's method
    cdef bint is_settled      # the screen will change no channel
    cdef dict channels        # for each: its statistics' names, None for those not wanted, and its bands' names
    cdef dict others          # the last values of the fields that are no channels
    cdef list correlations    # (name, first channel, second channel)
    cdef tuple bands
    cdef object label
    cdef long long size, step
    # Counts of samples since the last restart; -1 for never.
    cdef long long seen, last_window, label_seen, other_label_seen

    def __init__(self, config, not_channels):
        self.slowdown = 1
        self.config, self.not_channels, self.bands = config, not_channels, tuple(config.bands)
        self.screen = Screen([*not_channels, *filter(has_hint, config.channels)], by_name_only=True)
        self.size, self.step = config.samples, config.step_samples
        self.others = {}
        self.use(config.channels)

    cdef use(self, channels):
        config = self.config
        self.channels = {
            channel: (
                [f"{channel}.{kind}" if kind in config.features else None for kind in STATISTICS],
                [f"{channel}.band_{low:g}_{high:g}" for low, high in self.bands],
            )
            for channel in channels
        }
        self.correlations = [
            (f"{first}.{second}.correlation", first, second)
            for first, second in config.correlations
            if first in channels and second in channels
        ]
        self.window = Window(channels, self.size, config.rate)
        self.add_sample, self.is_settled = self.window.add, False
        self.restart()

    def restart(self):
        """After a gap, which no window may straddle."""
        self.window.clear()
        self.seen, self.label = 0, None
        self.last_window = self.label_seen = self.other_label_seen = -1

    def add(self, dict sample not None, label=None):
        """Returns the features and label of the window that this sample completes, if it completes one."""
        if not self.store(sample):
            if not self.seen:
                raise ValueError(f"the reading has none of the window's channels, only {', '.join(sample)[:200]}")
            return None
        if label is not None:
            if self.label is not None and label_key(label) != label_key(self.label):
                self.other_label_seen = self.label_seen
            self.label, self.label_seen = label, self.seen
        self.seen += 1
        if self.seen < self.size:
            return None
        if self.last_window >= 0 and self.seen - self.last_window < self.step * self.slowdown:
            return None
        self.last_window = self.seen
        cdef long long start = self.seen - self.size
        # A window that straddles two labels is an example of neither.
        return self.features(), self.label if self.other_label_seen < start <= self.label_seen else None

    cdef Py_ssize_t store(self, dict sample) except -1:
        """Returns how many channels the sample has."""
        cdef Py_ssize_t found = self.add_sample(sample) if self.is_settled else 0
        if found < len(sample):
            self.screen.apply(sample)
            for name, value in sample.items():
                if name not in self.channels:
                    self.sort_field(name, value)
            if not self.is_settled:  # as also after a new channel, which starts a new window
                found = self.add_sample(sample)
                self.is_settled = self.screen.passes(self.channels)
        return found

    cdef sort_field(self, name, value):
        """A new number becomes a channel, unless the channels are listed. Any other field passes on its last value."""
        may_join = not self.config.channels and len(self.channels) < MAX_CHANNELS
        if may_join and name not in self.not_channels and is_number(value):
            self.others.pop(name, None)
            self.use([*self.channels, name])
        elif len(self.others) < MAX_OTHER_FIELDS or name in self.others:
            self.others[name] = value

    cdef dict features(self):
        cdef dict values = self.others
        self.others = {}
        for channel, (statistics, bands) in self.channels.items():
            put_known(values, statistics, self.window.statistics(channel))
            if bands:
                put_known(values, bands, self.window.band_energies(channel, self.bands))
        for name, first, second in self.correlations:
            put_known(values, [name], (self.window.correlation(first, second),))
        return values


cdef put_known(dict values, list names, numbers):
    cdef Py_ssize_t place = 0
    for number in numbers:
        if names[place] is not None and not isnan(<double>number):
            values[names[place]] = number
        place += 1
