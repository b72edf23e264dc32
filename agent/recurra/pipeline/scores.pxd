cimport cython


@cython.final
cdef class Scoreboard:
    cdef Py_ssize_t max_classes
    cdef object recent  # a deque of the last outcomes, or None if all are counted
    cdef dict counts  # by outcome
    cdef dict names  # by class
    cdef dict keys  # label_key of the labels seen lately
    cdef dict revealed  # how many labels of each class the baselines have had
    cdef object majority
    cdef object last

    cpdef key(self, label)
    cpdef tuple guess(self, prediction)
    cpdef score(self, tuple guess, truth)
    cpdef reveal(self, truth)
    cdef key_of(self, label)
    cdef outcomes(self)
