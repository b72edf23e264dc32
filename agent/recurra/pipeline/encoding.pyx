"""Strict JSON, in ASCII, for whatever the agent puts out."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport isfinite
from libc.string cimport memcpy, strlen

from recurra.support.buffer cimport Buffer, claim, contents, release


@cython.final
cdef class OutputLines:
    """Gathers answers and events as JSON lines. An answer is put together from pieces, which `json` is too slow for."""

    cdef Buffer text

    def __dealloc__(self):
        release(&self.text)

    def __bool__(self):
        return self.text.size > 0

    def answer(self, id, prediction, double confidence, concept):
        cdef int thousandths = <int>(min(confidence, 1.0) * 1000 + 0.5) if confidence > 0 else 0
        if id is None:
            self.put(b'{"prediction": ')
        else:
            self.put(b'{"id": ')
            self.put_value(id)
            self.put(b', "prediction": ')
        self.put_value(prediction)
        self.put(b', "confidence": ')
        self.put_digits(thousandths // 1000, 1)
        self.put(b".")
        if thousandths % 10:
            self.put_digits(thousandths % 1000, 3)
        elif thousandths % 100:
            self.put_digits(thousandths % 1000 // 10, 2)
        else:
            self.put_digits(thousandths % 1000 // 100, 1)
        self.put(b', "concept": ')
        self.put_value(concept)
        self.put(b"}\n")

    def event(self, event):
        self.put_value(event)
        self.put(b"\n")

    def take(self):
        data = contents(&self.text)
        self.text.size = 0
        return data

    cdef inline int put(self, const char* text) except -1:
        cdef size_t size = strlen(text)
        memcpy(claim(&self.text, size), text, size)
        return 0

    cdef int put_digits(self, long long number, int least) except -1:
        if number >= 10 or least > 1:
            self.put_digits(number // 10, least - 1)
        claim(&self.text, 1)[0] = c"0" + number % 10
        return 0

    cdef int put_value(self, value) except -1:
        cdef int overflow = 0
        cdef long long number = PyLong_AsLongLongAndOverflow(value, &overflow) if type(value) is int else -1
        cdef Py_ssize_t size
        if number >= 0:
            return self.put_digits(number, 1)
        if type(value) is str and needs_no_escape(value):
            self.put(b'"')
            self.put(PyUnicode_AsUTF8AndSize(value, &size))
            return self.put(b'"')
        if value is None or type(value) is bool:
            return self.put(b"null") if value is None else self.put(b"true") if value else self.put(b"false")
        text = (str(value) if type(value) is int else to_json(value)).encode()
        return self.put(text)


def to_json(value):
    from json import dumps  # a plain stream never needs it

    return dumps(without_nan(value))


cdef bint needs_no_escape(str text):
    cdef Py_UCS4 letter
    for letter in text:
        if letter < 32 or letter > 126 or letter in '"\\':
            return False
    return True


cdef without_nan(value):
    if isinstance(value, dict):
        return {name: without_nan(inner) for name, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [without_nan(inner) for inner in value]
    return None if isinstance(value, float) and not isfinite(value) else value
