from peakcore._metrics.codes cimport CodedRows
from peakcore._metrics.space cimport Space
from peakcore._simd.dispatch cimport GRAIN

cdef enum:
    MOST_PENDING = 32

cdef struct Candidate:
    float lower, upper
    int target

cdef struct Pending:
    int query
    Candidate candidate

# What one thread works with. `lists` holds those of the queries from `first` on.
cdef struct Desk:
    Candidate* lists
    Py_ssize_t first
    char* scratch
    int n_pending
    Pending pending[MOST_PENDING]
    float squares[GRAIN * GRAIN]
    unsigned long long hits[GRAIN]


cdef class Shortlists:
    cdef readonly object names, distances
    cdef Space queries, targets
    cdef CodedRows rows, panels
    cdef const Py_ssize_t[::1] query_rows, target_rows
    cdef const int[::1] query_names, target_names
    cdef int[:, ::1] found_names
    cdef double[:, ::1] found_distances
    cdef int[::1] counts
    # No neighbour of a query is farther than this, in the screen's unit.
    cdef float[::1] limits
    cdef Py_ssize_t k, room, scratch_bytes

    # Measure up to GRAIN queries against `width` targets from `first`. If `mutual`, queries and
    # targets are the same rows, and each side is offered to the other.
    cdef void meet(self, Desk* desk, const int* queries, int count, Py_ssize_t first, int width,
                   bint mutual) noexcept nogil
    # It must follow a thread's last `meet`.
    cdef void flush(self, Desk* desk) noexcept nogil
    # Measure a query's candidates exactly, and empty its list.
    cdef void resolve(self, Desk* desk, Py_ssize_t query) noexcept nogil

    cdef void offer(self, Desk* desk, int query, Candidate candidate) noexcept nogil
    cdef void enlist(self, Desk* desk, int query, Candidate candidate) noexcept nogil
    cdef int drop_beaten(self, Candidate* listed, Py_ssize_t query) noexcept nogil


cdef inline void insert(double* distances, int* names, Py_ssize_t k, double distance,
                        int name) noexcept nogil:
    """Among k neighbours in order of distance and then of name, if it beats the last."""
    cdef Py_ssize_t j = k - 1
    if not distance <= distances[j] or (distance == distances[j] and name > names[j]):
        return
    while j and distances[j - 1] > distance:
        distances[j], names[j] = distances[j - 1], names[j - 1]
        j -= 1
    while j and distances[j - 1] == distance and names[j - 1] > name:
        distances[j], names[j] = distance, names[j - 1]
        j -= 1
    distances[j], names[j] = distance, name
