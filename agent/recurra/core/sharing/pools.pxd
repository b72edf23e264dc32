# Coll-Stream: every peer model's record on local labels, and the two ways in which their votes are pooled.
#
# The regional pool selects and weights each model by its accuracy in the row's region, a cell of a grid over
# the most useful features. The tracking pool follows the model that fits the latest labels or the context,
# which suits peers that each know one concept.

cimport cython
from libc.stdint cimport int16_t, int64_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan
from recurra.core.learners.mrec cimport MReC
from recurra.core.reading.context cimport Stamp
from recurra.core.sharing.peer cimport MAX_MODELS, Peer


cdef enum:
    MAX_PEERS = 16
    MAX_GRID_FEATURES = 4


cdef struct Record:
    float belief  # that the model is the one in force
    float right, total  # these counts fade
    float[1 << MAX_GRID_FEATURES] region_right, region_total


@cython.final
cdef class Pools(Part):
    cdef Plan plan
    cdef MReC learner
    cdef list peers  # a Peer for each slot; a free one has no models
    cdef Table records  # a row for each slot's each model
    cdef Table marks  # for each of those rows: the context values of its model
    cdef Table grid  # the columns that divide the regions
    cdef Table last_stamp  # of the last label
    cdef public int slots
    cdef public int granularity  # features in the grid
    cdef public int64_t gridded_labels
    cdef public float unmatched  # the belief that no model is in force

    cdef int open_slots(self, int slots) except -1
    cdef int rescore(self, Peer peer, Record* records) except -1
    cdef float vote(
        self, const int16_t* codes, const double* readings, bint same_row, const Stamp* stamp, int classes, int label,
        float* regional, float* tracking
    ) except -1
    cdef int review_grid(self) except -1

    cdef inline Record* record(self, int slot, int model) noexcept:
        return <Record*>self.records.f32(slot * MAX_MODELS + model)


cdef float accuracy(const Record* record) noexcept
