from recurra.core.mrec cimport MReC


cdef list park(MReC learner)
cdef int unpark(MReC learner, MReC earlier, list ids) except -1
