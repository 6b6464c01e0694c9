from peakcore._base.team cimport Team
from peakcore._metrics.codes cimport CodedRows
from peakcore._metrics.space cimport Probe
from peakcore._neighbors.adjacency cimport Adjacency, Adjacent
from peakcore._neighbors.index cimport Index
from peakcore._neighbors.traversal cimport MOST_LEVELS, Traversal
from peakcore._neighbors.tree cimport Tree
from peakcore._simd.dispatch cimport GRAIN, Codes

# One leaf of queries, on its way through the targets' tree. All distances are reduced ones.
cdef struct QueryLeaf:
    Py_ssize_t leaf, first, count
    # A query pairs with the rows that are at most its limit away; -1 retires it.
    double limits[GRAIN]
    double reach  # the largest limit
    const double* lo
    const double* hi
    double bounds[MOST_LEVELS][2]  # to the left and the right child, at each level of the path
    double* scratch
    char* own  # the search's `own_bytes`
    Probe probe
    Codes codes


cdef class PairSearch(Traversal):
    cdef Index queries, targets
    cdef Tree tree  # the targets'
    cdef Team team
    cdef CodedRows coded  # the targets, or None
    cdef Adjacency adjacency  # or None, for the tree
    cdef bint tests_each_query
    cdef Py_ssize_t own_bytes  # for a search's own use, in whole lines at the scratch's start

    cdef int run(self, Index queries, Index targets, double n_kept, Team team) except -1

    # What a search defines: each query's first limit, whether it has dealt with a whole node, and
    # what to do with a row within the limit. That returns the new limit.
    cdef double limit(self, Py_ssize_t query) noexcept nogil
    cdef bint prune_node(self, QueryLeaf* queries, Py_ssize_t node) noexcept nogil
    cdef double pair_base_case(self, Py_ssize_t query, Py_ssize_t row,
                               double distance) noexcept nogil
    # It may also spare a row its exact distances, and take a strip's hits (a bit a query) at once.
    cdef bint prune_row(self, QueryLeaf* queries, Py_ssize_t row) noexcept nogil
    cdef void strip_base_case(self, QueryLeaf* queries, Py_ssize_t start, int count,
                              const unsigned long long* hits) noexcept nogil

    cdef void meet_adjacent(self, Py_ssize_t leaf, char* scratch) noexcept nogil
    cdef double offer(self, Py_ssize_t query, const Adjacent* found, double limit) noexcept nogil
    cdef void aim(self, QueryLeaf* queries) noexcept nogil
    cdef void screen_codes(self, QueryLeaf* queries, Py_ssize_t start, int count,
                           unsigned long long* hits) noexcept nogil
    cdef void confirm(self, QueryLeaf* queries, Py_ssize_t start, int count,
                      unsigned long long* hits) noexcept nogil
