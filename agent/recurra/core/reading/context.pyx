"""Reads context attributes into stamps."""

cimport cython
from libc.math cimport fabs, floor

from recurra.core.base.arena cimport F64, I64, U8, U32, U64, Arena
from recurra.core.base.numeric cimport DoubleBits
from recurra.core.reading.features cimport name_key
from recurra.core.reading.values cimport CATEGORY, MISSING, NUMBER, Value, category_text, read_value

cdef float LASTING_ROWS = 100  # a value that held for this long was no flicker


cdef enum State:
    CHANGED_AT
    VALUE_COUNT
    CONTINUOUS  # its numbers are too many, or not whole, to be values of their own
    STATES


@cython.final
cdef class Context(Part):
    def __init__(self, Arena arena, Plan plan, FeatureTable features, Scales scales, tuple names):
        super().__init__(arena, "context")
        self.plan = plan
        self.features = features
        self.scales = scales
        self.names = names
        self.keys = self.table("keys", U64)
        self.centres = self.table("centres", F64)
        self.texts = self.table("texts", U8)
        self.last_rows = self.table("last_rows", I64)
        self.states = self.table("states", I64)
        self.now = self.table("now", U32)

    cdef int declare(self) except -1:
        cdef int count = self.plan.attributes
        self.keys.want(count, VALUES)
        self.centres.want(count, VALUES)
        self.texts.want(count * VALUES, 24)
        self.last_rows.want(count, VALUES)
        self.states.want(count, STATES)
        self.now.want(1, count)
        return 0

    cdef int check(self) except -1:
        for attribute in range(self.plan.attributes):
            self.require(0 <= self.states.i64(attribute)[<int>VALUE_COUNT] < VALUES, "value count")
        return 0

    cdef int observe(self, dict row, Stamp* stamp) except -1:
        """Stamp the stream's next row. A missing attribute keeps its value.

        Returns a bit for each attribute whose value has just taken the place of another.
        """
        cdef Value reading
        cdef int attribute, value, recycled = 0
        cdef uint32_t* now = self.now.u32(0)
        cdef int64_t* state
        cdef float lasted
        for attribute in range(self.plan.attributes):
            raw = row.get(self.names[attribute])
            read_value(self.names[attribute], raw, &reading)
            if reading.kind != MISSING:
                state = self.states.i64(attribute)
                value = match(self, attribute, &reading)
                if not value:
                    recycled |= (state[<int>VALUE_COUNT] == VALUES - 1) << attribute
                    value = add_value(self, attribute, &reading, raw)
                self.last_rows.i64(attribute)[value] = stamp.row
                if value != <int>(now[attribute] % VALUES):
                    lasted = min(<float>1, max(<float>0, (stamp.row - state[<int>CHANGED_AT]) / LASTING_ROWS))
                    now[attribute] = changed(now[attribute], value, lasted * lasted)
                    state[<int>CHANGED_AT] = stamp.row
            stamp.attributes[attribute] = now[attribute]
        return recycled

    cdef int look_up(self, dict row, Stamp* stamp) except -1:
        """Move a stamp to a row from the past, of which only the values are known."""
        cdef Value reading
        cdef int attribute, value
        for attribute in range(self.plan.attributes):
            read_value(self.names[attribute], row.get(self.names[attribute]), &reading)
            value = 0 if reading.kind == MISSING else match(self, attribute, &reading)
            if value != <int>(stamp.attributes[attribute] % VALUES):
                stamp.attributes[attribute] = changed(stamp.attributes[attribute], value, 1)
        return 0

    cdef object describe(self, int attribute, int value):
        if self.keys.u64(attribute)[value]:
            return self.texts.read_text(attribute * VALUES + value).decode(errors="ignore")
        return self.centres.f64(attribute)[value] if value else None

    # A mark names a context value to other devices. A measured number has none: its centre is a reading.

    cdef bytes write_mark(self, int attribute, int value):
        if not value or not self.keys.u64(attribute)[value] and self.states.i64(attribute)[<int>CONTINUOUS]:
            return b""
        return f"{self.names[attribute]}\x1f{self.describe(attribute, value)}\x1e".replace("\0", "").encode()

    cdef int read_marks(self, bytes text, uint64_t* marks) except -1:
        cdef Value reading
        values = dict([mark.partition("\x1f")[::2] for mark in text.decode(errors="ignore").split("\x1e")])
        for attribute, name in enumerate(self.names):
            read_value(name, values.get(name), &reading)
            marks[<int>attribute] = reading.category if reading.kind == CATEGORY else 0
            if reading.kind == NUMBER:
                marks[<int>attribute] = number_mark(reading.number)
        return 0

    cdef void marks_of(self, const Stamp* stamp, uint64_t* marks) noexcept:
        cdef int attribute, value
        for attribute in range(self.plan.attributes):
            value = stamp.attributes[attribute] % VALUES
            marks[attribute] = self.keys.u64(attribute)[value]
            if value and not marks[attribute]:
                marks[attribute] = number_mark(self.centres.f64(attribute)[value])


cdef inline uint32_t changed(uint32_t attribute, int value, float mass) noexcept:
    return (attribute // VALUES + <uint32_t>(FULL_CHANGE * mass)) * VALUES + value


cdef inline uint64_t number_mark(double number) noexcept:
    cdef DoubleBits cell
    cell.value = number
    return cell.bits | 1


cdef int match(Context context, int attribute, const Value* reading) except -1:
    """The value that a reading belongs to, or 0."""
    cdef const int64_t* state = context.states.i64(attribute)
    cdef const double* centres = context.centres.f64(attribute)
    cdef int value, best = 0, column, current = context.now.u32(0)[attribute] % VALUES
    cdef double radius = 0, distance
    if reading.kind == CATEGORY:
        for value in range(1, state[<int>VALUE_COUNT] + 1):
            if context.keys.u64(attribute)[value] == reading.category:
                return value
        return 0
    if state[<int>CONTINUOUS]:
        column = context.features.find(name_key(context.names[attribute]))
        radius = context.scales.deviation(column) if column >= 0 else 0
    if current and not context.keys.u64(attribute)[current] and fabs(reading.number - centres[current]) <= radius:
        return current
    radius *= 0.75  # harder to enter a value than to stay in it
    for value in range(1, state[<int>VALUE_COUNT] + 1):
        distance = fabs(reading.number - centres[value])
        if distance <= radius and not context.keys.u64(attribute)[value]:
            best, radius = value, distance
    return best


cdef int add_value(Context context, int attribute, const Value* reading, object raw) except -1:
    """Takes a free value, or else the one longest unseen."""
    cdef int64_t* state = context.states.i64(attribute)
    cdef const int64_t* last_rows = context.last_rows.i64(attribute)
    cdef int other, value = 1
    if state[<int>VALUE_COUNT] < VALUES - 1:
        value = state[<int>VALUE_COUNT] = state[<int>VALUE_COUNT] + 1
    else:
        for other in range(2, VALUES):
            value = other if last_rows[other] < last_rows[value] else value
    if reading.kind == NUMBER:
        state[<int>CONTINUOUS] |= state[<int>VALUE_COUNT] == VALUES - 1 or reading.number != floor(reading.number)
        context.keys.u64(attribute)[value] = 0
        context.centres.f64(attribute)[value] = reading.number
    else:
        context.keys.u64(attribute)[value] = reading.category
        context.texts.write_text(attribute * VALUES + value, category_text(raw)[:24].encode())
    return value
