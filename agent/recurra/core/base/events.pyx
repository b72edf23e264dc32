"""Events that wait for the model's owner to take them."""

cimport cython

MAX_EVENTS = 64  # older ones are dropped, so an owner who never looks loses no memory


@cython.final
cdef class Events:
    def __init__(self, Plan plan):
        self.plan = plan
        self.queue = []

    cdef int emit(self, str name, dict evidence) except -1:
        self.queue.append({"event": name, **evidence, "row": self.plan.rows})
        if len(self.queue) > MAX_EVENTS:
            del self.queue[0]
        return 0
