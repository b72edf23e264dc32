from recurra.core.labels cimport ClassTable
from recurra.core.mrec cimport MReC


cdef dict summarise(MReC learner, ClassTable classes, int max_bytes, bint active_only)
