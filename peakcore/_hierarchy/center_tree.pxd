from peakcore._base.matrix cimport Buffer
from peakcore._base.team cimport Team
from peakcore._hierarchy.merging cimport Match
from peakcore._metrics.panels cimport Panels
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.traversal cimport MOST_LEVELS, Traversal
from peakcore._neighbors.tree cimport Tree

cdef enum:
    BATCH = 32

# Places on their way down one subtree.
cdef struct Batch:
    const Py_ssize_t* places
    Match[BATCH] best
    unsigned[MOST_LEVELS] active  # at each level, a bit for each that the node above may serve
    # Their centres, the box around those, and the greatest distance times divisor, and distance.
    double* centers
    double* lo
    double* hi
    double own_reach, farthest
    double* scratch
    Py_ssize_t leaves_read


# Centres in a tree, whose boxes grow as they move. Two are as far apart as their distance, divided
# by the sum of their `divisors`, which may only fall.
cdef class CenterTree(Traversal):
    cdef Index index
    cdef Tree tree
    cdef Panels panels
    cdef Team team
    cdef double[::1] divisors  # NaN for a cluster that is gone
    cdef double[::1] largest_divisors  # under each node
    cdef Py_ssize_t[::1] leaves
    cdef double leaves_a_search  # in the last one

    # The search under way. A block is a batch against its own leaves, or against one subtree.
    cdef const Py_ssize_t* places
    cdef Match* matches
    cdef Py_ssize_t count, n_parts, leaves_read
    cdef bint in_own_leaves
    cdef Buffer part_matches

    # Threads may move different places at once. If it returns True, the centre has left its box,
    # and one thread must `enclose` it before the next search.
    cdef bint move(self, Py_ssize_t place, const double* center) noexcept nogil
    cdef void enclose(self, Py_ssize_t place, const double* center) noexcept nogil
    # The nearest other place for each of some, which are in order.
    cdef int search(self, const Py_ssize_t* places, Py_ssize_t count,
                    Match* matches) except -1 nogil
    cdef double search_cost(self) noexcept nogil

    cdef void frame(self, Batch* batch, int count) noexcept nogil
    cdef double gap(self, Batch* batch, const double* lo, const double* hi,
                    Py_ssize_t node) noexcept nogil
    cdef void scan(self, Batch* batch, Py_ssize_t leaf, unsigned chosen) noexcept nogil
