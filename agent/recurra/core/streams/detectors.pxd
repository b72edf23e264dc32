# Change detectors. Each starts afresh at the first value after an alarm.

from libc.stdint cimport int64_t

from recurra.core.streams.windows cimport Summary


cdef class Detector(Summary):
    cdef public bint drift_detected, warning_detected
    cdef public int64_t count  # values since the last start
    cdef public int64_t suspect  # at an alarm: how many of the latest values are thought to follow the change

    cdef bint observe(self, double value) noexcept
    cdef void restart(self) noexcept
    cdef bint test(self, double value) noexcept
