"""What a cell means: a number, a category or nothing."""

from cpython.unicode cimport PyUnicode_AsUTF8
from libc.math cimport isfinite

from recurra.core.base.text cimport folded, hash_text

MISSING_WORDS = ("", "unavailable", "unknown", "null", "n/a", "na", "nan", "inf", "+inf", "-inf", "infinity")

cdef uint64_t[11] missing_hashes = [hash_text(word) for word in MISSING_WORDS]


cdef int read_value(object name, object raw, Value* value) except -1:
    value.kind = MISSING
    if isinstance(raw, str):
        read_word(folded(raw), value)
    elif raw is True or raw is False:
        read_word(category_text(raw), value)
    elif raw is not None:
        try:
            read_number(raw, value)
        except OverflowError:
            pass
        except TypeError:
            raise ValueError(f"{name!r} holds a {type(raw).__name__}, not a number or a category") from None
    return 0


cdef str category_text(object raw):
    return "true" if raw is True else "false" if raw is False else str(folded(raw))


cdef inline void read_number(double number, Value* value) noexcept:
    if isfinite(number):
        value.kind = NUMBER
        value.number = number + 0.0  # -0.0 is 0.0


cdef int read_word(object word, Value* value) except -1:
    cdef int index
    if PyUnicode_AsUTF8(word)[0] in b"+-.0123456789" and "_" not in word:
        try:
            read_number(float(word), value)
            return 0
        except ValueError:
            pass
    value.category = hash_text(word)
    for index in range(<int>(sizeof(missing_hashes) // sizeof(uint64_t))):
        if value.category == missing_hashes[index]:
            return 0
    value.kind = CATEGORY
    return 0
