"""The compiled part of `recurra.Classifier`."""

from libc.stdint cimport int64_t

from recurra.core.concepts.catalogue cimport Catalogue, Record
from recurra.core.concepts.transitions cimport NEW
from recurra.core.engine cimport Engine
from recurra.core.reading.features cimport FeatureTable
from recurra.core.reading.labels cimport NO_LABEL
from recurra.core.reading.matrix cimport Matrix
from recurra.core.reading.waiting cimport LABELLED, id_key
from recurra.core.sharing.pools cimport MAX_GRID_FEATURES
from recurra.core.sharing.roster cimport admit_peer, describe_peers, dismiss_peer
from recurra.core.sharing.summary cimport summarise


cdef class Model(Engine):
    def predict_one(self, x, id=None):
        """The likeliest label, or None before any label. The row then waits for its own, under `id` if given."""
        predict_dict(self, x, id)
        return self.prediction

    def predict_proba_one(self, x, id=None):
        """Like `predict_one`, but gives every known label's probability."""
        predict_dict(self, x, id)
        return self.probabilities()

    def probabilities(self):
        """Every label's probability in the last prediction."""
        cdef int index
        cdef double total = 0
        cdef dict result = {}
        for index in range(self.candidate_count):
            total += self.shares[index]
        for index in range(self.candidate_count):
            label = self.candidates[index]
            result[label] = self.shares[index] / total + <double>result.get(label, 0.0)  # 0 and False are one key
        return result

    def learn_one(self, x, y):
        """Learn a row's label. It is tied to the newest prediction made, without an id, for the same values."""
        cdef dict row = as_dict(x)
        self.feature_table.read(row)
        cdef int label = self.class_table.find(y)
        if label == NO_LABEL:
            return
        cdef int slot = self.find_waiting(self.feature_table.fingerprint, True)
        if slot < 0:
            self.class_table.vet(label, y)
            slot = self.take_row(row, self.feature_table.fingerprint)
        self.learn_waiting(slot, label, y)

    def learn_late(self, id, y):
        """Learn the label of the newest row predicted under `id`. Returns what became of the label."""
        cdef int label = self.class_table.find(y)
        if label == NO_LABEL:
            return "blank"
        cdef int slot = self.find_waiting(id_key(id), False)
        if slot < 0:
            return "unknown"
        if self.waiting.notes.u8(slot)[<int>LABELLED]:
            return "repeated"
        self.learn_waiting(slot, label, y)
        return "learned"

    def learn_past(self, x, y, int64_t row):
        """Learn the label of an earlier row, however old. `row` is what `rows - 1` was just after its prediction."""
        cdef dict values = as_dict(x)
        self.feature_table.read(values)
        cdef int label = self.class_table.find(y)
        if label != NO_LABEL:
            self.learn_from_history(values, row, label, y)

    def check_label(self, y):
        """Raise ValueError if learning this label now would."""
        self.class_table.vet(self.class_table.find(y), y)

    def predict_many(self, X):
        """Predict each row of a 2-D buffer of numbers. Its columns are the features "0", "1" and so on."""
        cdef Matrix matrix = Matrix(X)
        predictions = []
        for index in range(matrix.rows):
            predict_matrix_row(self, matrix, index, False)
            predictions.append(self.prediction)
        return predictions

    def learn_many(self, X, y):
        """Learn each row of a 2-D buffer of numbers, in order."""
        cdef Matrix matrix = Matrix(X)
        cdef int label, slot
        labels = y.tolist() if hasattr(y, "tolist") else list(y)
        if len(labels) != matrix.rows:
            raise ValueError(f"there are {matrix.rows} rows but {len(labels)} labels")
        for index in range(matrix.rows):
            label = self.class_table.find(labels[index])
            if label != NO_LABEL:
                self.class_table.vet(label, labels[index])
                slot = predict_matrix_row(self, matrix, index, True)
                self.learn_waiting(slot, label, labels[index])

    @property
    def concept(self):
        """The id of the concept in force, or None before any label."""
        cdef Catalogue catalogue = self.learner.catalogue
        return catalogue.record(catalogue.active).id if catalogue is not None and catalogue.active != NEW else None

    @property
    def strategy(self):
        """How hard the learner works: "full", "saver" or "survival". It is not saved."""
        return self.learner.strategy

    @strategy.setter
    def strategy(self, str name not None):
        self.learner.set_strategy(name)

    @property
    def has_events(self):
        return len(self.events.queue) > 0

    def take_events(self):
        """The events since the last call, oldest first."""
        events, self.events.queue = self.events.queue, []
        return events

    @property
    def rows(self):
        return self.plan.rows

    @property
    def labels(self):
        return self.plan.labels

    @property
    def classes(self):
        return list(self.class_table.labels)

    @property
    def context(self):
        return self.context_table.names

    @property
    def text(self):
        return self.documents.fields

    @property
    def selected_words(self):
        """How many words the selector now lets vote."""
        return self.documents.vocabulary.selected()

    @property
    def budget(self):
        return self.arena.capacity

    @property
    def memory_used(self):
        return self.arena.used

    @property
    def max_features(self):
        return self.plan.max_width()

    @property
    def max_classes(self):
        return self.plan.max_classes()

    @property
    def max_waiting(self):
        return self.plan.waiting_rows

    def features(self):
        """Each feature in use, and whether it is a "number", a "category" or "text"."""
        cdef FeatureTable table = self.feature_table
        kinds = dict.fromkeys(self.documents.fields, "text")
        for column in range(self.plan.columns):
            if not table.is_category.u8(0)[column]:
                kinds[table.field_name(column)] = "number"
            else:
                kinds.setdefault(table.field_name(column), "category")
        return dict(sorted(kinds.items()))

    def concepts(self):
        """The stored concepts, oldest first."""
        states = [] if self.learner.catalogue is None else self.learner.catalogue.live_states()
        return sorted([describe(self, state) for state in states], key=concept_id)

    def name_concept(self, id, str name not None):
        cdef Record concept = record_of(self, id)
        text = name.encode()
        if len(text) > concept.title.columns or b"\0" in text:
            raise ValueError(f"a concept's name may have at most {concept.title.columns} bytes, and no NUL character")
        concept.title.write_text(0, text)

    def pin_concept(self, id, bint pinned=True):
        """A pinned concept is neither discarded nor merged away."""
        record_of(self, id).pinned = pinned

    def forget_concept(self, id):
        record_of(self, id)
        self.learner.catalogue.remove(self.learner.catalogue.state_of(id), NEW)
        if self.mrec is None:
            self.learner.fit_budget()
        else:
            self.mrec.repository.fit_budget(self.mrec.repository.active)

    @property
    def can_share(self):
        """Whether its learner makes summaries and uses peers."""
        return self.mrec is not None

    def peers(self):
        """The peers whose summaries are held, and how each does on local labels."""
        return [] if self.mrec is None else describe_peers(self.community)

    def remove_peer(self, str name not None):
        """Returns whether there was such a peer."""
        return self.mrec is not None and bool(dismiss_peer(self.community, name))

    @property
    def granularity(self):
        """How many features divide the regions in which peers are weighted: 0 to 4."""
        return 0 if self.mrec is None else self.community.pools.granularity

    @granularity.setter
    def granularity(self, int features):
        self.require_default("weigh peers")
        if not 0 <= features <= MAX_GRID_FEATURES:
            raise ValueError("the granularity must be from 0 to 4")
        self.community.pools.granularity = features

    def _add_peer(self, str name not None, dict content not None):
        self.require_default("use peers")
        return bool(admit_peer(self.community, name, content))

    def _summarise(self, int max_bytes, bint active_only):
        self.require_default("make a summary")
        return summarise(self.mrec, self.class_table, max_bytes, active_only)


def concept_id(concept):
    return concept["id"]


cdef Record record_of(Model model, object id):
    cdef Catalogue catalogue = model.learner.catalogue
    if catalogue is None:
        raise ValueError(f"there is no concept {id}: this learner stores none")
    return catalogue.record(catalogue.state_of(id))


cdef dict describe(Model model, int state):
    cdef Catalogue catalogue = model.learner.catalogue
    cdef Record concept = catalogue.record(state)
    cdef const float* usefulness = model.learner.usefulness(state)
    ranking = sorted([(-usefulness[column], column) for column in range(model.plan.columns)])
    features = [model.feature_table.column_name(column) for weight, column in ranking[:5] if weight]
    if model.mrec is not None:
        keys = model.mrec.repository.at(state).vocabulary.best_keys(10)
        features += list(filter(None, [model.documents.spell(key) for key in keys]))[:5]
    context = {
        name: model.context_table.describe(attribute, catalogue.transitions.usual_value(attribute, state))
        for attribute, name in enumerate(model.context_table.names)
    }
    return {
        "id": concept.id,
        "name": concept.title.read_text(0).decode(errors="ignore") or None,
        "pinned": concept.pinned,
        "active": state == catalogue.active,
        "probability": round(model.learner.belief_in(state), 3),
        "labels": concept.labels,
        "idle_rows": model.plan.rows - concept.last_row,
        "accuracy": round(concept.accuracy, 3),
        "context": context,
        "features": features,
    }


cdef inline dict as_dict(object row):
    return row if type(row) is dict else dict(row)


cdef inline int predict_dict(Model model, object x, object id) except -1:
    cdef dict row = as_dict(x)
    model.feature_table.read(row)
    return model.take_row(row, model.feature_table.fingerprint if id is None else id_key(id))


cdef int predict_matrix_row(Model model, Matrix matrix, Py_ssize_t index, bint unless_waiting) except -1:
    cdef FeatureTable table = model.feature_table
    table.read_numbers(matrix.names, matrix.numbers(index))
    cdef int slot = model.find_waiting(table.fingerprint, True) if unless_waiting else -1
    if slot >= 0:
        return slot
    cdef bint needs_names = model.plan.attributes or model.plan.word_slots
    needs_names |= table.has_stranger and model.admission.is_due()
    return model.take_row(matrix.as_dict(index) if needs_names else None, table.fingerprint)
