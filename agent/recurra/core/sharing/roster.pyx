"""Which peers a model keeps."""

from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from recurra.core.base.arena cimport Arena
from recurra.core.reading.labels cimport label_key, parse_label
from recurra.core.sharing.peer cimport MAX_MODELS, UNUSED_CLASS, Peer
from recurra.core.sharing.pools cimport MAX_PEERS, Record, accuracy

cdef int SLOT_BYTES = 64 + MAX_MODELS * (sizeof(Record) + 64)
cdef int FIRST_SLOT_BYTES = 8192  # the community's working space


cdef int admit_peer(Community community, str name, dict content) except -1:
    """Returns whether the summary was kept. A malformed one raises, and changes nothing."""
    cdef Record[MAX_MODELS] records
    cdef Arena trial = Arena(1 << 20)
    cdef Peer newcomer = Peer(trial, "summary")
    trial.load({"summary": content})
    cdef int slot = slot_of(community, name)
    for other in taken_slots(community):
        if newcomer.holds_same(community.pools.peers[other]):
            return other == slot  # the same model under a second name must not vote twice
    if not newcomer.models:
        dismiss_peer(community, name)
        return False

    newcomer.bind(community.learner.memory.context.features)
    for index, text in enumerate(newcomer.texts(newcomer.labels)):
        key = label_key(parse_label(text))
        newcomer.class_map.u8(0)[<int>index] = community.class_table.by_key.get(key, UNUSED_CLASS)
    memset(records, 0, sizeof(records))
    community.pools.rescore(newcomer, records)

    rivals = sorted([(worth(community, other), other) for other in taken_slots(community) if other != slot])
    leaving = [slot] if slot >= 0 else []
    while not has_room(community, trial.used, leaving):
        if not rivals or rivals[0][0] >= best_accuracy(records, newcomer.models):
            return False
        leaving.append(rivals.pop(0)[1])
    for other in leaving:
        empty(community, other)
    seat(community, name, newcomer, records)
    return True


cdef int dismiss_peer(Community community, str name) except -1:
    """Returns whether there was such a peer."""
    cdef int slot = slot_of(community, name)
    if slot >= 0:
        empty(community, slot)
        community.learner.repository.fit_budget(community.learner.repository.active)
    return slot >= 0


cdef int trim_peers(Community community) except -1:
    """Before the learner needs more of the arena: drop the least useful peers until the rest fit their share."""
    for _, slot in sorted([(worth(community, slot), slot) for slot in taken_slots(community)]):
        if peer_bytes(community, []) > community.arena.capacity // 5:
            empty(community, slot)
    return 0


cdef list describe_peers(Community community):
    cdef Peer peer
    cdef int slot, model
    peers = []
    for slot in taken_slots(community):
        peer = community.pools.peers[slot]
        peers.append(
            {
                "name": community.titles.read_text(slot).decode(errors="ignore"),
                "models": peer.models,
                "bytes": peer.wanted_bytes(),
                "shared_features": sum([peer.columns.u16(0)[index] > 0 for index in range(peer.features)]),
                "features": peer.features,
                "accuracy": round(worth(community, slot), 3) if community.pools.record(slot, 0).total else None,
                "weight": round(sum([community.pools.record(slot, model).belief for model in range(peer.models)]), 3),
            }
        )
    return peers


cdef list taken_slots(Community community):
    return [slot for slot in range(community.pools.slots) if (<Peer>community.pools.peers[slot]).models]


cdef int slot_of(Community community, str name) except -2:
    for slot in taken_slots(community):
        if community.titles.read_text(slot) == name.encode():
            return slot
    return -1


cdef float best_accuracy(const Record* records, int models) noexcept:
    cdef int model
    cdef float best = 0
    for model in range(models):
        best = max(best, accuracy(records + model))
    return best


cdef float worth(Community community, int slot) except? -1:
    return best_accuracy(community.pools.record(slot, 0), (<Peer>community.pools.peers[slot]).models)


cdef int64_t peer_bytes(Community community, list leaving) except -1:
    staying = [community.pools.peers[slot] for slot in taken_slots(community) if slot not in leaving]
    return sum([(<Peer>peer).wanted_bytes() + SLOT_BYTES for peer in staying])


cdef bint has_room(Community community, int64_t size, list leaving) except -1:
    """Peers take at most a fifth of the budget, and only what the local concepts can spare without a discard."""
    cdef int64_t wanted = peer_bytes(community, leaving) + size + SLOT_BYTES
    cdef int64_t growth = wanted - peer_bytes(community, []) + (0 if community.pools.slots else FIRST_SLOT_BYTES)
    return (
        len(taken_slots(community)) - len(leaving) < MAX_PEERS
        and wanted <= community.arena.capacity // 5
        and growth <= community.learner.repository.spare_bytes()
    )


cdef int empty(Community community, int slot) except -1:
    cdef int model
    for counter in Peer.COUNTERS:
        setattr(community.pools.peers[slot], counter, 0)
    community.echoes_outdated = True
    for model in range(MAX_MODELS):
        community.pools.unmatched += community.pools.record(slot, model).belief
        community.pools.record(slot, model).belief = 0
    return 0


cdef int seat(Community community, str name, Peer newcomer, const Record* records) except -1:
    free = [slot for slot in range(community.pools.slots) if slot not in taken_slots(community)]
    cdef int slot = free[0] if free else community.pools.slots
    cdef bint first = not community.pools.slots
    community.pools.open_slots(slot + 1)
    cdef Peer peer = community.pools.peers[slot]
    for counter in Peer.COUNTERS:
        setattr(peer, counter, getattr(newcomer, counter))
    community.seating = True
    community.learner.repository.fit_budget(community.learner.repository.active)
    community.seating = False
    peer.copy_tables(newcomer)
    community.titles.write_text(slot, name.encode())
    memcpy(community.pools.record(slot, 0), records, MAX_MODELS * sizeof(Record))
    if first:
        community.start_mixer()
    community.echoes_outdated = True
    return community.bind()
