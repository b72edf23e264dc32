"""Reading and storing bags of words."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

from recurra.core.base.arena cimport U32, Arena
from recurra.core.base.numeric cimport scramble
from recurra.core.base.text cimport hash_bytes
from recurra.core.experts.vocabulary cimport MAX_WORDS, SPELLING_BYTES
from recurra.core.reading.features cimport name_key


cdef enum:
    LENGTH_BITS = 12  # of a handle
    LEAST_BAGS = 128

cdef uint8_t[256] LETTERS  # a byte of a word in lower case, or 0 for one that parts words
for byte in range(256):
    LETTERS[byte] = ord(chr(byte).lower()) if byte < 128 and chr(byte).isalnum() else byte if byte >= 128 else 0


@cython.final
cdef class Documents(Part):
    COUNTERS = ("written",)

    def __init__(self, Arena arena, Plan plan, tuple fields):
        super().__init__(arena, "documents")
        self.plan = plan
        self.fields = fields
        self.ring = self.table("ring", U32)
        self.keys = self.scratch(U32)
        self.slots = self.scratch(U32)
        self.seen = self.scratch(U32)
        self.vocabulary = Vocabulary(arena, "vocabulary", plan, True)

    def check_sizes(self):
        self.require(0 <= self.written < 1 << 47, "position")
        self.require(self.vocabulary.slots == self.plan.word_slots, "vocabulary")

    cdef int declare(self) except -1:
        cdef int words = min(<int>MAX_WORDS, self.plan.stored_words // 16)  # the most that are read from one row
        self.ring.want(1, self.plan.stored_words)
        self.keys.want(1, words)
        self.slots.want(2, words)
        self.seen.want(1, 2 * words)
        return 0

    cdef int vacate(self) except -1:
        if self.ring.columns != self.plan.stored_words:  # every handle goes stale
            self.written += 2 * max(self.ring.columns, self.plan.stored_words)
        return 0

    cdef int settle(self) except -1:
        self.take_up(self.handle)
        return 0

    cdef int read(self, dict row) except -1:
        """Take up a row's words, and store them under `handle`."""
        self.bag = Bag(self.keys.u32(0), 0, <int*>self.slots.data, self.slots.columns)
        self.seen.clear()
        for field in self.fields:
            raw = row.get(field)
            if isinstance(raw, str):
                add_text(self, name_key(field), raw if raw.isascii() else spaced(raw))
            elif isinstance(raw, dict):
                add_names(self, name_key(field), [name for name, value in raw.items() if value])
            elif isinstance(raw, (list, tuple, set, frozenset)):
                add_names(self, name_key(field), raw)
            elif raw is not None:
                add_text(self, name_key(field), spaced(str(raw)))
        if self.plan.sparse:
            add_names(self, 0, [name for name, value in row.items() if value and name not in self.fields])
        store(self)
        return 0

    cdef bint holds(self, int64_t handle) noexcept:
        cdef int64_t start = handle >> LENGTH_BITS, count = handle & ((1 << LENGTH_BITS) - 1)
        if not count:
            return True
        return 0 <= start and 0 < self.written - start <= self.ring.columns >= start % max(1, self.ring.columns) + count

    cdef void take_up(self, int64_t handle) noexcept:
        """A stale handle gives an empty bag."""
        self.handle = handle
        self.bag = Bag(NULL, 0, <int*>self.slots.data, self.slots.columns)
        self.bag.count = min(self.bag.room, handle & ((1 << LENGTH_BITS) - 1)) if self.holds(handle) else 0
        if self.bag.count:
            self.bag.keys = self.ring.u32(0) + (handle >> LENGTH_BITS) % self.ring.columns

    cdef str spell(self, object key):
        cdef int slot = self.vocabulary.find(key)
        return self.vocabulary.spellings.read_text(slot).decode(errors="ignore") if slot >= 0 else ""


cdef str spaced(object text):
    """Outside ASCII, Python knows the cases and the punctuation."""
    from unicodedata import category, normalize

    return "".join([" " if category(each)[0] in "CPZ" else each for each in normalize("NFKC", text).casefold()])


cdef int add_text(Documents documents, uint64_t field, object text) except -1:
    cdef Py_ssize_t index = 0, start, size = 0
    cdef const uint8_t* letters = <const uint8_t*>PyUnicode_AsUTF8AndSize(text, &size)
    cdef uint64_t state
    while index < size and documents.bag.count < documents.keys.columns:
        start, state = index, field
        while LETTERS[letters[index]]:  # the text ends in a NUL
            state = (state ^ LETTERS[letters[index]]) * 0x100000001B3ULL
            index += 1
        if index > start:
            add_word(documents, <uint32_t>scramble(state) | 1, letters + start, index - start)
        index += 1
    return 0


cdef int compare_keys(const void* one, const void* other) noexcept nogil:
    cdef uint32_t first = (<const uint32_t*>one)[0], second = (<const uint32_t*>other)[0]
    return (first > second) - (first < second)


cdef int add_names(Documents documents, uint64_t field, object names) except -1:
    cdef Py_ssize_t size = 0, first = documents.bag.count
    cdef const char* letters
    cdef bytes text
    cdef uint32_t key
    if len(names) > documents.keys.columns - first:
        names = sorted(names, key=str)
    for name in names:
        text = str(name).encode(errors="replace")
        letters, size = text, len(text)
        if documents.bag.count < documents.keys.columns:
            key = <uint32_t>scramble(field + hash_bytes(letters, size)) | 1
            add_word(documents, key, <const uint8_t*>letters, size)
    qsort(documents.keys.u32(0) + first, documents.bag.count - first, 4, compare_keys)  # their order must not matter
    return 0


cdef inline void add_word(Documents documents, uint32_t key, const uint8_t* letters, Py_ssize_t size) noexcept:
    cdef uint32_t* seen = documents.seen.u32(0)
    cdef int index, slot = (<uint64_t>key * documents.seen.columns) >> 32
    while seen[slot]:
        if seen[slot] == key:
            return
        slot = slot + 1 if slot + 1 < documents.seen.columns else 0
    seen[slot] = documents.keys.u32(0)[documents.bag.count] = key
    documents.bag.count += 1
    # A label brings only keys, so a word gets its spelling when it appears again: a useful word often does.
    if documents.plan.rows % 4:
        return
    slot = documents.vocabulary.find(key)
    if slot >= 0 and not documents.vocabulary.spellings.u8(slot)[0]:
        for index in range(min(size, <Py_ssize_t>SPELLING_BYTES)):
            documents.vocabulary.spellings.u8(slot)[index] = LETTERS[letters[index]] or letters[index]


cdef void store(Documents documents) noexcept:
    """A bag that is too long keeps its known words first, with a quarter of the room for new ones."""
    cdef Bag bag = documents.bag
    cdef int index, count = 0, known = 0, size = documents.ring.columns
    cdef int room = min(<int>MAX_WORDS, size // (LEAST_BAGS + 2))
    if documents.written % size + min(room, bag.count) > size:
        documents.written += size - documents.written % size
    cdef uint32_t* stored = documents.ring.u32(0) + documents.written % size
    for index in range(bag.count if bag.count > room else 0):
        known += documents.vocabulary.find(bag.keys[index]) >= 0
    cdef int[2] left = [room, room]  # for new words, and for known ones
    if bag.count > room:
        left[1] = min(known, max(room * 3 // 4, room - (bag.count - known)))
        left[0] = room - left[1]
    for index in range(bag.count):
        known = bag.count > room and documents.vocabulary.find(bag.keys[index]) >= 0
        if left[known]:
            left[known] -= 1
            stored[count] = bag.keys[index]
            count += 1
    documents.handle = documents.written << LENGTH_BITS | count
    documents.written += count
