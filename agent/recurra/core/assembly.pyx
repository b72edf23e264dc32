"""Puts a model's parts together, new or from a saved state, and changes its settings."""

from libc.string cimport memset

from recurra.core.learners.parking cimport idle_ids, park, unpark
from recurra.core.sharing.roster cimport trim_peers

from recurra.core.learners.options import parse_learner

CONCEPT_PARTS = ("plan", "features", "classes", "scales", "transitions", "repository", "concept")


cdef class Assembly:
    def __init__(
        self, Py_ssize_t budget, tuple context not None, tuple text not None, uint64_t seed, str learner not None,
        dict state=None
    ):
        self.assemble(budget, context, text, seed, learner)
        if state is None:
            self.learner.fit_budget()
            return
        if self.learner.catalogue is not None:
            self.learner.catalogue.open_slots(state["plan"]["states"])
        if self.mrec is not None:
            self.community.pools.open_slots(state["pools"]["slots"])
        else:
            self.plan.require(not state["plan"]["sparse"], "sparse rows")
        self.arena.load(state)

    cdef int assemble(self, Py_ssize_t budget, tuple context, tuple text, uint64_t seed, str learner) except -1:
        name, options = parse_learner(learner)
        if text and name != "mrec":
            raise ValueError("only the default learner, mrec, can read text")
        self.arena = arena = Arena(budget)
        self.plan = plan = Plan(arena, len(context), seed)
        self.plan.has_text = len(text) > 0
        self.events = Events(plan)
        self.feature_table = FeatureTable(arena, plan, text)
        self.class_table = ClassTable(arena, plan)
        self.scales = Scales(arena, plan)
        self.admission = Admission(arena, plan, self.feature_table, self.scales, self.events)
        self.context_table = Context(arena, plan, self.feature_table, self.scales, context)
        self.documents = Documents(arena, plan, text)
        self.waiting = Waiting(arena, plan, name == "mrec")
        if name == "mrec":
            self.novelty = Novelty(arena, plan, self.scales, self.feature_table, self.events)
            self.corrections = Corrections(arena, plan)
            self.learner = self.mrec = MReC(arena, plan, self.scales, self.context_table, self.documents, self.events)
            self.community = Community(arena, self.mrec, self.class_table)
        else:
            from recurra.core.classic.making import make_learner
            self.learner = make_learner(name, options, self.feature_table, self.scales, self.events)
        if self.learner.catalogue is not None:
            self.learner.catalogue.oldest_first = options["discard"] == "oldest"
        return 0

    cdef int refit(self) except -1:
        """Follow a change of the plan or the budget."""
        self.admission.narrow()
        if self.mrec is not None:
            trim_peers(self.community)
        return self.learner.fit_budget()

    cdef int require_default(self, str purpose) except -1:
        if self.mrec is None:
            raise ValueError(f"only the default learner, mrec, can {purpose}")
        return 0

    def _set_selector(self, int selector, float limit):
        self.plan.selector, self.plan.selector_limit = selector, limit

    def _change_text(self, tuple fields):
        self.require_default("read text")
        self.documents.fields = self.feature_table.text_fields = fields
        self.plan.has_text = len(fields) > 0
        self.documents.take_up(0)
        self.refit()

    def _park(self):
        if self.mrec is not None:
            park(self.mrec)

    def _idle_ids(self):
        return [] if self.mrec is None else idle_ids(self.mrec)

    def _dump_concepts(self):
        return {name: part for name, part in self.arena.dump().items() if name.startswith(CONCEPT_PARTS) and self.mrec}

    def _unpark(self, Py_ssize_t budget, tuple context not None, tuple text not None, dict state, list ids not None):
        if self.mrec is None:
            return
        cdef Assembly earlier = Assembly.__new__(Assembly)  # only the parts that were dumped get any memory
        earlier.assemble(budget, context, text, 0, "mrec")
        earlier.mrec.repository.open_slots(state["plan"]["states"])
        for name in [name for name in earlier.arena.parts if not name.startswith(CONCEPT_PARTS)]:
            del earlier.arena.parts[name]
        earlier.arena.load(state)
        if self.class_table.labels[:earlier.plan.classes] != earlier.class_table.labels:
            raise ValueError("they belong to another model")
        unpark(self.mrec, earlier.mrec, ids)

    def _dump(self):
        return self.arena.dump()

    @property
    def _events(self):
        return self.events.queue

    def _change_budget(self, Py_ssize_t budget):
        if budget < self.arena.capacity and self.plan.class_room > budget // 8192 * 2:
            raise ValueError(f"a budget of {budget} bytes is too small for the model's {self.plan.classes} classes")
        self.arena.remap(max(budget, self.arena.capacity))
        self.arena.capacity = self.arena.limit = budget
        self.refit()
        self.arena.remap(budget)

    def _change_context(self, tuple names):
        for count in 0, len(names):  # through none, which empties the tables
            self.context_table.names = names[:count]
            self.plan.attributes = count
            self.refit()
        if self.learner.catalogue is not None:
            self.learner.catalogue.transitions.causes.clear()
        for row in range(0 if self.mrec is None else self.mrec.memory.tracker.stamps.rows):
            memset(self.mrec.memory.tracker.stamp(row).attributes, 0, 32)
