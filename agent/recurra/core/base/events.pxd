cimport cython

from recurra.core.base.plan cimport Plan


@cython.final
cdef class Events:
    cdef Plan plan
    cdef list queue

    cdef int emit(self, str name, dict evidence) except -1
