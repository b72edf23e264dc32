from libc.stdint cimport uint64_t


cdef enum ValueKind:
    MISSING
    NUMBER
    CATEGORY


cdef struct Value:
    ValueKind kind
    double number
    uint64_t category  # hash of its folded text


cdef int read_value(object name, object raw, Value* value) except -1
cdef str category_text(object raw)
