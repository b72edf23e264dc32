"""CVFDT (Hulten, Spencer and Domingos, 2001): a Hoeffding tree that follows a sliding window of labels.

Every node keeps statistics, and forgets the rows that leave the window. Where another split has become the better
one, a rival subtree grows beside the old, and takes its place once it predicts better.
"""

cimport cython
from libc.math cimport fmod

from recurra.core.base.numeric cimport CLASS_ROOM
from recurra.core.classic.base cimport Classic
from recurra.core.classic.grove cimport MAX_DEPTH, Grove, Ledger, Node
from recurra.core.classic.splitter cimport Split
from recurra.core.reading.context cimport Stamp

cdef int TRIAL_LABELS = 100  # in a round between a subtree and its rival
cdef int TRIAL_ROUNDS = 20  # that a rival may lose
cdef int WINNING_LEAD = 3


@cython.final
cdef class CVFDT(Classic):
    def __init__(self, features, scales, events, dict options):
        super().__init__(features, scales, events, options)
        self.wanted_ring = options["window"]
        self.spare_profiles = 4

    cdef int teach(self, const Stamp* stamp, int label) except -1:
        grow(self, 0, label, True)
        if self.ring.count == self.ring.capacity > 0:
            forget_oldest(self, self.plan.labels - self.ring.count)
        self.ring.push(self.row_codes.i16(0), label)
        return 0

    cdef int drop_oldest(self) except -1:
        forget_oldest(self, self.plan.labels - self.ring.count + 1)
        return 0


cdef void forget_oldest(CVFDT learner, double number) noexcept:
    learner.gaussians.take_up(learner.ring.codes_at(0))
    forget(learner.grove, 0, learner.ring.label_at(0), number)
    learner.ring.drop()


cdef void forget(Grove grove, int node, int label, double number) noexcept:
    if grove.ledger(node).since <= number:
        grove.uncount(node, label)
    if grove.node(node).rival:
        forget(grove, grove.node(node).rival, label, number)
    if grove.node(node).children[0]:
        forget(grove, grove.next_node(node), label, number)


cdef void grow(CVFDT learner, int node, int label, bint is_main) noexcept:
    cdef Grove grove = learner.grove
    if grove.node(node).rival and hold_trial(learner, node, label):
        return
    grove.count(node, label)
    if not grove.node(node).children[0]:
        learner.splitter.try_leaf(0, node, True)
        return
    grow(learner, grove.next_node(node), label, is_main)
    if is_main and grove.ledger(node).untried >= learner.splitter.grace:
        grove.ledger(node).untried = 0
        question_split(learner, node)


cdef bint hold_trial(CVFDT learner, int node, int label) noexcept:
    """Test and train a node's rival. Returns whether it has taken the node's place."""
    cdef float[CLASS_ROOM] probabilities
    cdef Grove grove = learner.grove
    cdef int rival = grove.node(node).rival
    cdef Ledger* ledger = grove.ledger(rival)
    ledger.trial_lead += (grove.predict(rival, probabilities) == label) - (grove.predict(node, probabilities) == label)
    ledger.trial_labels += 1
    grow(learner, rival, label, False)
    if fmod(ledger.trial_labels, TRIAL_LABELS):
        return False
    if ledger.trial_lead >= WINNING_LEAD:
        grove.node(node).rival = 0
        grove.move(rival, node)
        return True
    ledger.trial_lead = 0
    if ledger.trial_labels >= TRIAL_ROUNDS * TRIAL_LABELS:
        grove.node(node).rival = 0
        grove.fell(rival)
    return False


cdef void question_split(CVFDT learner, int node) noexcept:
    cdef Grove grove = learner.grove
    cdef Node* here = grove.node(node)
    cdef Split best
    if here.rival or here.inactive or grove.used + 3 > grove.capacity or here.depth + 2 > MAX_DEPTH:
        return
    learner.splitter.find(0, node, &best)
    cdef double lead = best.gain - best.present_gain
    if best.column >= 0 and (lead > best.bound or best.bound < learner.splitter.tie <= 2 * lead):
        here.rival = grove.sprout(here.depth + 1)
        learner.splitter.divide(here.rival, &best, True)
