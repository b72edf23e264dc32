cimport cython

from recurra.core.base.arena cimport Part, Table
from recurra.core.base.plan cimport Plan


cdef enum:
    NO_LABEL = -1
    NEW_LABEL = -2


@cython.final
cdef class ClassTable(Part):
    cdef Plan plan
    cdef Table texts  # each label as first given: a letter for its type, then its text
    cdef list labels  # the same, as objects to hand back
    cdef dict by_key  # label_key -> class

    cdef int find(self, object label) except -3
    cdef int vet(self, int found, object label) except -1
    cdef bytes stored_form(self, object label)
    cdef void make_room(self, bytes text) noexcept
    cdef int add(self, bytes text) except -1


cpdef label_key(label)
cdef object parse_label(bytes stored)
