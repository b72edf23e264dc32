"""Leads rows and labels through a model."""

from libc.stdint cimport INT16_MIN, int16_t, uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from recurra.core.base.numeric cimport index_of_max, random_below
from recurra.core.concepts.tracker cimport FILTER
from recurra.core.concepts.transitions cimport NEW
from recurra.core.reading.context cimport VALUES, Stamp
from recurra.core.reading.labels cimport NEW_LABEL
from recurra.core.reading.waiting cimport CONFIDENCE, KNOWN_CLASSES, LABELLED, PREDICTED, Waiting


cdef class Engine(Assembly):
    cdef int take_row(self, dict row, uint64_t key) except -1:
        """Predict the row that the feature table has just read, as the stream's next. Returns its waiting slot."""
        cdef Stamp stamp
        if self.feature_table.has_stranger:
            admit_strangers(self, row)
        self.admission.mark_present()
        if self.mrec is not None:
            judge_overdue(self)
            self.mrec.memory.settle_overdue(&self.mrec.effort)

        stamp_row(self, row, &stamp)
        cdef int slot = self.waiting.add(key, &stamp)
        self.plan.rows += 1
        if self.plan.word_slots:
            self.documents.read(row)
            self.waiting.handles.i64(slot)[0] = self.documents.handle
        self.scales.observe(self.feature_table.readings.f64(0), self.waiting.codes.i16(slot))
        if self.mrec is None:
            mark_missing(self, self.waiting.codes.i16(slot))
        else:
            if self.scales.recoded:
                self.mrec.recent.refit()
            self.novelty.observe(self.waiting.codes.i16(slot))
        self.scales.recoded = False
        predict(self, slot, &stamp)
        return slot

    cdef int find_waiting(self, uint64_t key, bint unlabelled) noexcept:
        """The slot of the newest row with this key, or -1."""
        cdef int slot = self.waiting.find(key, unlabelled)
        return slot if slot >= 0 and is_whole(self, slot) else -1

    cdef int learn_waiting(self, int slot, int label, object given) except -1:
        cdef Stamp stamp
        self.class_table.vet(label, given)
        self.waiting.notes.u8(slot)[<int>LABELLED] = True
        take_up_waiting(self, slot, &stamp)
        if label == NEW_LABEL:
            label = add_class(self, given)
            slot = self.waiting.slot_of_row(stamp.row)
        self.scales.label_arrived = True
        return learn(self, slot, &stamp, label)

    cdef int learn_from_history(self, dict row, int64_t number, int label, object given) except -1:
        """Learn the row that the feature table has just read, which was the stream's row `number`."""
        cdef int slot = self.waiting.slot_of_row(number)
        self.class_table.vet(label, given)
        if not self.waiting.count or self.feature_table.has_stranger and self.plan.rows < 16:
            # Only a row of the stream can open columns.
            return self.learn_waiting(self.take_row(row, self.feature_table.fingerprint), label, given)
        self.scales.encode(self.feature_table.readings.f64(0), self.learner.row_codes.i16(0))
        if slot >= 0 and not self.waiting.notes.u8(slot)[<int>LABELLED] and holds_read_row(self, slot):
            return self.learn_waiting(slot, label, given)
        if self.plan.word_slots:
            self.documents.read(row)
            self.documents.take_up(self.documents.handle)
        cdef Stamp stamp
        if self.mrec is None:
            mark_missing(self, self.learner.row_codes.i16(0))
            self.waiting.read_stamp(self.waiting.cursor - 1, &stamp)
        else:
            stamp = self.mrec.memory.tracker.stamp(FILTER)[0]
        stamp.row = max(0, min(number, self.plan.rows - 1))
        self.context_table.look_up(row, &stamp)
        self.learner.predicted_row = -1
        return learn(self, -1, &stamp, add_class(self, given) if label == NEW_LABEL else label)


cdef inline void mark_missing(Engine engine, int16_t* codes) noexcept:
    """The classic learners leave a missing reading out, where the default one takes the mean."""
    cdef const double* readings = engine.feature_table.readings.f64(0)
    cdef int column
    for column in range(engine.plan.width & ~7):
        codes[column] = codes[column] if readings[column] == readings[column] else INT16_MIN


cdef inline bint has_peers(Engine engine) noexcept:
    return engine.community is not None and engine.community.active


cdef inline bint is_whole(Engine engine, int slot) noexcept:
    """A waiting row's words may be gone before the rest of it."""
    return not engine.plan.word_slots or engine.documents.holds(engine.waiting.handles.i64(slot)[0])


cdef int admit_strangers(Engine engine, dict row) except -1:
    cdef int width = engine.plan.width, name_bytes = engine.plan.name_bytes
    if row is not None and engine.mrec is not None and engine.admission.finds_sparse(len(row)):
        engine.plan.sparse = True
        engine.refit()
        engine.feature_table.read(row)
    if engine.admission.is_due():
        placements = engine.admission.make_room(row, engine.learner.usefulness(NEW))
        if engine.plan.width != width or engine.plan.name_bytes != name_bytes:
            engine.learner.fit_budget()
        engine.admission.admit(placements)
        if placements and has_peers(engine):
            engine.community.bind()
        engine.feature_table.read(row)
    if engine.feature_table.has_stranger:
        engine.feature_table.note_strangers()
    return 0


cdef inline int stamp_row(Engine engine, dict row, Stamp* stamp) except -1:
    cdef int attribute, recycled
    memset(stamp, 0, sizeof(Stamp))
    stamp.row = engine.plan.rows
    if engine.plan.attributes:
        recycled = engine.context_table.observe(row, stamp)
        for attribute in range(engine.plan.attributes):
            if recycled >> attribute & 1 and engine.learner.catalogue is not None:
                engine.learner.catalogue.transitions.forget_value(attribute, stamp.attributes[attribute] % VALUES)
    return 0


cdef inline int predict(Engine engine, int slot, const Stamp* stamp) except -1:
    cdef const int16_t* codes = engine.waiting.codes.i16(slot)
    cdef uint8_t* notes = engine.waiting.notes.u8(slot)
    cdef const float* local = engine.learner.probabilities.f32(0) if engine.plan.classes else NULL
    if local:
        if engine.learner.predict(codes, stamp, engine.waiting.evidence.u8(slot)):
            notes[<int>KNOWN_CLASSES] = engine.plan.classes
        notes[<int>PREDICTED] = index_of_max(local, engine.plan.classes)
        notes[<int>CONFIDENCE] = <uint8_t><int>(255 * local[notes[<int>PREDICTED]])
    if has_peers(engine) and not (local and engine.learner.effort.active_only):
        engine.community.predict(codes, stamp, local)
        return answer(engine, engine.community.labels, engine.community.probabilities.f32(0))
    return answer(engine, engine.class_table.labels, local)


cdef inline int answer(Engine engine, list labels, const float* probabilities) except -1:
    cdef int best
    engine.candidates, engine.candidate_count = labels, len(labels)
    engine.prediction, engine.confidence = None, 0
    if labels:
        memcpy(engine.shares, probabilities, len(labels) * sizeof(float))
        best = index_of_max(probabilities, len(labels))
        engine.prediction, engine.confidence = labels[best], min(probabilities[best], <float>1)
    return 0


cdef int add_class(Engine engine, object given) except -1:
    cdef int class_room = engine.plan.class_room, label_bytes = engine.plan.label_bytes
    text = engine.class_table.stored_form(given)
    engine.class_table.make_room(text)
    if engine.plan.class_room != class_room or engine.plan.label_bytes != label_bytes:
        engine.refit()
    engine.learner.predicted_row = -1
    cdef int label = engine.class_table.add(text)
    if engine.mrec is not None:
        engine.community.bind()
        engine.community.echoes_outdated = True
    return label


cdef inline void take_up_waiting(Engine engine, int slot, Stamp* stamp) noexcept:
    engine.waiting.read_stamp(slot, stamp)
    if engine.plan.word_slots:
        words = engine.documents.bag.count
        engine.documents.take_up(engine.waiting.handles.i64(slot)[0])
        if engine.documents.bag.count != words:  # only part of a long text was stored
            engine.learner.predicted_row = -1
    memcpy(engine.learner.row_codes.data, engine.waiting.codes.i16(slot), engine.waiting.codes.stride)


cdef int learn(Engine engine, int slot, const Stamp* stamp, int label) except -1:
    """Learn the row in the learner's `row_codes`. `slot` is -1 if it no longer waits."""
    cdef Waiting waiting = engine.waiting
    cdef float[CLASS_ROOM] local
    cdef float expected = 0
    cdef int known = waiting.notes.u8(slot)[<int>KNOWN_CLASSES] if slot >= 0 else 0
    if engine.mrec is None:
        return engine.learner.learn(stamp, label, 0)
    engine.mrec.rhythm.note_arrival(label)
    if engine.community.active:
        if known:
            engine.mrec.recall(waiting.evidence.u8(slot), known, local)
        engine.community.learn(engine.learner.row_codes.i16(0), stamp, &local[0] if known else <float*>NULL, label)
    if label < known:  # a class that no expert could have named says nothing of their worth
        expected = engine.mrec.learn_mixer(waiting.evidence.u8(slot), stamp.row, label)
        if engine.mrec.rhythm.span_labels == 1:
            engine.corrections.note_label(
                label != waiting.notes.u8(slot)[<int>PREDICTED], engine.plan.rows - 1 - stamp.row
            )
    return engine.learner.learn(stamp, label, expected)


cdef inline int judge_overdue(Engine engine) except -1:
    """While labels are corrections only, learn from the rows that got none."""
    cdef Stamp stamp
    cdef int slot = engine.waiting.slot_of_row(engine.corrections.take_due_row())
    if slot < 0 or not engine.waiting.notes.u8(slot)[<int>KNOWN_CLASSES]:
        return 0
    cdef const uint8_t* notes = engine.waiting.notes.u8(slot)
    engine.corrections.note_outcome((notes[<int>CONFIDENCE] + <float>0.5) / 256, notes[<int>LABELLED])
    if notes[<int>LABELLED]:
        return 0
    cdef float diligence = engine.corrections.diligence()
    cdef float right = engine.mrec.learn_silence(engine.waiting.evidence.u8(slot), notes[<int>PREDICTED], diligence)
    # Right predictions are taken up as often as wrong ones are corrected, which makes a fair sample.
    if random_below(&engine.plan.dice, 1 << 20) < (1 << 20) * diligence * right:
        take_up_waiting(engine, slot, &stamp)
        engine.mrec.confirm(&stamp, notes[<int>PREDICTED])
    return 0


cdef bint holds_read_row(Engine engine, int slot) noexcept:
    """Guards against a row number from before a crash, which now belongs to another row."""
    cdef const double* readings = engine.feature_table.readings.f64(0)
    cdef const int16_t* codes = engine.learner.row_codes.i16(0)
    cdef int column
    for column in range(engine.plan.columns):  # rescaling since the prediction may have cost a few steps
        if readings[column] == readings[column] and abs(codes[column] - engine.waiting.codes.i16(slot)[column]) > 16:
            return False
    return is_whole(engine, slot)
