from recurra.core.sharing.community cimport Community


cdef int admit_peer(Community community, str name, dict content) except -1
cdef int dismiss_peer(Community community, str name) except -1
cdef int trim_peers(Community community) except -1
cdef list describe_peers(Community community)
