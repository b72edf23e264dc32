# The models of one summary, in the form in which they travel. docs/summaries.md describes the tables.
#
# A summary has its own features, classes and frames. `bind` matches them to this device's by name, and a
# feature that this device lacks reads as the sender's mean. Peers' models are never retrained.

cimport cython
from libc.stdint cimport int8_t, int16_t, uint8_t, uint16_t

from recurra.core.base.arena cimport Part, Table
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.scales cimport Scales


cdef enum:
    MAX_MODELS = 8
    MAX_SUMMARY_FEATURES = 255
    LEAF = 255  # in place of a feature
    LEVEL_SHIFT = 5  # a level is a code without its last bits: too coarse to give a reading away
    UNUSED_CLASS = 255


cdef packed struct Split:
    uint8_t feature
    int8_t threshold  # a greater level goes to the second child; the first is the next node
    uint16_t skip  # nodes from here to the second child


cdef packed struct Tip:
    uint8_t feature  # LEAF
    uint8_t best, runner_up  # classes
    uint8_t shares  # theirs, in 15ths: high bits, then low bits


cdef enum Blend:
    LINEAR_SCALE  # of the weights
    LINEAR_WEIGHT  # in the model's mix
    FOREST_WEIGHT
    BLEND_FIELDS


@cython.final
cdef class Peer(Part):
    cdef public int features, classes, models, trees, node_count  # `trees` for each model
    cdef public int name_bytes, label_bytes, context_bytes
    cdef Table names, labels, contexts  # texts, each ended by a NUL
    cdef Table frames  # a row a feature: origin, unit
    cdef Table blends  # a row a model
    cdef Table weights  # signed bytes; a row for each model's each class
    cdef Table biases
    cdef Table roots
    cdef Table nodes

    cdef Table answers  # a row a model: its probabilities for the row last voted on
    cdef int answered  # a bit for each model that gave them
    cdef Table columns  # for each feature: 1 + the local column, or 0
    cdef Table class_map  # for each class: its place among the community's, or UNUSED_CLASS

    cdef list texts(self, Table table)
    cdef int bind(self, FeatureTable local) except -1
    cdef void read(self, const int16_t* codes, const double* readings, Scales scales, int8_t* levels) noexcept
    cdef void predict(self, int model, const int8_t* levels, float* probabilities) noexcept
