# Reads a plain number such as -12.5e3. Every scan relies on the zero byte that ends a bytes object, or a string's
# UTF-8, to stop it.

from libc.float cimport LDBL_MANT_DIG
from libc.stdint cimport int64_t, uint64_t


cdef extern from *:
    """
    static const double POWERS_OF_TEN[] = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
        1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22
    };
    """
    const double* POWERS_OF_TEN


cdef enum:
    MAX_DIGITS = 18  # as many as always fit an int64_t
    MAX_EXACT_POWER = 22  # the last power of ten that a double holds exactly


cdef struct Decimal:
    uint64_t digits  # valid while count <= MAX_DIGITS
    Py_ssize_t count  # of the digits, without leading zeros
    Py_ssize_t exponent
    bint negative
    bint whole  # written with no fraction and no exponent


cdef inline bint is_digit(char letter) noexcept:
    return c"0" <= letter <= c"9"


cdef inline const char* skip_spaces(const char* at) noexcept:
    while at[0] == c" " or at[0] == c"\t" or at[0] == c"\r" or at[0] == c"\n":
        at += 1
    return at


cdef inline const char* scan_digits(const char* at, Decimal* number) noexcept:
    """Returns the end of one or more digits, or NULL."""
    cdef uint64_t digits = number.digits
    cdef Py_ssize_t count = number.count
    if not is_digit(at[0]):
        return NULL
    while is_digit(at[0]):
        digits = digits * 10 + <uint64_t>(at[0] - c"0")
        count += (digits | <uint64_t>count) != 0
        at += 1
    number.digits, number.count = digits, count
    return at


cdef inline const char* scan_decimal(const char* at, char mark, Decimal* number) noexcept:
    """Returns the end of the number, or NULL."""
    cdef const char* fraction
    cdef Decimal power = Decimal(0, 0, 0, False, True)
    number[0] = Decimal(0, 0, 0, at[0] == c"-", True)
    at = scan_digits(at + number.negative, number)
    if at != NULL and at[0] == mark:
        fraction = at + 1
        at = scan_digits(fraction, number)
        number.exponent = 0 if at == NULL else fraction - at
        number.whole = False
    if at != NULL and (at[0] == c"e" or at[0] == c"E"):
        power.negative = at[1] == c"-"
        at = scan_digits(at + 1 + (power.negative or at[1] == c"+"), &power)
        if power.count > 4:
            return NULL
        number.exponent += -<Py_ssize_t>power.digits if power.negative else <Py_ssize_t>power.digits
        number.whole = False
    return at


cdef inline double to_double(const Decimal* number, const char* start, const char* end) except? -1:
    """Equals float() of the text: when the digits and the power are both exact, one operation rounds correctly."""
    cdef double value
    cdef long double wide, mirrored
    cdef int64_t digits = <int64_t>number.digits
    cdef Py_ssize_t exponent = number.exponent
    if number.count <= MAX_DIGITS and -MAX_EXACT_POWER <= exponent <= MAX_EXACT_POWER:
        if not digits >> 53:
            value = digits / POWERS_OF_TEN[-exponent] if exponent < 0 else digits * POWERS_OF_TEN[exponent]
            return -value if number.negative else value
        if LDBL_MANT_DIG >= 64:  # for the 17 digits that programs print
            wide = digits
            wide = wide / POWERS_OF_TEN[-exponent] if exponent < 0 else wide * POWERS_OF_TEN[exponent]
            value = <double>wide
            # Rounding twice can only go wrong from exactly half-way between two doubles.
            mirrored = wide + (wide - value)
            if wide == value or <double>mirrored != mirrored:
                return -value if number.negative else value
    return float(start[:end - start].replace(b",", b"."))
