# Notices input unlike anything seen, with no need of labels.
#
# A few prototypes cover all rows so far, to within a radius. The distance between two rows is their largest
# difference in one feature, in deviations, so a single odd sensor stands out among many. A run of rows far
# outside the cover is reported, and then joins it.

cimport cython
from libc.stdint cimport int16_t, int64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.events cimport Events
from recurra.core.base.plan cimport Plan
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.scales cimport Scales


@cython.final
cdef class Novelty(Part):
    cdef Plan plan
    cdef Scales scales
    cdef FeatureTable features
    cdef Events events
    cdef Table prototypes
    cdef public int count
    cdef public int strange_rows  # in a row
    cdef public int64_t quiet_until
    cdef public float radius

    cdef int observe(self, const int16_t* codes) except -1
