from peakcore._base.team cimport Job, Team
from peakcore._simd.dispatch cimport GRAIN
from peakcore._metrics.space cimport Probe, Space
from peakcore._neighbors.tree cimport Tree

cdef extern from * nogil:
    int lowest_bit "__builtin_ctzll"(unsigned long long bits)


cdef class Index:
    # Place i holds row order[i]. `space` has the rows in that order, and gives unfinished totals.
    cdef readonly Space space
    cdef readonly object order
    cdef readonly Tree tree
    cdef readonly Py_ssize_t n, leaf_size
    cdef bint boxed

    # A lower and an upper bound on the totals between a box and a node. `scratch` holds 9d values.
    cdef double least(self, const double* lo, const double* hi, Py_ssize_t node,
                      double* scratch) noexcept nogil
    cdef double most(self, const double* lo, const double* hi, Py_ssize_t node,
                     double* scratch) noexcept nogil
    cdef double total(self, double* steps) noexcept nogil


# One leaf of queries, on its way through the targets' tree.
cdef struct Visit:
    Py_ssize_t leaf, first, count
    # A query meets the rows whose total is at most its limit; -1 retires it.
    double limits[GRAIN]
    double reach  # the largest limit
    const double* lo
    const double* hi
    double* scratch
    Probe probe


cdef class Sweep(Job):
    cdef Index queries, targets
    cdef Team team

    cdef int sweep(self, Index queries, Index targets, double neighbours, Team team) except -1
    cdef void descend(self, Visit* visit, Py_ssize_t node, double least) noexcept nogil
    cdef void scan(self, Visit* visit, Py_ssize_t node) noexcept nogil

    # What a search defines: each query's first limit, whether it has dealt with a whole node, and
    # what to do with a row within the limit. That returns the new limit.
    cdef double limit(self, Py_ssize_t query) noexcept nogil
    cdef bint handles(self, Visit* visit, Py_ssize_t node) noexcept nogil
    cdef double meet(self, Py_ssize_t query, Py_ssize_t row, double total) noexcept nogil
    # It may also spare a row its exact distances, and take a strip's hits (a bit a query) at once.
    cdef bint passes_over(self, Visit* visit, Py_ssize_t row) noexcept nogil
    cdef void meet_all(self, Visit* visit, Py_ssize_t start, int count,
                       const unsigned long long* hits) noexcept nogil
