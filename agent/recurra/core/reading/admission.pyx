"""Handing out, reclaiming and exchanging feature columns."""

cimport cython
from libc.stdint cimport uint64_t

from recurra.core.base.arena cimport F64, Arena
from recurra.core.base.code cimport Recoding
from recurra.core.base.numeric cimport LANES, round_up, scramble
from recurra.core.reading.features cimport column_key, is_count, name_key
from recurra.core.reading.values cimport CATEGORY, MISSING, Value, category_text, read_value


cdef enum Mark:
    FIRST_ROW
    FIRST_LABEL
    LAST_ROW
    MARKS


cdef enum:
    OPEN_ROWS = 16  # at the start of a stream every name is welcome
    IDLE_ROWS = 128  # a column this long without a reading may be given away
    EXCHANGE_ROWS = 128  # between exchanges in a full table
    GRACE_LABELS = 128
    STORED_NAME_BYTES = 128


@cython.final
cdef class Admission(Part):
    COUNTERS = ("next_exchange", "bag_rows")

    def __init__(self, Arena arena, Plan plan, FeatureTable features, Scales scales, Events events):
        super().__init__(arena, "admission")
        self.plan = plan
        self.features = features
        self.scales = scales
        self.events = events
        self.history = self.table("history", F64)

    cdef int declare(self) except -1:
        self.history.want(MARKS, self.plan.width)
        return 0

    cdef void mark_present(self) noexcept:
        cdef const double* readings = self.features.readings.f64(0)
        cdef const double* absent = self.features.absent.f64(0)
        cdef double* last_rows = self.history.f64(LAST_ROW)
        cdef double reading, row = self.plan.rows
        cdef int column
        for column in range(self.plan.width & ~7):
            reading = readings[column]
            last_rows[column] = row if (reading == reading) & (reading != absent[column]) else last_rows[column]

    cdef bint finds_sparse(self, int fields) noexcept:
        """Whether the row last read, which has strangers, settles it that the rows are sparse."""
        cdef int strangers = self.features.counted_strangers
        cdef bint like_bag = strangers >= 4 and self.plan.columns >= 32 and 2 * (fields - strangers) < self.plan.columns
        self.bag_rows = max(0, min(self.bag_rows, 3) + (1 if like_bag else -1))
        return self.bag_rows > 3 and not self.plan.sparse

    cdef bint is_due(self) noexcept:
        """Whether a stranger in the row last read may get a column."""
        if self.plan.columns < self.plan.width:
            return True
        if self.plan.columns >= self.plan.max_width() and self.plan.rows < self.next_exchange:
            return False
        return self.features.has_returning_stranger or self.plan.rows < OPEN_ROWS

    cdef list make_room(self, dict row, const float* usefulness):
        """Choose columns for the row's strangers and widen the plan to suit. Returns them for `admit`."""
        cdef Plan plan = self.plan
        cdef int most = max(plan.width, plan.max_width())
        returning, new = strangers(self, row)
        self.mark_present()
        columns = list(range(plan.columns, plan.width))
        if len(returning) > len(columns):
            columns += abandoned_columns(self)
            columns += range(plan.width, min(most, plan.width + len(returning) - len(columns)))
        if len(returning) > len(columns):
            if not self.next_exchange:
                self.events.emit("feature_table_full", {"columns": most})
            self.next_exchange = plan.rows + EXCHANGE_ROWS
            taken = set(columns)
            columns += [column for column in least_useful(self, usefulness) if column not in taken]

        placements = list(zip(columns, returning + new))
        for column, (_, _, name, _, _) in placements:
            if column >= plan.width:
                plan.width = min(most, round_up(max(column + 1, plan.width + plan.width // 16), LANES))
            plan.name_bytes = max(plan.name_bytes, round_up(len(name), 16))
        return placements

    cdef int admit(self, list placements) except -1:
        for column, (_, key, name, is_category, number) in placements:
            if column < self.plan.columns:
                erase(self, column)
            self.features.keys.u64(0)[column] = key
            self.features.names.write_text(column, name)
            self.features.is_category.u8(0)[column] = is_category
            self.history.f64(FIRST_ROW)[column] = self.history.f64(LAST_ROW)[column] = self.plan.rows
            self.history.f64(FIRST_LABEL)[column] = self.plan.labels
            self.scales.open(column, number, is_category)
            self.plan.columns = max(self.plan.columns, column + 1)
        self.features.settle()
        return 0

    cdef int narrow(self) except -1:
        """Give up the columns that more classes, or a smaller budget, leave no room for."""
        cdef int column, most = self.plan.max_width()
        for column in range(most, self.plan.columns):
            erase(self, column)
        self.plan.columns = min(self.plan.columns, most)
        self.plan.width = min(self.plan.width, most)
        return 0


cdef tuple strangers(Admission admission, dict row):
    """Those seen before, and the others; each in an order that owes nothing to the row's."""
    cdef Value value
    cdef uint64_t key
    cdef int64_t rows = admission.plan.rows
    returning, new = {}, {}
    for name, raw in row.items():
        if name in admission.features.text_fields:
            continue
        read_value(name, raw, &value)
        key = column_key(name_key(name), &value)
        if value.kind == MISSING or admission.features.find(key) >= 0:
            continue
        if admission.plan.sparse and is_count(&value):
            continue
        text = str(name).encode()
        if value.kind == CATEGORY:
            text += b"\xff" + category_text(raw)[:32].encode()
        group = returning if rows < OPEN_ROWS or admission.features.was_sighted(key) else new
        group[key] = (scramble(key + rows), key, text[:STORED_NAME_BYTES], value.kind == CATEGORY, value.number)
    return sorted(returning.values()), sorted(new.values())


cdef list abandoned_columns(Admission admission):
    """Columns whose name came once and never again."""
    cdef const double* first = admission.history.f64(FIRST_ROW)
    cdef const double* last = admission.history.f64(LAST_ROW)
    cdef double long_ago = admission.plan.rows - 8 * IDLE_ROWS
    return [column for column in range(admission.plan.columns) if first[column] == last[column] < long_ago]


cdef list least_useful(Admission admission, const float* usefulness):
    cdef Plan plan = admission.plan
    cdef int column
    cdef double idle
    ranking = []
    for column in range(plan.columns):
        idle = plan.rows - admission.history.f64(LAST_ROW)[column]
        # A column in use has some labels' grace to prove itself.
        if idle >= IDLE_ROWS or plan.labels - admission.history.f64(FIRST_LABEL)[column] >= GRACE_LABELS:
            ranking.append(((usefulness[column] + 1e-6) / (1 + max(idle, 0) / 1000), column))
    return [column for _, column in sorted(ranking)[:max(1, plan.columns // 16)]]


cdef int erase(Admission admission, int column) except -1:
    cdef Recoding change = Recoding(column, True, 0, 0)
    admission.arena.recode(&change)
    admission.scales.recoded = True
    return 0
