cdef class Pipeline:
    cdef public object model
    cdef public object on_answer  # called with the id, prediction, confidence and concept of each row
    cdef public object on_event
    cdef readonly object settings
    cdef readonly object rejected
    cdef readonly dict label_counts  # by what became of the labels
    cdef readonly object stated_time  # of the last row
    cdef readonly object screen
    cdef object apply_screen  # None for the rows of a recording, which its reader has judged
    cdef object respell  # None once no name from the settings can be spelt in another way
    cdef object prepare  # None if rows need no preparing
    cdef set not_features
    cdef tuple text_fields

    cpdef message(self, dict values)
    cpdef row(self, dict values, id=*, label=*)
    cpdef label(self, id, label)
    cpdef learn_remembered(self, id, values, label, row)
    cpdef pass_events(self)
    cdef dict respelt(self, dict values)
    cdef answer(self, dict values, id)
    cdef learn(self, dict values, id, label)
    cdef bint has_no_feature(self, dict values) except -1
