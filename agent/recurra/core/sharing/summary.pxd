from recurra.core.learners.mrec cimport MReC
from recurra.core.reading.labels cimport ClassTable


cdef dict summarise(MReC learner, ClassTable classes, int max_bytes, bint active_only)
