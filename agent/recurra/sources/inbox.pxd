cimport cython


# What a full queue gives up first. A quiet topic's reading outlasts a flood from its neighbour.
cdef enum Rank:
    PLAIN, RARE, LABELLED, LABEL, RANKS


@cython.final
cdef class Inbox:
    cdef readonly dict queues  # by source
    cdef list receipts
    cdef object lock, acquire, release
    cdef object taken          # a condition on the lock, for sources that wait
    cdef int reader, writer    # the pipe holds one byte while `awake`
    cdef bint awake, closed

    cdef put(self, str source, delivery, Rank rank, bint may_wait)
    cdef ring(self)
