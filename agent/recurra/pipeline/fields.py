"""Takes out of a row what must never be a feature, and turns its time into context."""

import time
from typing import Any

from recurra.formats.times import Moment, parse_time
from recurra.pipeline.settings import HOUR, WEEKDAY, Settings
from recurra.support.log import warn

_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class Fields:
    def __init__(self, settings: Settings) -> None:
        self._ignored = tuple(settings.ignore or ())
        self._time = settings.time or ""
        self._date_and_clock = settings.time_names() if "," in self._time else []
        self._use_clock = bool(settings.clock_context)
        self.not_features = {*self._ignored, self._time, *self._date_and_clock}

    def prepare(self, values: dict[str, Any]) -> float | None:
        """Change a row in place. Returns the time that it states, in epoch seconds, if it states one."""
        stated = values.pop(self._time, None) if self._time or self._use_clock else None
        if stated is None and self._date_and_clock:
            stated = " ".join(str(values.pop(name, None) or "") for name in self._date_and_clock).strip() or None
        for name in self._ignored:
            values.pop(name, None)
        if stated is not None:
            try:
                moment = stated if type(stated) is Moment else parse_time(stated)
            except ValueError as error:
                # The readings and the label are still good.
                warn("time", f"{self._time}: {error}; the row is taken without it")
            else:
                values[HOUR], values[WEEKDAY] = int(moment.hour), _WEEKDAYS[moment.weekday]
                return moment.epoch
        if self._use_clock:
            now = time.localtime()
            values[HOUR], values[WEEKDAY] = now.tm_hour, _WEEKDAYS[now.tm_wday]
        return None
