"""Which labels mean the same class, and the table of classes."""

cimport cython

from recurra.core.base.arena cimport U8, Arena
from recurra.core.base.numeric cimport round_up
from recurra.core.base.text cimport folded

MAX_LABEL_BYTES = 255
PARSERS = {"s": str, "i": int, "f": float, "b": lambda text: text == "True"}


cpdef label_key(label):
    """The text that identifies a label's class, or None for no label.

    Spaces around it, letter case and a trailing ".0" do not matter: 1, 1.0 and " 1" are one class.
    """
    label = plain(label)
    if label is None or label != label:
        return None
    key = folded(str(label))
    whole = key.removesuffix(".0")
    return whole if whole.removeprefix("-").isdecimal() else key or None


cdef object plain(object label):
    if label is None or type(label) in (str, int, float, bool):
        return label
    if isinstance(label, str):
        return str.__str__(label)
    if getattr(label, "ndim", None) == 0:  # a NumPy scalar
        return plain(label.item())
    raise ValueError(f"a label must be text, a number or a boolean, not a {type(label).__name__}")


@cython.final
cdef class ClassTable(Part):
    def __init__(self, Arena arena, Plan plan):
        super().__init__(arena, "classes")
        self.plan = plan
        self.texts = self.table("texts", U8)
        self.labels = []
        self.by_key = {}

    cdef int declare(self) except -1:
        self.texts.want(self.plan.class_room, self.plan.label_bytes)
        return 0

    cdef int check(self) except -1:
        for index in range(self.plan.classes):
            remember(self, self.texts.read_text(index))
        self.require(len(self.by_key) == self.plan.classes and None not in self.by_key, "labels")
        return 0

    cdef int find(self, object label) except -3:
        """The label's class, NO_LABEL or NEW_LABEL."""
        index = self.by_key.get(label) if type(label) is str else None
        if index is not None:
            return index
        cdef int place
        for place in range(min(len(self.labels), 16)):  # most labels come as they first did, and need no folding
            if type(self.labels[place]) is type(label) and self.labels[place] == label:
                return place
        key = label_key(label)
        return NO_LABEL if key is None else self.by_key.get(key, NEW_LABEL)

    cdef int vet(self, int found, object label) except -1:
        """Raise now, before anything changes, if a label that `find` called new cannot become a class."""
        if found == NEW_LABEL:
            self.stored_form(label)
        return 0

    cdef bytes stored_form(self, object label):
        """Raises if the label cannot become a class."""
        label = plain(label)
        text = (type(label).__name__[0] + str(label)).encode()
        if len(text) > MAX_LABEL_BYTES + 1 or b"\0" in text:
            raise ValueError(f"a label may have at most {MAX_LABEL_BYTES} bytes, and no NUL character")
        cdef int most = self.plan.max_classes()
        if self.plan.classes >= most:
            raise ValueError(
                f"label {label!r} would exceed the limit of {most} classes; is the label an id or a measurement?"
            )
        return text

    cdef void make_room(self, bytes text) noexcept:
        """Widen the plan for one more class."""
        self.plan.label_bytes = max(self.plan.label_bytes, round_up(len(text), 16))
        if self.plan.classes == self.plan.class_room:
            self.plan.class_room = min(self.plan.max_classes(), round_up(self.plan.classes * 9 // 8 + 1, 2))

    cdef int add(self, bytes text) except -1:
        self.texts.write_text(self.plan.classes, text)
        remember(self, text)
        self.plan.classes += 1
        return self.plan.classes - 1


cdef object parse_label(bytes stored):
    text = stored.decode()
    if text[:1] not in PARSERS or len(stored) > MAX_LABEL_BYTES + 1:
        raise ValueError("invalid label")
    return PARSERS[text[:1]](text[1:])


cdef int remember(ClassTable table, bytes stored) except -1:
    label = parse_label(stored)
    table.by_key[label_key(label)] = len(table.labels)
    table.labels.append(label)
    return 0
