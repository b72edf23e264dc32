from recurra.core.learners.mrec cimport MReC


cdef list idle_ids(MReC learner)
cdef int park(MReC learner) except -1
cdef int unpark(MReC learner, MReC earlier, list ids) except -1
