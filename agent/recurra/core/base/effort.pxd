# How much work the learner may do for a row. A strategy is one setting of these.

cdef struct Effort:
    int trees  # the most that any forest uses
    int patience  # multiplies the intervals between regrown trees
    float scouting  # dormant concepts that may be scored, for each row
    bint frugal  # labels that hold no news get less attention, and the search for neighbours stays near
    bint active_only  # nothing but the active concept predicts
